"""Compares featlog's machine code with what `nm`, `readelf` and GCC say of a plain build."""

import os
import re
import subprocess
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from featlog.datalog import rows_of
from featlog.extractor import Extractor, Options
from featlog.extractor.features.feature_catalog import load_catalog

NODE = re.compile(r'^node: \{ title: "([^"]*)" label: ".*" \}$', re.M)
EDGE = re.compile(r'^edge: \{ sourcename: "([^"]*)" targetname: "([^"]*)"', re.M)
USAGE = re.compile(r"^(.*?):(?:(\d+):)?(.*)\t(\d+)\t(\S+)$", re.M)
GROUP = re.compile(r"\[(\S+)\] contains \d+ sections:\n((?: .*\n)*)")
RELOCATIONS = re.compile(r"^Relocation section '\.rela?(\S+)'.*\n.*\n((?:.+\n)*)", re.M)
SHOWN = 200  # `readelf` cuts a section's name somewhat after this many characters.
DECORATION = re.compile(r" \[clone [^]]*\]|^(?:non-virtual|virtual|covariant return) thunk to ")
KINDS = {"fixed": "static", "bounded": "dynamic,bounded", "variable": "dynamic"}
RELATIONS = (
    "machine_unit", "machine_symbol", "machine_symbol_name", "machine_frame", "machine_call",
    "machine_body", "machine_flag", "machine_piece", "machine_section", "linked_symbol",
    "rowless_symbol", "function_name", "function",
    "machine.function.code_bytes",
)  # fmt: skip


class PlainBuild(NamedTuple):
    sizes: dict
    """The size of each name."""
    bodies: list
    """The size and the names of the code at each address, and its comdat group or None."""
    frames: dict
    calls: set
    stale_calls: set
    """The call graph lists these calls of libraries, but the caller has no relocation for them."""
    code: int


