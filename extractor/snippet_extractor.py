"""The way in for snippets."""

import pyarrow as pa

from .features.assembly import signature_of
from .features.catalog import Catalog
from .features.fingerprint import Signature
from .features.levels import PROGRAM
from .features.snippet_rows import snippet_table
from .features.table import FeatureTable
from .running.snippets import Snippets


class SnippetExtractor(Snippets):
    """Pieces of C or C++ that may lack their headers, ready to be read by any rules."""

    def table(self, catalog: Catalog, others: pa.Table | None = None) -> FeatureTable:
        """A row for each snippet. `others` are columns to put in front."""
        return snippet_table(self, catalog, pa.table({}) if others is None else others)

    def signature(self, catalog: Catalog) -> Signature:
        return signature_of(self, catalog, PROGRAM)
