"""What featlog's vectors are compared with on POJ-104: source tokens, and IR2Vec."""

import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

IR2VEC_MODES = ("sym", "fa")

_TOKEN = re.compile(
    r"""//.*|/\*(?s:.*?)\*/|("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|[\w.]+|[-+*/%&|^<>=!]=|&&|\|\||<<|>>|\+\+|--|->|\S)"""
)
_C_HEADERS = ("stdio.h", "stdlib.h", "string.h", "math.h", "ctype.h", "stdbool.h")
_CXX_HEADERS = ("iostream", "iomanip", "string", "algorithm", "vector", *_C_HEADERS)
_SHARD = 400
# It prints a line for each mode. A fork keeps one program's abort from the others.
_EMBED = """
import os, sys, ir2vec
for file in sys.argv[2:]:
    if os.fork() == 0:
        found = [ir2vec.initEmbedding(file, mode, "p") for mode in sys.argv[1].split()]
        vectors = [each.getProgramVector() for each in found]
        print(file, *(x for vector in vectors for x in vector), flush=True)
        os._exit(0)
    os.wait()
"""


def tokens(texts: Sequence[bytes]) -> sparse.csr_array:
    """Counts of the 1- and 2-grams that two programs have."""
    counter = CountVectorizer(
        tokenizer=lambda text: list(filter(None, _TOKEN.findall(text))),
        token_pattern=None,
        lowercase=False,
        ngram_range=(1, 2),
        min_df=2,
        decode_error="replace",
        dtype=np.float32,
    )
    return sparse.csr_array(counter.fit_transform(texts))


def ir2vec(texts: Sequence[bytes], folder: Path) -> dict[str, np.ndarray]:
    """Program vectors after `clang -O1`, or NaN. The shards in `folder` are kept."""
    shards = []
    with tempfile.TemporaryDirectory() as scratch:
        commands: list[list[str]] = []
        for start in range(0, len(texts), _SHARD):
            if not (path := folder / f"ir2vec-{start}.npy").exists():
                commands = commands or _commands(Path(scratch))
                np.save(path, _embedded(texts[start : start + _SHARD], commands, Path(scratch)))
            shards.append(np.load(path))
    return dict(zip(IR2VEC_MODES, np.hsplit(np.vstack(shards), len(IR2VEC_MODES)), strict=True))


def _commands(scratch: Path) -> list[list[str]]:
    commands = []
    for language, headers in (("c", _C_HEADERS), ("c++", _CXX_HEADERS)):
        header = scratch / f"{language}.h"
        more = "using namespace std;\n" * (language == "c++")
        header.write_text("".join(f"#include <{name}>\n" for name in headers) + more)
        words = ["clang", "-O1", "-w", "-std=gnu99" if language == "c" else "-std=gnu++11"]
        words += ["-Wno-return-type", "-Wno-c++11-narrowing", "-fpch-instantiate-templates"]
        subprocess.run(
            [*words, "-x", f"{language}-header", header, "-o", f"{header}.pch"], check=True
        )
        commands.append([*words, "-include-pch", f"{header}.pch", "-x", language])
    return commands


def _embedded(texts: Sequence[bytes], commands: list[list[str]], scratch: Path) -> np.ndarray:
    rows = {}
    for number, text in enumerate(texts):
        file = str(scratch / f"{number}.bc")
        for words in commands[b"cout" in text :]:
            made = [*words, "-c", "-emit-llvm", "-", "-o", file]
            if subprocess.run(made, input=text, capture_output=True).returncode == 0:
                rows[file] = number
                break
    words = [sys.executable, "-c", _EMBED, " ".join(IR2VEC_MODES), *rows]
    lines = [line.split() for line in subprocess.check_output(words, text=True).splitlines()]
    vectors = np.full((len(texts), len(lines[0]) - 1), np.nan, np.float32)
    for file, *values in lines:
        vectors[rows[file]] = values
    return vectors