def output_of(*words, cwd=None, text=None):
    done = subprocess.run(words, cwd=cwd, input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def bare(title):
    return title.rpartition(":")[2].lstrip("*")


def plain_build(cc, flags, source, directory):
    is_gcc = "clang" not in Path(cc).name
    with tempfile.TemporaryDirectory() as scratch:
        target = Path(scratch, "plain.o")
        reports = ["-fstack-usage", *(["-fcallgraph-info"] if is_gcc else [])]
        output_of(cc, *flags, "-w", *reports, "-c", source, "-o", target, cwd=directory)
        sizes, bodies = {}, defaultdict(list)
        groups = GROUP.findall(output_of("readelf", "-gW", target))
        grouped = {section: name for name, members in groups for section in members.split()}
        for line in output_of("nm", "-S", "--format=sysv", target).splitlines():
            if "|" not in line:
                continue
            name, address, _, kind, size, _, section = map(str.strip, line.split("|"))
            if kind in ("FUNC", "<OS specific>: 10") and size and int(size, 16):
                sizes[name] = int(size, 16)
                bodies[section, address].append(name)
        sections = output_of("readelf", "-SW", target)
        referred = _references(output_of("readelf", "-rW", target), bodies, sizes)
        code = re.findall(r"PROGBITS +\w+ \w+ (\w+) \w+ +\w*X", sections)
        usage = target.with_suffix(".su")
        usage = USAGE.findall(usage.read_text()) if usage.exists() else []
        graph = target.with_suffix(".ci").read_text() if is_gcc else ""
    # GCC writes both files in one order, and only the graph has symbols' names.
    names = map(bare, NODE.findall(graph)) if is_gcc else (line[2] for line in usage)
    frames = {name: (int(x[3]), x[4]) for name, x in zip(names, usage, strict=True)}
    calls = {(bare(a), bare(b).replace("__indirect_call", "")) for a, b in EDGE.findall(graph)}
    calls = {call for call in calls if call[0] in frames}  # Newer graphs have an edge for an alias.
    stale = {(a, b) for a, b in calls - referred if b and b not in sizes}
    listed = [(sizes[own[0]], own, grouped.get(at[0])) for at, own in bodies.items()]
    return PlainBuild(sizes, listed, frames, calls - stale, stale, sum(int(x, 16) for x in code))


def _references(relocations, bodies, sizes):
    """Gives each function, with its cold part, the symbols that its code refers to."""
    found, spans = set(), defaultdict(list)
    for (section, address), names in bodies.items():
        spans[section[:SHOWN]] += [(int(address, 16) & ~1, name) for name in names]
    for section, lines in RELOCATIONS.findall(relocations):
        for words in (words for line in lines.splitlines() if len(words := line.split()) > 4):
            at = int(words[0], 16)
            near = spans[section[:SHOWN]]
            inside = (name for start, name in near if start <= at < start + sizes[name])
            found |= {(name.removesuffix(".cold"), words[4]) for name in inside}
    return found


def stated(code, cc, flags, cache=True):
    rules = load_catalog(["machine"]).rules
    extractor = Extractor([code], Options(cc=cc, flags=tuple(flags), jobs=1, cache=cache))
    tables = extractor.relations(rules, RELATIONS)
    return {name: list(rows_of(tables[name])) for name in RELATIONS}, extractor.problems


def compare(facts, builds):
    """Counts what was compared, and lists what differs. `builds` has each source's real path."""
    counts, wrong = Counter(), []
    units = {u: builds[os.path.realpath(file)] for u, file in facts["machine_unit"]}
    symbols = {s: (u, name, size) for s, u, name, size in facts["machine_symbol"]}
    sizes, frames, calls = defaultdict(dict), defaultdict(dict), defaultdict(set)
    for s, name, _ in facts["machine_symbol_name"]:
        sizes[symbols[s][0]][name] = symbols[s][2]
    for s, size, kind in facts["machine_frame"]:
        frames[symbols[s][0]][symbols[s][1]] = size, KINDS[kind]
    bodies = dict(facts["machine_body"])
    hidden = {i for i, flag in facts["machine_flag"] if flag == "hidden_call"}
    for i, callee in facts["machine_call"]:
        u, name, _ = symbols[bodies[i]]
        if i not in hidden and name in frames[u]:
            calls[u].add((name, callee))
    sections, pieces = Counter(), Counter()
    for u, _, size in facts["machine_section"]:
        sections[u] += size
    for _, s, _, size, _ in facts["machine_piece"]:
        pieces[s] += size
    wrong += [("pieces", *symbols[s][1:], pieces[s]) for s in symbols if pieces[s] != symbols[s][2]]
    for u, build in units.items():
        counts["stale_calls"] += len(build.stale_calls)
        wanted = {name: frame for name, frame in build.frames.items() if name in build.sizes}
        for what, ours, theirs in (
            ("symbols", sizes[u].items(), build.sizes.items()),
            ("frames", frames[u].items(), wanted.items()),
            ("calls", calls[u], build.calls),
            ("objects", {(sections[u],)}, {(build.code,)}),
        ):
            counts[what] += len(theirs)
            wrong += [(what, "only featlog", *each) for each in sorted(ours - theirs)]
            wrong += [(what, "only the build", *each) for each in sorted(theirs - ours)]
    wrong += _compare_rows(facts, [units[u] for u in sorted(units)], symbols, counts)
    return counts, wrong


def _compare_rows(facts, builds, symbols, counts):
    """Joins by demangled names, and sums the rows that share one."""
    names = dict(facts["function_name"])
    rows = Counter()
    for f, size in facts["machine.function.code_bytes"]:
        rows[names[f]] += size
    named = {names[f] for (f,) in facts["function"]}
    mangled = sorted({name for build in builds for name in build.sizes})
    demangled = output_of("c++filt", "--no-verbose", text="\n".join(mangled)).splitlines()
    plain = {
        name: DECORATION.sub("", text) if name.startswith("_Z") else name.partition(".")[0]
        for name, text in zip(mangled, demangled, strict=True)
    }
    copies = defaultdict(lambda: [0 for _ in builds])
    for k, build in enumerate(builds):
        for size, _, group in build.bodies:
            copies[group][k] += size
    expected = Counter()
    for k, build in enumerate(builds):
        for size, aliases, group in build.bodies:
            if group is None or k == copies[group].index(max(copies[group])):
                expected[plain[max(aliases, key=lambda alias: alias in build.frames)]] += size
    total = expected.total()
    rowless = sum(symbols[s][2] for (s,) in facts["rowless_symbol"])
    counts.update(rows=len(facts["machine.function.code_bytes"]), row_bytes=rows.total())
    counts.update(rowless_bytes=rowless, object_bytes=sum(build.code for build in builds))
    counts["repeated_bytes"] = sum(x[0] for build in builds for x in build.bodies) - total
    wrong = [("rows", x, rows[x], expected[x]) for x in sorted(named) if rows[x] != expected[x]]
    if rows.total() + rowless != total:
        wrong.append(("total", rows.total(), rowless, total))
    return wrong
