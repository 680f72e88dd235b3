from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from featlog.extractor import (
    PROGRAM,
    Catalog,
    Extractor,
    FeatureTable,
    Level,
    PathLike,
    RuleSource,
    chosen_keys,
    load_catalog,
)

if TYPE_CHECKING:
    from ._embedding import Embedding


@dataclass(frozen=True)
class Request:
    catalog: Catalog
    level: Level
    embedding: "Embedding | None"
    keys: Sequence[str] = ()

    @classmethod
    def of(
        cls,
        sets: Sequence[str],
        rule_files: Sequence[RuleSource],
        level: str | None,
        embedding: "Embedding | PathLike | None" = None,
        *,
        of_snippets: bool = False,
        keys: Sequence[str] = (),
    ) -> "Request":
        level = level_for_snippets(level) if of_snippets else level
        if embedding is None:
            model, catalog = None, load_catalog(sets, rule_files, level)
        else:
            from ._embedding import Embedding, catalog_for

            model = embedding if isinstance(embedding, Embedding) else Embedding.load(embedding)
            catalog = catalog_for(model, sets, rule_files, level)
        rows = catalog.level(level)
        return cls(catalog, rows, model, chosen_keys(keys, rows))

    def table_of(self, extractor: Extractor, *, with_input_keys: bool = True) -> FeatureTable:
        make = extractor.keyed_table if with_input_keys else extractor.table
        if self.embedding is None:
            return make(self.catalog, self.level, self.keys)
        from ._embedding import differences, embedded

        extractor.warn(differences(self.embedding, extractor.signature(self.catalog, self.level)))
        return embedded(self.embedding, make(self.catalog, self.level, self.keys))


def level_for_snippets(level: str | None) -> str:
    """Makes a whole snippet the row, unless the user names another level."""
    return PROGRAM.name if level in (None, "snippet") else str(level)
