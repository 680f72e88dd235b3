"""What a worker is given for a snippet, and what it gives back."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..facts.fact_columns import Layout
from ..facts.unit_result import UnitResult
from ..frontends.front_end import FrontEnd
from ..toolchain.unit_build import Build
from ..toolchain.unit_inputs import Inputs
from .standard_headers import Library

FILE_NAME = "snippet"


@dataclass(frozen=True)
class Readers:
    """How all the snippets of a run are read."""

    libraries: Mapping[str, Library]
    """For each language that a snippet may be in."""
    front_ends: Mapping[str, tuple[FrontEnd, ...]]
    """A language that can't be compiled here has none."""
    without_compiler: FrontEnd
    layout: Layout
    states_all: bool
    ir: Build | None = None
    """Set if the snippets are modules of LLVM's IR, which need no library."""


@dataclass(frozen=True)
class SnippetJob:
    text: bytes
    readers: Readers
    obstacle: str = ""
    """Why it is not to be compiled."""


@dataclass(frozen=True)
class Reading:
    quality: str
    problem: str = ""
    """A cause that other snippets may share, and perhaps a colon and details."""
    language: str = ""
    result: UnitResult | None = None
    inputs: Inputs | None = None
    """The further headers that it depends on."""
    is_repeatable: bool = True
    declarations: str = ""
    """What was made up for it."""
