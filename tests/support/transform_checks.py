"""Transforms a program with a random sequence, and compares what it prints."""

import random
import re
import resource
import signal
import subprocess
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import transform_loops

from featlog.extractor.project import Unit
from featlog.extractor.toolchain.gcc import Gcc
from featlog.transforms import TRANSFORMATIONS, load

PLAIN = ("-O1",)
SANITISED = ("-O1", "-fsanitize=undefined,float-cast-overflow", "-fno-sanitize-recover=all")
SECONDS_FOR_ORIGINAL, SECONDS_FOR_TRANSFORMED = 1, 20
LONGEST_SEQUENCE = 8

HARMLESS = ("same", "unchanged", "original too slow", "original undefined")
_SMALL_CSMITH = ["--max-funcs", "3", "--max-block-depth", "3", "--max-expr-complexity", "4"]
# With fewer pointers and volatiles, more of the code is safe to transform.
_CSMITH_STYLES = [[], ["--no-volatiles"], ["--no-pointers", "--no-volatiles"]]
# s422 fills 2 * LEN_1D elements of an array of LEN_2D * LEN_2D.
_TSVC_SIZES = {"iterations": 30, "LEN_1D": 400, "LEN_2D": 30}
_TSVC_RUN = """
static unsigned digest(unsigned hash, const void *data, size_t size)
{
    for (size_t at = 0; at < size; at++)
        hash = hash * 33 + ((const unsigned char *)data)[at];
    return hash;
}

void run(test_function_t loop, const char *name, void *argument)
{
    struct args_t arguments = {.arg_info = argument};
    real_t result = loop(&arguments);
    unsigned hash = 0;
#define ADD(array) hash = digest(hash, array, sizeof array)
    ADD(a), ADD(b), ADD(c), ADD(d), ADD(e), ADD(x), ADD(aa), ADD(bb), ADD(cc), ADD(flat_2d_array);
    printf("%s %a %x\\n", name, result, hash);
}
"""


@dataclass
class Outcome:
    corpus: str
    seed: int
    sequence: str = ""
    verdict: str = "same"
    """Or another of the harmless ones, or what went wrong."""
    fired: dict[str, int] = field(default_factory=dict)
    unread: int = 0
    """Functions that no transformation could work on."""

    @property
    def is_failure(self) -> bool:
        return self.verdict not in HARMLESS


def write_csmith(seed: int, folder: Path) -> Unit:
    style = _CSMITH_STYLES[seed % len(_CSMITH_STYLES)]
    command = ["csmith", "--seed", str(seed), *_SMALL_CSMITH, *style, "--output", "program.c"]
    subprocess.run(command, cwd=folder, check=True)
    return Unit(folder / "program.c", folder, ("-isystem", "/usr/include/csmith"))


def write_loops(seed: int, folder: Path) -> Unit:
    (folder / "program.c").write_text(transform_loops.program(seed))
    return Unit(folder / "program.c", folder, ())


def write_tsvc(seed: int, folder: Path) -> Unit:
    """All the loops in one file, on small arrays, printing a digest of them after each loop."""
    import corpus
    from training_speed import Tsvc

    with corpus.fetched("tsvc", Tsvc()) as tsvc:
        header = (tsvc / "tsvc.h").read_text()
        tests = {path.stem.split("-")[-1]: path.read_text() for path in tsvc.glob("vect-tsvc-*.c")}
    for macro, size in _TSVC_SIZES.items():
        header = re.sub(rf"#define {macro} \d+", f"#define {macro} {size}", header)
    header = header.replace("void run(", "void checked_run(")
    (folder / "tsvc.h").write_text(header + _TSVC_RUN)
    parts = ['#include "tsvc.h"']
    for name, text in sorted(tests.items()):
        text = text.replace('#include "tsvc.h"', "").replace("int main ", f"int main_{name} ")
        text = text.replace("iterations/LEN_1D", "1")
        for helper in re.findall(r"^\w+ (\w+) ?\(", text, re.MULTILINE):
            if helper not in (name, f"main_{name}"):
                text = re.sub(rf"\b{helper}\b", f"{helper}_of_{name}", text)
        parts.append(text)
    calls = "".join(f"    main_{name}(0, 0);\n" for name in sorted(tests))
    (folder / "program.c").write_text("\n".join([*parts, f"int main(void)\n{{\n{calls}}}\n"]))
    return Unit(folder / "program.c", folder, ())


