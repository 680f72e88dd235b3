"""Has clang make bitcode of a source file, with the functions that nothing uses too."""

import re
from collections.abc import Sequence

from ...errors import UnbuiltFunction
from ...project.error_hints import first_error
from ...toolchain.invocation import scratch_folder, unit_words
from ...toolchain.pipes import Pipe
from ...toolchain.processes import CompileError
from ...toolchain.unit_inputs import listed_files, listing_flags
from ..front_end import UnitFacts

_EVERY_DEFINITION = "-femit-all-decls"
# With these, the tree has all instantiations, and every class in it is loaded again.
_SAVING = ("-Xclang", "-fpch-instantiate-templates", "-Xclang", "-fmodules-debuginfo", "-emit-ast")
# Some functions of <immintrin.h> lack a `target` that they need. The macros stay as they were.
_NEEDS_AMX = re.compile(r"amx\w*intrin\.h:.*target feature")
_AMX_FLAGS = ("-mamx-int8", "-mamx-bf16")
_AMX_MACROS = [f"__AMX{gap}{name}__" for gap in ("", "_") for name in ("TILE", "INT8", "BF16")]


class Compilation:
    def __init__(self, facts: UnitFacts, flags: Sequence[str]) -> None:
        self._facts, self._job, self._flags = facts, facts.job, list(flags)

    def as_built(self) -> bytes:
        return self._compiled([])

    def with_unused_functions(self) -> bytes:
        try:
            return self._compiled([_EVERY_DEFINITION])
        except CompileError as error:
            if _NEEDS_AMX.search(str(error)) and _AMX_FLAGS[0] not in self._flags:
                macros = self._job.environment().macros
                self._flags += [*_AMX_FLAGS, *(f"-U{x}" for x in _AMX_MACROS if x not in macros)]
                return self.with_unused_functions()
            content = self._compiled([])
            self._report("functions", error)
            return content

    def with_unused_lambdas(self) -> bytes | None:
        """Compiles a saved tree, since only then does clang compile a lambda that nothing calls.

        That module lacks some other unused functions, so it can't replace the first.
        """
        job, flags = self._job, [*self._flags, _EVERY_DEFINITION]
        with scratch_folder() as folder:
            tree, output = str(folder / "unit.ast"), folder / "unit.bc"
            saving = [*_SAVING, "-o", tree]
            try:
                job.compiler.run([*flags, *saving, *unit_words(job.unit)], job.unit.directory)
                job.compiler.run(
                    [*flags, "-emit-llvm", "-c", "-o", str(output), "-x", "none", tree],
                    job.unit.directory,
                )
            except CompileError as error:
                self._report("lambdas", error)
                return None
            return output.read_bytes()

    def _compiled(self, flags: Sequence[str]) -> bytes:
        job = self._job
        with scratch_folder() as folder:
            output = folder / "unit.bc"
            with Pipe(folder, "rule") as rule:
                words = [*flags, *listing_flags(rule), "-emit-llvm", "-c", "-o", str(output)]
                job.compiler.run([*self._flags, *words, *unit_words(job.unit)], job.unit.directory)
            self._facts.note_files(listed_files(rule))
            return output.read_bytes()

    def _report(self, what: str, error: CompileError) -> None:
        cause = first_error(self._job.unit, str(error), self._job.names)[0]
        message = f"its unused {what} have no rows, since clang can't compile one: {cause}"
        self._facts.result.problems.append(UnbuiltFunction(self._facts.own_file, message))
