"""Holds a program after a sequence of transformations."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from featlog.extractor import FeatlogError
from featlog.extractor.frontends.c_source import deep_recursion
from featlog.extractor.project import Unit
from featlog.extractor.toolchain import Compiler

from .c_printer import Printer, shape, with_line_numbers, with_names
from .c_tree import Block
from .reading.file_reader import File, Function, read_file, surprise
from .rewriting import Context, Remark
from .safety.name_capture import captured_name
from .transformations import TRANSFORMATIONS


class Note(NamedTuple):
    step: int
    """Steps count from 1. Step 0 is for a function that no transformation can work on."""
    label: str
    function: str
    line: int
    fired: bool
    message: str


@dataclass(eq=False)
class _Form:
    """Holds one function after some steps. Equal forms are one object, so no step is repeated."""

    function: Function
    body: Block
    digest: str
    known: "dict[str, _Form]"
    successors: "dict[str, tuple[_Form, list[Remark]]]" = field(default_factory=dict)

    def after(self, label: str) -> "tuple[_Form, list[Remark]]":
        if label not in self.successors:
            with deep_recursion():
                self.successors[label] = self._rewritten(label)
        return self.successors[label]

    def _rewritten(self, label: str) -> "tuple[_Form, list[Remark]]":
        context = Context(self.function.build, self.body)
        try:
            body = TRANSFORMATIONS[label].rewrite(self.body, context)
            if not any(remark.fired for remark in context.remarks):
                return self, context.remarks
            if name := captured_name(body):
                return self, [Remark(0, False, f"it would change what the name `{name}` means")]
            digest = _digest(body)
        except Exception as error:  # One function's surprise must not cost the whole file.
            return self, [Remark(0, False, f"it was not understood ({surprise(error)})")]
        form = self.known.setdefault(digest, _Form(self.function, body, digest, self.known))
        return form, context.remarks


@dataclass(frozen=True, eq=False)
class Version:
    """Versions are equal when their keys are. Write `text` with `errors="surrogateescape"`."""

    _file: File = field(repr=False)
    _forms: tuple[_Form, ...] = field(repr=False)
    _previous: "Version | None" = field(default=None, repr=False)
    sequence: str = ""

    def apply(self, label: str) -> "Version":
        check_sequence([label])
        forms = tuple([form.after(label)[0] for form in self._forms])
        return Version(self._file, forms, self, self.sequence + label)

    @cached_property
    def key(self) -> str:
        return _hash("".join([form.digest for form in self._forms]))

    @cached_property
    def text(self) -> str:
        source, parts, at = self._file.source, [], 0
        for form in self._forms:
            function = form.function
            if form.body is not function.body:
                parts += [source[at : function.start], self._printed(form)]
                at = function.end
        return "".join([*parts, source[at:]])

    @cached_property
    def report(self) -> tuple[Note, ...]:
        if self._previous is None:
            unread = self._file.unread
            return tuple(Note(0, "", each.name, each.line, False, each.reason) for each in unread)
        step, label = len(self.sequence), self.sequence[-1]
        notes = [
            Note(step, label, form.function.name, line or form.function.line, fired, message)
            for form in self._previous._forms
            for line, fired, message in dict.fromkeys(form.after(label)[1])
        ]
        notes.sort(key=lambda note: note.line)
        scope = ", in the code that could be read" if self._file.unread else ""
        idle = Note(step, label, "", 0, False, TRANSFORMATIONS[label].idle + scope)
        return (*self._previous.report, *(notes or [idle]))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Version) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def _printed(self, form: _Form) -> str:
        function = form.function
        with deep_recursion():
            rows = ["{", *Printer(function.indent).rows(form.body, function.indent)]
        rows += [f"#line {function.last_line}"] if function.last_line else []
        text = with_line_numbers(with_names("\n".join([*rows, "}"]), self._file.words))
        return text.replace("\n", self._file.line_end)


def check_sequence(labels: Iterable[str]) -> None:
    for label in labels:
        if label not in TRANSFORMATIONS:
            known = " ".join(TRANSFORMATIONS)
            raise FeatlogError(f"`{label}` is not a transformation; the labels are {known}")


def load(unit: Unit, compiler: Compiler) -> Version:
    file = read_file(unit, compiler)
    forms = []
    with deep_recursion():
        for function in file.functions:
            form = _Form(function, function.body, _digest(function.body), {})
            form.known[form.digest] = form
            forms.append(form)
    return Version(file, tuple(forms))


def _digest(body: Block) -> str:
    return _hash(with_names("".join(map(shape, body)).replace("\x03", "\x03@"), ()))


def _hash(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="surrogateescape"), digest_size=12).hexdigest()