CORPORA: dict[str, Callable[[int, Path], Unit]] = {
    "loops": write_loops,
    "tsvc": write_tsvc,
    "csmith": write_csmith,
}


def random_sequence(corpus: str, seed: int) -> str:
    """Its first label goes round all 14, so that each meets untouched code."""
    generator, labels = random.Random(f"{corpus} {seed}"), list(TRANSFORMATIONS)
    rest = generator.choices(labels, k=generator.randint(2, LONGEST_SEQUENCE - 1))
    return "".join([labels[seed % len(labels)], *rest])


def check(corpus: str, seed: int, folder: Path) -> Outcome:
    """Leaves `program.c` and `transformed.c` in the folder."""
    unit = CORPORA[corpus](seed, folder)
    outcome = Outcome(corpus, seed, random_sequence(corpus, seed))
    patience = SECONDS_FOR_ORIGINAL if corpus == "csmith" else SECONDS_FOR_TRANSFORMED
    expected, failure = _output(unit, unit.source, PLAIN, patience)
    if failure == "too slow" and corpus == "csmith":
        outcome.verdict = "original too slow"
        return outcome
    assert failure is None, f"{corpus} {seed}: {failure}"
    version = original = load(unit, Gcc.find("gcc"))
    for label in outcome.sequence:
        version = version.apply(label)
    outcome.fired = dict(Counter(note.label for note in version.report if note.fired))
    outcome.unread = len(original.report)
    transformed = folder / "transformed.c"
    transformed.write_text(version.text)
    if surprises := [note.message for note in version.report if "not understood" in note.message]:
        outcome.verdict = surprises[0]
    elif version.text == original.text:
        outcome.verdict = "unchanged"
    else:
        outcome.verdict = _verdict(unit, transformed, expected)
    return outcome


def _verdict(unit: Unit, transformed: Path, expected: bytes) -> str:
    for flags in (PLAIN, SANITISED):
        printed, failure = _output(unit, transformed, flags, SECONDS_FOR_TRANSFORMED)
        # csmith takes the addresses of packed members, which UBSan refuses.
        if failure and flags == SANITISED and _is_undefined(unit):
            return "original undefined"
        if failure or printed != expected:
            return failure or "different output"
    return "same"


def _is_undefined(unit: Unit) -> bool:
    failure = _output(unit, unit.source, SANITISED, SECONDS_FOR_TRANSFORMED)[1]
    return "runtime error" in (failure or "")


def _output(
    unit: Unit, source: Path, flags: Sequence[str], seconds: int
) -> tuple[bytes, str | None]:
    binary = unit.directory / "program"
    command = ["gcc", "-w", *flags, *unit.flags, str(source), "-o", str(binary), "-lm"]
    built = subprocess.run(command, capture_output=True, text=True, check=False)
    if built.returncode:
        return b"", f"does not compile: {built.stderr[:300]}"
    # A limit on CPU time, unlike one on the clock, means the same on a busy machine.
    limit = partial(resource.setrlimit, resource.RLIMIT_CPU, (seconds, seconds))
    ran = subprocess.run([binary], capture_output=True, preexec_fn=limit, check=False)
    if ran.returncode in (-signal.SIGKILL, -signal.SIGXCPU):
        return b"", "too slow"
    return ran.stdout, f"status {ran.returncode}: {ran.stderr[:300]!r}" if ran.returncode else None
