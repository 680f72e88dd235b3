"""Serves rule files to editors, over the Language Server Protocol on standard input and output."""

import asyncio
import re
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from lsprotocol import types as lsp
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path
from pygls.workspace import TextDocument

from featlog.datalog import RuleFile
from featlog.extractor import Finding

from .rule_document import RuleDocument, Symbol

_PAUSE_SECONDS = 0.02  # Of edits that have piled up, only the last is checked.
_LINE_END = re.compile(r"\r\n?|\n")
_TOKEN = re.compile(r'"[^"]*"?|[@$.]?[\w?]+(?:\.[\w?]+)*|.?')
_SEVERITIES = {"error": lsp.DiagnosticSeverity.Error, "warning": lsp.DiagnosticSeverity.Warning}
_KINDS = {
    "relation": lsp.CompletionItemKind.Function,
    "type": lsp.CompletionItemKind.Class,
    "functor": lsp.CompletionItemKind.Operator,
    "constant": lsp.CompletionItemKind.Constant,
}


class _Text:
    """Converts between offsets and the editor's positions, which mostly count UTF-16 units."""

    def __init__(self, document: TextDocument) -> None:
        self.lines = _LINE_END.split(document.source)
        self.text = "\n".join(self.lines)
        self._codec = document.position_codec

    def offset(self, position: lsp.Position) -> int:
        row = min(position.line, len(self.lines) - 1)
        column = units = 0
        for character in self.lines[row]:
            if units >= position.character:
                break
            column, units = column + 1, units + self._codec.client_num_units(character)
        return sum(len(line) + 1 for line in self.lines[:row]) + column

    def span(self, row: int, start: int, end: int | None = None) -> lsp.Range:
        """Gives a part of a line, by default the token that starts there. All count from 0."""
        line = self.lines[row := min(row, len(self.lines) - 1)]
        if end is None:
            end = next(_TOKEN.finditer(line, min(start, len(line)))).end()
        first, last = (self._codec.client_num_units(line[:each]) for each in (start, end))
        return lsp.Range(lsp.Position(row, first), lsp.Position(row, last))


class _Server(LanguageServer):
    def __init__(self, sets: Sequence[str], include_dirs: Sequence[Path]) -> None:
        super().__init__("featlog", version("featlog"))
        self._sets, self._include_dirs = sets, tuple(x.absolute() for x in include_dirs)
        self.checked: dict[str, tuple[str, RuleDocument]] = {}

    def document(self, uri: str, again: bool = False) -> tuple[_Text, RuleDocument]:
        text = _Text(self.workspace.get_text_document(uri))
        known, document = self.checked.get(uri, (None, None))
        if again or document is None or known != text.text:
            file = RuleFile(_path_of(uri), text.text, self._include_dirs)
            document = RuleDocument(file, self._sets, document)
            self.checked[uri] = text.text, document
        return text, document

    def publish(self, uri: str, again: bool = False) -> None:
        text, document = self.document(uri, again)
        found = [_diagnostic(each, text, _path_of(uri)) for each in document.findings]
        edition = self.workspace.get_text_document(uri).version
        self.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(uri, found, edition))


def serve(sets: Sequence[str], include_dirs: Sequence[Path]) -> None:
    server = _Server(sets, include_dirs)
    server.feature(lsp.TEXT_DOCUMENT_DID_OPEN)(_opened)
    server.feature(lsp.TEXT_DOCUMENT_DID_CHANGE)(_changed)
    server.feature(lsp.TEXT_DOCUMENT_DID_SAVE)(_saved)
    server.feature(lsp.TEXT_DOCUMENT_DID_CLOSE)(_closed)
    triggers = lsp.CompletionOptions(trigger_characters=['"', "@"])
    server.feature(lsp.TEXT_DOCUMENT_COMPLETION, triggers)(_completions)
    server.feature(lsp.TEXT_DOCUMENT_HOVER)(_hover)
    server.feature(lsp.TEXT_DOCUMENT_DEFINITION)(_definition)
    # pygls closes the stream when the editor leaves, and Python's own must outlast that.
    with open(sys.stdout.fileno(), "wb", closefd=False) as replies:
        server.start_io(stdout=replies)


