"""Tells what a call may do to memory, and whether it may throw, by LLVM's Language Reference."""

from .ir_module import ANY_EFFECT, Function, Module
from .ir_syntax import Instruction

ONLY = {mode: frozenset([mode]) for mode in ANY_EFFECT}

_NO_EFFECT = frozenset[str]()
_BUNDLE_EFFECTS = {
    **dict.fromkeys(("ptrauth", "kcfi", "convergencectrl"), _NO_EFFECT),
    **dict.fromkeys(("deopt", "funclet"), ONLY["read"]),
}
"""A bundle that is not listed may read and write, whatever the callee's attributes say."""
_ARGUMENT_EFFECTS = {"byval": ONLY["read"], "inalloca": ANY_EFFECT, "preallocated": ANY_EFFECT}
_BLOCK_OPERATIONS = ("@llvm.memcpy.", "@llvm.memmove.", "@llvm.memset.")


def call_effects(module: Module, call: Instruction) -> frozenset[str]:
    if call.detail.startswith("@llvm.prefetch"):  # It claims to write only so that it is kept.
        return ONLY["read"]
    if is_volatile_call(call):
        return ANY_EFFECT
    effects = module.effects(_callee_attributes(module, call))
    for tag, _ in call.bundles:
        effects |= _BUNDLE_EFFECTS.get(tag, ANY_EFFECT)
    effects &= module.effects(call.attributes)
    return effects.union(*(_ARGUMENT_EFFECTS.get(flag, _NO_EFFECT) for flag in call.flags))


def is_volatile_call(call: Instruction) -> bool:
    return call.detail.startswith(_BLOCK_OPERATIONS) and call.operands[-1] == ("i1", "true")


def may_throw(module: Module, caller: Function, call: Instruction) -> bool:
    groups = [call.attributes, _callee_attributes(module, call)]
    if call.opcode != "invoke":  # The exception would leave the caller.
        groups.append(caller.attributes)
    return not any(module.has_attribute(group, "nounwind") for group in groups)


def _callee_attributes(module: Module, call: Instruction) -> str:
    callee = module.function_named(call.detail)
    return callee.attributes if callee and not module.may_be_replaced(call.detail) else ""
