"""The files that a code-size model is trained on, and those that it is tested on."""

import hashlib
import json
import subprocess
import tempfile
from dataclasses import replace
from itertools import islice
from pathlib import Path

from benchmarks.shared import corpus
from benchmarks.training.firmware_targets import HOST, TARGETS, Target
from benchmarks.training.training_archives import ARCHIVES

# Smaller files give flags nothing to work on. Larger ones cost too much to compile 80 times.
TEXT_BYTES = range(250, 4_500)
MAX_SOURCE_BYTES = 40_000
FILES_PER_PACKAGE = 44
FIRMWARE_FILES_PER_PACKAGE = 4
FIRMWARE_TEXT_BYTES = 3_500


def _debian(
    name: str, sources: str, flags: str = "", excluded: str = ""
) -> tuple[str, corpus.Package]:
    lists = (tuple(words.split()) for words in (sources, excluded, flags))
    return name, corpus.Package(ARCHIVES[name], *lists)


# Patterns and exclusions leave out tests, demos, generated code, near twins of other files, and
# copies of other packages. Where a version string is wanted, __FILE__ is one that needs no quotes.
TRAINING = dict(
    [
        _debian(
            "9base",
            "[a-km-z]*/*.c look/*.c ls/*.c lib9/regex/reg*.c",
            "-Ilib9 -Ilib9/sec -fcommon",
            "y.tab.c proctab.c",
        ),
        _debian(
            "bearssl",
            "src/*/*.c",
            "-Iinc -Isrc",
            "ssl_hs_client.c ssl_hs_server.c pemdec.c "
            "skey_decoder.c x509_decoder.c x509_minimal.c sysrng.c "
            "*i15* *i32* *x86ni* *pclmul* *sse2*",
        ),
        _debian("bsdgames", "*/*.c", "-D_GNU_SOURCE -D__RCSID(x)= -D__COPYRIGHT(x)=", "test*.c"),
        _debian("byacc", "*.c", "", "btyaccpar.c yaccpar.c"),
        _debian("bzip2", "*.c", "-D_FILE_OFFSET_BITS=64", "dlltest.c mk251.c spewG.c unzcrash.c"),
        _debian("chipmunk", "src/*.c", "-Iinclude -DNDEBUG"),
        _debian("ed", "*.c", "-DPROGVERSION=__FILE__"),
        _debian("giflib", "*.c", "", "gifbg.c gifcolor.c gifwedge.c gifsponge.c giffilter.c"),
        _debian(
            "glpk",
            "src/api/*.c src/bflib/*.c src/draft/*.c src/intopt/*.c src/misc/*.c src/npp/*.c "
            "src/simplex/*.c",
            "-Isrc -Isrc/amd -Isrc/api -Isrc/bflib -Isrc/colamd -Isrc/draft -Isrc/env -Isrc/intopt "
            "-Isrc/minisat -Isrc/misc -Isrc/mpl -Isrc/npp -Isrc/simplex",
            "mc13d.c mc21a.c mt1.c qmd.c relax4.c spy*.c",
        ),
        _debian("hiredis", "*.c", "", "test.c dict.c"),
        _debian("kissfft", "*.c", "-I."),
        _debian(
            "libgsm",
            "src/*.c",
            "-Iinc -DSASR -DWAV49 -DNeedFunctionPrototypes=1",
            "gsm_decode.c gsm_encode.c gsm_explode.c gsm_implode.c gsm_print.c",
        ),
        _debian(
            "libowfat",
            "array/*.c buffer/*.c byte/*.c cdb/*.c critbit/*.c dns/*.c fmt/*.c scan/*.c",
            "-I. -D_GNU_SOURCE",
        ),
        _debian(
            "libtomcrypt",
            "src/**/*.c",
            "-Isrc/headers -DLTC_SOURCE -DLTC_NO_TEST",
            "*_test.c *_tab.c *tab.c",
        ),
        _debian("libtommath", "bn_*.c", "", "bn_deprecated.c"),
        _debian(
            "libwebp",
            "src/dec/*.c src/demux/*.c src/dsp/*.c src/enc/*.c src/mux/*.c src/utils/*.c",
            "-I. -DNDEBUG",
            "*_sse*.c *_neon.c *_mips*.c *_msa.c",
        ),
        _debian("mujs", "*.c", "", "one.c"),
        _debian(
            "opus",
            "celt/*.c silk/*.c silk/float/*.c src/*.c",
            "-Iinclude -Icelt -Isilk -Isilk/float -DOPUS_BUILD -DVAR_ARRAYS -DHAVE_LRINTF",
            "*_demo.c opus_compare.c *tables*.c mlp_data.c",
        ),
        _debian(
            "pcre2",
            "src/pcre2_*.c src/pcre2posix.c",
            "-Isrc -DHAVE_CONFIG_H -DPCRE2_CODE_UNIT_WIDTH=8 -DSUPPORT_UNICODE",
            "pcre2_jit_*.c pcre2_fuzzsupport.c pcre2_dftables.c pcre2_printint.c",
        ),
        _debian("pforth", "csrc/*.c csrc/posix/*.c csrc/stdio/*.c", "-DPF_SUPPORT_FP"),
        _debian("qdbm", "*.c", "-I.", "*test.c crmgr.c crtsv.c"),
        _debian("qhull", "src/libqhull_r/*.c", "-Isrc"),
        _debian("sgt-puzzles", "*.c", "", "emcc.c fuzzpuzz.c gtk.c nestedvm.c null*.c windows.c"),
        _debian("tinycdb", "cdb*.c", "-D_FILE_OFFSET_BITS=64"),
        _debian("unzip", "*.c", "-I. -DUNIX", "crc32.c gbloffs.c unzipstb.c"),
        _debian("zlib", "*.c", "-DHAVE_UNISTD_H"),
        _debian("zopfli", "src/zopfli/*.c"),
    ]
)


