"""What a call of `extract` asks for. The command and the function share it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from featlog.extractor import Extractor, Options
from featlog.extractor.errors import FeatlogError
from featlog.extractor.features.catalog import Catalog, load_catalog
from featlog.extractor.features.levels import PROGRAM, Level
from featlog.extractor.features.table import FeatureTable
from featlog.extractor.options import PathLike

if TYPE_CHECKING:
    from featlog._embedding import Embedding
    from featlog.extractor.snippet_extractor import SnippetExtractor

_TABLE_SUFFIXES = (".parquet", ".csv", ".tsv", ".jsonl", ".ndjson")


@dataclass(frozen=True)
class Request:
    catalog: Catalog
    level: Level
    embedding: "Embedding | None"

    @classmethod
    def of(
        cls,
        sets: Sequence[str],
        rule_files: Sequence[PathLike],
        level: str | None,
        embedding: "Embedding | PathLike | None" = None,
        *,
        of_snippets: bool = False,
    ) -> "Request":
        if of_snippets:
            if level not in (None, PROGRAM.name, "snippet"):
                raise FeatlogError(
                    f"a table of snippets has one row for each snippet, not for each {level}; "
                    "leave out the level"
                )
            level = PROGRAM.name
        if embedding is None:
            catalog = load_catalog(sets, rule_files, level)
            return cls(catalog, catalog.level(level), None)
        from featlog._embedding import Embedding, catalog_for

        model = embedding if isinstance(embedding, Embedding) else Embedding.load(embedding)
        catalog = catalog_for(model, sets, rule_files, level)
        return cls(catalog, catalog.level(level), model)

    def of_code(self, extractor: Extractor) -> FeatureTable:
        if self.embedding:
            from featlog._embedding import differences

            extractor.warnings += differences(
                self.embedding, extractor.signature(self.catalog, self.level)
            )
        return self._finished(extractor.table(self.catalog, self.level))

    def of_snippets(
        self, tables: Sequence[Any], code_column: str, options: Options
    ) -> "tuple[SnippetExtractor, FeatureTable]":
        from featlog.extractor.project.snippet_tables import read_snippets
        from featlog.extractor.snippet_extractor import SnippetExtractor

        snippets, others, warnings = read_snippets(tables, code_column)
        extractor = SnippetExtractor(snippets, options)
        extractor.warnings += warnings
        if self.embedding:
            from featlog._embedding import differences

            extractor.warnings += differences(self.embedding, extractor.signature(self.catalog))
        return extractor, self._finished(extractor.table(self.catalog, others))

    def _finished(self, table: FeatureTable) -> FeatureTable:
        if self.embedding is None:
            return table
        from featlog._embedding import embedded

        return embedded(self.embedding, table)


def refuse_tables(inputs: Sequence[Any], option: str) -> None:
    for each in inputs:
        if hasattr(each, "columns") or str(each).lower().removesuffix(".gz").endswith(
            _TABLE_SUFFIXES
        ):
            name = "a table" if hasattr(each, "columns") else str(each)
            raise FeatlogError(f"{name} is no source file; name its column of code with {option}")
