"""Compares featlog's facts about a module with what LLVM's own `opt` prints."""

import re
import subprocess
from collections import Counter, defaultdict

import featlog

RELATIONS = """function linkage_name block block_number bb_edge instruction load store call
    natural_loop_depth immediate_dominator reachable_block llvm_call instruction_kind
    internal_call"""
MEASURES = ("blocks", "edges", "loads", "stores", "calls", "depths", "dominators")

_NAME = r"""("[^"]*"|[^\s(:,<]+)"""


def printed_by(opt, module):
    """For each function, its measures. A block is known by featlog's number."""

    def run(passes, text):
        words = [opt, "-S", f"-passes={passes}"]
        return subprocess.run(words, input=text, capture_output=True, check=True)

    # Old printers skip `optnone` functions, and give no name to a block that has none.
    plain = run("verify", module.read_bytes()).stdout.replace(b" optnone ", b" ")
    text = run("instnamer", plain).stdout

    def sections(printer, heading):
        said = run(printer, text).stderr.decode(errors="replace")
        _, *parts = re.split(heading, said) if heading else ["", "", said]
        return dict(zip(parts[::2], parts[1::2], strict=True))

    bodies = re.findall(rf"^define .*? @{_NAME}\((.*?)^}}", text.decode(), re.MULTILINE | re.DOTALL)
    sizes = sections(
        "print<func-properties>", r"Printing analysis results of CFA for function '(.*)':"
    )
    chances = sections("print<branch-prob>", r"Printing analysis .* for function '(.*)':")
    trees = sections("print<domtree>", r"DominatorTree for function: (.*)")
    calls = sections("print-callgraph", r"Call graph node for function: '(.*)'<<")
    loops = sections("function(print<domtree>,print<loops>)", r"DominatorTree for function: (.*)")
    found = {}
    for quoted, body in bodies:
        name = quoted.strip('"')
        labels = re.findall(rf"\n{_NAME}:", body)
        numbers = {label.strip('"'): number for number, label in enumerate(labels, 2)}
        counts = {key: int(n) for key, n in re.findall(r"(\w+): (\d+)", sizes[name])}
        found[name] = {
            "blocks": counts["BasicBlockCount"],
            "edges": {
                (numbers[a.strip('"')], numbers[b.strip('"')])
                for a, b in re.findall(r"edge %?(.*) -> %?(.*) probability", chances[name])
            },
            "loads": counts["LoadInstCount"],
            "stores": counts["StoreInstCount"],
            "calls": len(re.findall(r"CS<0x\w+> calls (?!function 'llvm\.)", calls[name])),
            "depths": _depths(loops[name], numbers),
            "dominators": _parents(trees[name], numbers),
        }
    return found


def _depths(text, numbers):
    members = re.findall(r"containing: (.*)", text)
    return Counter(
        numbers[x.strip('"')] for line in members for x in re.findall(rf"%{_NAME}", line)
    )


def _parents(text, numbers):
    path, parents = [], {}
    for depth, label in re.findall(rf"\[(\d+)\] %{_NAME}", text):
        path[int(depth) - 1 :] = [numbers[label.strip('"')]]
        parents[path[-1]] = path[-2] if len(path) > 1 else 0
    return parents


def stated_for(module, counts_dead_blocks):
    """The same from featlog. From LLVM 15 on, `opt` counts only what the entry reaches."""
    names = RELATIONS.split()
    tables = featlog.relations(module, names, stage="given", jobs=1)
    rows = {k: list(zip(*t.to_pydict().values(), strict=True)) for k, t in tables.items()}
    owner, number, place = (dict(rows[k]) for k in ("block", "block_number", "instruction"))
    counted = set(owner) if counts_dead_blocks else {b for (b,) in rows["reachable_block"]}
    found = defaultdict(
        lambda: dict.fromkeys(MEASURES, 0) | {"edges": set(), "depths": Counter(), "dominators": {}}
    )
    for b in counted:
        found[owner[b]]["blocks"] += number[b] > 1
    for a, b in rows["bb_edge"]:
        if number[a] > 1 and number[b] > 1:
            found[owner[a]]["edges"].add((number[a], number[b]))
    for measure in ("loads", "stores"):
        atomic = [(i,) for i, name in rows["internal_call"] if name == f"atomic_{measure[:-1]}"]
        for (i,) in rows[measure[:-1]] + atomic:
            found[owner[place[i]]][measure] += place[i] in counted
    intrinsics = {i for i, name, _ in rows["llvm_call"] if name.startswith("llvm.")}
    for i, kind in rows["instruction_kind"]:
        found[owner[place[i]]]["calls"] += kind in ("call", "asm") and i not in intrinsics
    for b, depth in rows["natural_loop_depth"]:
        found[owner[b]]["depths"] += {number[b]: depth}
    for a, b in rows["immediate_dominator"]:
        if number[b] > 1:
            found[owner[b]]["dominators"][number[b]] = number[a]
    return {name: found[f] for f, name in rows["linkage_name"] if f in found}


def compare(opt, module):
    """The number of functions, and a line for each measure that differs."""
    version = subprocess.run([opt, "--version"], capture_output=True, text=True).stdout
    theirs = printed_by(opt, module)
    ours = stated_for(module, int(re.search(r"version (\d+)", version)[1]) < 15)
    return len(theirs), [
        f"{module.name}: {name}: {key}: {ours.get(name, {}).get(key)} against {value}"[:300]
        for name, measures in theirs.items()
        for key, value in measures.items()
        if ours.get(name, {}).get(key) != value
    ]
