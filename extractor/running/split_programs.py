"""Notices that several PATHs are parts of one program, since one calls what another defines."""

from collections.abc import Iterator

from ..facts.fact_columns import Facts, Layout

_LINKING_FACTS = ("file_program", "function", "linkage_name", "static_function")


def links_units(layout: Layout) -> bool:
    """Tells whether rules that read these facts follow calls from one unit to another."""
    return all(name in layout for name in _LINKING_FACTS)


class CrossCalls:
    def __init__(self) -> None:
        self._defined: dict[str, dict[str, None]] = {}
        self._declared: dict[tuple[str, str], None] = {}

    def add(self, program: str, facts: Facts) -> None:
        static = {entity for (entity,) in facts.rows("static_function")}
        defined = {entity for (entity,) in facts.rows("function")}
        for entity, name in facts.rows("linkage_name"):
            if entity in static:
                continue
            if entity in defined:
                self._defined.setdefault(name, {})[program] = None
            else:
                self._declared[program, name] = None

    def notes(self) -> Iterator[str]:
        for program, name in self._declared:
            homes = self._defined.get(name, {})
            if homes and program not in homes:
                yield (
                    f"{program} uses `{name}`, which {next(iter(homes))} defines, but each PATH is "
                    "a program of its own; --one-program follows calls between them"
                )
                return
