"""Reads a snippet that is a module of LLVM's IR. It is whole, so there is nothing to infer."""

from dataclasses import replace
from pathlib import Path

from ..facts.unit_result import EXACT, FAILED
from ..frontends.front_end import Job, UnitFacts, UnreadableError
from ..frontends.unit_reading import read_with
from ..project import PathNames
from ..project.languages import LLVM_IR
from ..toolchain.unit_build import Build
from .snippet_job import FILE_NAME, Reading, SnippetJob


def read_module(snippet: SnippetJob, build: Build, folder: Path) -> Reading:
    if snippet.obstacle:
        return Reading(FAILED, snippet.obstacle, is_repeatable=False)
    readers, unit = snippet.readers, replace(build.unit, source=folder / FILE_NAME)
    unit.source.write_bytes(snippet.text)
    how = folder, PathNames(folder), readers.layout, readers.front_ends[LLVM_IR]
    job = Job(unit, build.compiler, build.stage, *how, states_all=readers.states_all)
    try:
        result = read_with(UnitFacts(job), job.front_ends)
    except UnreadableError as error:
        place = error.args[0].path.partition(":")[2].partition(":")[0]
        return Reading(FAILED, error.args[0].message + (f", at line {place}" if place else ""))
    if result.problems:  # Its row rolls up all its functions.
        return Reading(FAILED, result.problems[0].message, LLVM_IR)
    if not result.functions:
        return Reading(FAILED, "defines no function", LLVM_IR)
    return Reading(EXACT, "", LLVM_IR, result)
