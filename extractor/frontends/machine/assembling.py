"""Has the user's own assembler turn a labelled listing into an object."""

from collections.abc import Sequence
from pathlib import Path

from elftools.common.exceptions import ELFError

from ...errors import Problem
from ...project.flag_kinds import assembler_flags
from ...toolchain.invocation import unit_words
from ..front_end import Job, UnitFacts, UnreadableError
from .assembly_listing import Listing
from .elf_object import ElfObject

_LONG_JUMPS = "-mrelax-all"


def assembled(
    facts: UnitFacts, listing: Listing, folder: Path, added: Sequence[str] = ()
) -> ElfObject:
    job, source, target = facts.job, folder / "labelled.s", folder / "labelled.o"
    source.write_bytes(listing.labelled.encode(errors="surrogateescape"))
    passed_on = (word for flag in assembler_flags(job.unit.flags) for word in ("-Xassembler", flag))
    words = [*job.all_flags(), *passed_on, *added, "-w", "-c", "-x", "assembler", str(source)]
    job.compiler.run([*words, "-o", str(target)], job.unit.directory)
    try:
        return ElfObject(target)
    except ELFError:
        message = f"has no machine code, since objects for {job.compiler.target} are not ELF"
        raise UnreadableError(Problem(facts.result.file, message)) from None


def clang_assembler_flags(job: Job) -> list[str]:
    """Some versions of clang make every jump long at -O0, but only when they compile source."""
    levels = [flag for flag in job.all_flags() if flag.startswith("-O")]
    if levels[-1:] not in ([], ["-O0"]):
        return []
    words = [*job.all_flags(), "-###", "-c", *unit_words(job.unit)]
    return (
        [_LONG_JUMPS] if f'"{_LONG_JUMPS}"' in job.compiler.run(words, job.unit.directory) else []
    )
