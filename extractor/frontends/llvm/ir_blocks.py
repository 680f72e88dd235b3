"""States the blocks and the edges of one function."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise

from .ir_module import Module
from .ir_operands import integer_of
from .ir_syntax import Instruction
from .pending_facts import Draft


class Flow:
    def __init__(self, module: Module, owner: int, out: Draft, labels: Sequence[str]) -> None:
        self._out = out
        self._metadata = module.metadata
        # Rules take the order of the entities for the layout.
        entry, *real, self._exit = entities = [out.entity() for _ in range(len(labels) + 2)]
        self.blocks = dict(zip(labels, real, strict=True))
        for number, block in enumerate([entry, self._exit, *real]):
            out.add("block", block, owner)
            out.add("block_number", block, number)
        for block, following in pairwise(entities):
            out.add("next_block", block, following)
        self._add_edges(entry, [(real[0], "fallthru")])

    def leave(self, block: int, last: Instruction) -> None:
        out, targets = self._out, [self.blocks[label] for label in last.labels]
        for position, target in enumerate(targets, 1):
            out.add("llvm_successor", block, position, target)
        edges = zip(targets, _edge_flags(last), strict=False)
        self._add_edges(block, [(self._exit, "")] if last.opcode == "ret" else edges)
        if last.opcode == "switch":
            self._add_cases(last, targets)
        if "prof" in last.metadata:
            weights = self._metadata.branch_weights(last.attached("prof"))
            totals = Counter[int]()
            for target, weight in zip(targets, weights, strict=False):
                totals[target] += weight
            for pair in totals.items() if len(weights) == len(targets) else ():
                out.add("llvm_branch_weight", block, *pair)
        if (node := last.attached("llvm.loop")) and (place := self._metadata.loop_start(node)):
            out.add("llvm_loop_start", block, *place)

    def _add_edges(self, block: int, edges: Iterable[tuple[int, str]]) -> None:
        flagged = dict.fromkeys(edges)
        for target in dict.fromkeys(target for target, _ in flagged):
            self._out.add("bb_edge", block, target)
        for target, flag in flagged:
            if flag:
                self._out.add("edge_flag", block, target, flag)

    def _add_cases(self, switch: Instruction, targets: Sequence[int]) -> None:
        self._out.add("switch_default", switch.entity, targets[0])
        values = (integer_of(text) for _, text in switch.operands[1:])
        ranges: list[list[int]] = []
        for value, target in sorted(zip(values, targets[1:], strict=True)):
            if ranges and ranges[-1][1:] == [value - 1, target]:
                ranges[-1][1] = value
            else:
                ranges.append([value, value, target])
        for low, high, target in ranges:
            if low >= -(2**63) and high < 2**63:
                self._out.add("switch_case", switch.entity, low, high, target)


def _edge_flags(last: Instruction) -> list[str]:
    count = len(last.labels)
    match last.opcode:
        case "br" if last.operands:
            return ["true_value", "false_value"]
        case "br" | "catchret" | "invoke":
            return ["fallthru", "eh"]
        case "callbr":
            return ["fallthru", *[""] * count]
        case "indirectbr":
            return ["abnormal"] * count
        case "cleanupret" | "catchswitch":
            return ["eh"] * count
    return [""] * count