def _opened(ls: _Server, params: lsp.DidOpenTextDocumentParams) -> None:
    ls.publish(params.text_document.uri)


async def _changed(ls: _Server, params: lsp.DidChangeTextDocumentParams) -> None:
    await asyncio.sleep(_PAUSE_SECONDS)
    uri = params.text_document.uri
    is_open = uri in ls.checked
    if is_open and ls.workspace.get_text_document(uri).version == params.text_document.version:
        ls.publish(uri)


def _saved(ls: _Server, _: lsp.DidSaveTextDocumentParams) -> None:
    for uri in list(ls.checked):  # Any of them may include the file.
        ls.publish(uri, again=True)


def _closed(ls: _Server, params: lsp.DidCloseTextDocumentParams) -> None:
    ls.checked.pop(params.text_document.uri, None)
    ls.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(params.text_document.uri, []))


def _completions(ls: _Server, params: lsp.CompletionParams) -> list[lsp.CompletionItem]:
    text, document = ls.document(params.text_document.uri)
    start, symbols = document.completions(offset := text.offset(params.position))
    line_start = text.text.rfind("\n", 0, offset) + 1
    typed = text.span(params.position.line, start - line_start, offset - line_start)
    return [
        lsp.CompletionItem(
            each.name,
            kind=_KINDS[each.kind],
            detail=each.signature,
            documentation=_markdown(each.doc) if each.doc else None,
            text_edit=lsp.TextEdit(typed, each.name),
        )
        for each in symbols
    ]


def _hover(ls: _Server, params: lsp.HoverParams) -> lsp.Hover | None:
    text, document = ls.document(params.text_document.uri)
    symbol = document.symbol_at(text.offset(params.position))
    return lsp.Hover(_markdown(_description(symbol))) if symbol else None


def _definition(ls: _Server, params: lsp.DefinitionParams) -> lsp.Location | None:
    text, document = ls.document(params.text_document.uri)
    if path := document.included_at(offset := text.offset(params.position)):
        line = column = 0
    elif (symbol := document.symbol_at(offset)) and symbol.at:
        path, line, column = symbol.at.path, symbol.at.line - 1, symbol.at.column - 1
    else:
        return None
    uri = params.text_document.uri
    start = lsp.Position(line, column)
    return lsp.Location(
        uri if path == _path_of(uri) else path.resolve().as_uri(), lsp.Range(start, start)
    )


def _description(symbol: Symbol) -> str:
    place = f"Declared at {symbol.at.short}." if symbol.at else ""
    return "\n\n".join(filter(None, [f"```datalog\n{symbol.signature}\n```", symbol.doc, place]))


def _markdown(text: str) -> lsp.MarkupContent:
    return lsp.MarkupContent(lsp.MarkupKind.Markdown, text)


def _diagnostic(finding: Finding, text: _Text, path: Path) -> lsp.Diagnostic:
    message = "\n".join(filter(None, [finding.message, finding.hint]))
    span = text.span(finding.line - 1, finding.column - 1)
    if Path(finding.file) != path:  # It is shown at the include that most likely leads to it.
        name = f'{Path(finding.file).name}"'
        row = next((row for row, line in enumerate(text.lines) if name in line), 0)
        span = text.span(row, 0, len(text.lines[row]))
        message = f"{finding.file}:{finding.line}: {message}"
    return lsp.Diagnostic(span, message, _SEVERITIES[finding.severity], source="featlog")


def _path_of(uri: str) -> Path:
    """A text that has not been saved yet has no path, and is taken to be in the current folder."""
    return Path(to_fs_path(uri) or "<unsaved>")
