from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass

from markupsafe import Markup

from featlog.extractor import Extractor, FeatureTable, definition, line_reader, name_parts

from .highlighting import highlighted

MOST_LINES = 60
_WIDEST_LINE = 200
_NO_SOURCE = "Its source could not be read."


@dataclass(frozen=True)
class Listing:
    file: str
    full_name: str
    line: int
    length: int
    """Counts all the function's lines, of which `text` may hold only the first."""
    text: str

    @property
    def name(self) -> str:
        """Gives a name such as `Stack::push`, with only the innermost class or namespace."""
        parts = name_parts(self.full_name)
        return "::".join([*parts.scope.split("::")[-1:], parts.short]).removeprefix("::")

    @property
    def code(self) -> Markup:
        return highlighted(self.text, self.file) if self.text else Markup(_NO_SOURCE)


def listings_of(table: FeatureTable, extractor: Extractor) -> list[Listing]:
    keys, lines_of = table.keys, line_reader(extractor)
    starts: dict[str, list[int]] = defaultdict(list)
    for file, _, line in sorted(keys, key=lambda key: key[2]):
        starts[file].append(line)
    listings = []
    for file, name, line in keys:
        following = bisect_right(starts[file], line)
        end = starts[file][following] - 1 if following < len(starts[file]) else None
        lines = definition(lines_of(file)[line - 1 : end], file)
        shown = [_shortened(text.expandtabs(4).rstrip()) for text in lines[:MOST_LINES]]
        listings.append(Listing(file, name, line, len(lines), "\n".join(shown)))
    return listings


def _shortened(line: str) -> str:
    return line if len(line) <= _WIDEST_LINE else f"{line[:_WIDEST_LINE]}…"
