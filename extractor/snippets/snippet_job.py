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
    libraries: Mapping[str, Library]
    front_ends: Mapping[str, tuple[FrontEnd, ...]]
    """A language that can't be compiled here has no front ends."""
    without_compiler: tuple[FrontEnd, ...]
    layout: Layout
    states_all: bool
    ir: Build | None = None
    """This build is set if the snippets are modules of LLVM's IR, which need no library."""


@dataclass(frozen=True)
class SnippetJob:
    text: bytes
    readers: Readers
    obstacle: str = ""


@dataclass(frozen=True)
class Reading:
    quality: str
    problem: str = ""
    """Names a cause that other snippets may share. A colon and details may follow."""
    language: str = ""
    result: UnitResult | None = None
    inputs: Inputs | None = None
    is_repeatable: bool = True
    declarations: str = ""