def _known(name: str, excluded: str) -> tuple[str, corpus.Package]:
    package = corpus.PACKAGES[name]
    return name, replace(package, excluded=(*package.excluded, *excluded.split()))


# All files count, but for those with next to no code and those that take seconds to compile.
UNSEEN = dict(
    [
        _known(
            "brotli",
            "constants.c context.c dictionary.c platform.c prefix.c static_init.c command.c "
            "dictionary_hash.c fast_log.c static_dict_lut.c backward_references.c encode.c",
        ),
        _known("lua", "lctype.c lopcodes.c"),
        _known("lz4", "lz4.c lz4hc.c"),
        _debian("lcms2", "src/*.c", "-Iinclude"),
        _debian(
            "libyaml",
            "src/*.c",
            "-Iinclude -DYAML_VERSION_MAJOR=0 -DYAML_VERSION_MINOR=2 -DYAML_VERSION_PATCH=5 "
            "-DYAML_VERSION_STRING=__FILE__",
        ),
        _debian("tree", "*.c", "-D_FILE_OFFSET_BITS=64", "strverscmp.c"),
    ]
)


def candidates(package: corpus.Package, folder: Path) -> list[str]:
    files = {file for pattern in package.sources for file in folder.glob(pattern)}
    return sorted(
        file.relative_to(folder).as_posix()
        for file in files
        if not any(file.match(pattern) for pattern in package.excluded)
    )


def sample(package: corpus.Package, folder: Path) -> dict[str, int]:
    """Files of moderate size, drawn in the order of their names' hashes to cover all folders."""
    cache = folder / "text_bytes.json"
    sizes = json.loads(cache.read_text()) if cache.exists() else {}
    chosen: dict[str, int] = {}
    for source in sorted(
        candidates(package, folder), key=lambda name: hashlib.sha256(name.encode()).digest()
    ):
        if len(chosen) == FILES_PER_PACKAGE:
            break
        if (folder / source).stat().st_size > MAX_SOURCE_BYTES:
            continue
        key = " ".join((*package.flags, source))
        if key not in sizes:
            sizes[key] = _text_bytes(folder, source, package.flags)
        if sizes[key] in TEXT_BYTES:
            chosen[source] = sizes[key]
    cache.write_text(json.dumps(sizes, indent=0))
    return dict(sorted(chosen.items()))


def firmware_sample(package: corpus.Package, folder: Path) -> list[str]:
    """A few that need no operating system. The larger ones are more like a whole library."""
    sizes = sample(package, folder)
    portable = (
        source
        for source in sorted(sizes, key=lambda source: -sizes[source])
        if sizes[source] <= FIRMWARE_TEXT_BYTES
        and all(_text_bytes(folder, source, package.flags, each) for each in TARGETS.values())
    )
    return sorted(islice(portable, FIRMWARE_FILES_PER_PACKAGE))


def _text_bytes(folder: Path, source: str, flags: tuple[str, ...], target: Target = HOST) -> int:
    """The size of the code at -Os; 0 for a file that needs a configure step or another system."""
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "unit.o")
        command = [target.cc, "-Os", "-w", *flags, *target.flags, "-c", source, "-o", str(output)]
        if subprocess.run(command, cwd=folder, capture_output=True).returncode:
            return 0
        table = subprocess.check_output(["size", "-A", output], text=True)
    return sum(int(row.split()[1]) for row in table.splitlines() if row.startswith(".text"))
