"""Feature values from a GCC plugin, which shares no code with featlog and reads no dump."""

import fcntl
import functools
import hashlib
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import toolchains

PLUGIN_SOURCE = toolchains.ROOT / "tests" / "oracle" / "plugin.cc"

SKIP_BACK_END = ("-flto", "-fno-fat-lto-objects")
LIKE_GCC_4_4 = (
    "-fno-partial-inlining",
    "-fno-ipa-sra",
    "-fno-ipa-icf",
    "-fdisable-tree-ethread",
    "-fdisable-tree-evrp",
    "-fdisable-tree-phiopt1",
    "-fdisable-tree-iftoswitch",
)
# Any other stage is the name of a tree pass, run with the caller's flags alone.
NAMED_STAGES = {
    "source": ("fixup_cfg2", ("-O0", *SKIP_BACK_END)),
    "early": ("release_ssa", ("-O1", *SKIP_BACK_END)),
    "milepost": ("fre3", ("-O3", *LIKE_GCC_4_4)),
}
COMMON_FLAGS = ("-w", "-S", "-o", "/dev/null")


class Function(NamedTuple):
    file: Path
    name: str
    line: int


@dataclass
class Measurement:
    """The functions of one translation unit, with their clones, but not those of system headers.

    `features[f][n]` is the paper's feature n up to 56, and cTuning's from 57 to 65.
    `defined` has every file-scope definition, also those that GCC drops before the pass.
    """

    features: dict[Function, dict[int, float]]
    defined: set[Function]

    def of(self, name):
        (values,) = (values for function, values in self.features.items() if function.name == name)
        return values


def measure(source, flags=(), cc="gcc-12", stage="early", directory=None, keep=()):
    """Compile `source` in `directory` with the plugin.

    `keep` names functions whose address is taken, so that GCC can't drop them as unused.
    """
    directory = Path(directory or Path.cwd())
    cc = toolchains.compiler(cc)
    gcc_pass, stage_flags = NAMED_STAGES.get(stage, (stage, ()))
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "features.tsv")
        if keep:
            source = _wrap((directory / source).resolve(), keep, Path(scratch))
        plugin = plugin_words(cc, gcc_pass, output)
        _run([cc, *flags, *stage_flags, *COMMON_FLAGS, *plugin, source], directory)
        return _read(output, directory)


def plugin_words(cc, gcc_pass, output):
    arguments = (f"pass={gcc_pass}", f"output={output}")
    return [f"-fplugin={build_plugin(cc)}", *(f"-fplugin-arg-oracle-{each}" for each in arguments)]


@functools.cache
def build_plugin(cc):
    """The plugin for the compiler at the path `cc`, built unless it is up to date."""
    headers = Path(_run([cc, "-print-file-name=plugin"]).strip(), "include").resolve()
    if not (headers / "gcc-plugin.h").exists():
        raise FileNotFoundError(f"{cc} has no plugin headers: run tests/setup.sh")
    identity = (PLUGIN_SOURCE, headers / "plugin-version.h", headers / "configargs.h")
    inputs = b"".join(file.read_bytes() for file in identity)
    plugin = toolchains.BUILD / "oracle" / hashlib.sha256(inputs).hexdigest()[:16] / "oracle.so"
    plugin.parent.mkdir(parents=True, exist_ok=True)
    with open(plugin.with_name("lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not plugin.exists():
            partial = plugin.with_name("partial.so")
            options = ("-shared", "-fPIC", "-fno-rtti", "-isystem", headers)
            _run([*_host_cxx(headers), *options, PLUGIN_SOURCE, "-o", partial])
            partial.rename(plugin)
    return plugin


def _host_cxx(headers):
    """A cross compiler's plugin runs on the host too, so only conda's GCC needs its own g++."""
    prefix = toolchains.NEWEST_PREFIX.resolve()
    if headers.is_relative_to(prefix):
        return [prefix / "bin" / "x86_64-conda-linux-gnu-g++", "-isystem", prefix / "include"]
    return ["g++"]


def _wrap(source, names, folder):
    wrapper = folder / "wrapper.c"
    # A function may share its name with a macro that is defined after it.
    # A declaration without `inline` makes a C99 inline definition an external one.
    undefine = "".join(f"#undef {name}\n__typeof__({name}) {name};\n" for name in names)
    addresses = ", ".join(f"(void *) {name}" for name in names)
    wrapper.write_text(f'#include "{source}"\n{undefine}void *oracle_kept[] = {{{addresses}}};\n')
    return wrapper


def _read(output, directory):
    measurement = Measurement({}, set())
    resolve = functools.cache(lambda file: (directory / file).resolve())
    for record in output.read_text().splitlines():
        kind, name, file, line, origin, *values = record.split("\t")
        if origin == "system" or name.endswith(".resolver"):
            continue
        function = Function(resolve(file), name, int(line))
        if kind == "defined":
            measurement.defined.add(function)
        else:
            measurement.features[function] = dict(enumerate(map(float, values), start=1))
    return measurement


def _run(command, directory=None):
    done = subprocess.run(command, cwd=directory, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
    return done.stdout
