"""Runs LLVM in a process of its own. This is a script, and imports nothing of featlog's.

A request is a line of JSON and then a file's content. A reply is such a line, and then the result
or LLVM's complaint.
"""

import json
import re
import sys
from collections import Counter
from typing import Any

import llvmlite.binding as llvm

_BITCODE_SECTIONS = (b".llvmbc", b".llvm.lto", b"__bitcode")
_SLOT = re.compile(r"^  (%[^\s\"]+) = alloca (\w+), ", re.MULTILINE)
_ACCESS = re.compile(r"(?:= load|  store) (\w+)(?: \S+)?, ptr (?:addrspace\S+ )?(%[^\s,]+),")
_NAME = re.compile(r"%[-\w$.]+")
_NO_USE = re.compile(r"(?:#dbg_|@llvm\.lifetime\.).*")
_UNTOUCHABLE = re.compile(r"^(attributes #\d+ = \{.*?) noinline(.*?) optnone", re.MULTILINE)
_LEFT_BY_OPTIMISERS = (" local_unnamed_addr ", " tail call ")


def checked(
    content: bytes, passes: list[str], is_fresh: bool, mends_debug: bool
) -> tuple[str, bool]:
    """Verifies a module, and runs the passes if it `is_fresh` from clang or looks unoptimised."""
    with llvm.create_context() as context, _parsed(content, context, mends_debug) as module:
        module.verify()
        if is_fresh:
            _run(passes, module)
        text = str(module)
    if is_fresh or not passes or not _is_unoptimised(text):
        return text, is_fresh
    return checked(_UNTOUCHABLE.sub(r"\1\2", text).encode(), passes, True, False)


def unchecked(content: bytes) -> tuple[str, bool]:
    with llvm.create_context() as context, _parsed(content, context, False) as module:
        return str(module), False


def embedded_bitcode(content: bytes) -> tuple[bytes, bool]:
    if not (object_file := llvm.ObjectFileRef.from_data(content)):
        raise RuntimeError("it is a damaged object file")
    with object_file:
        found = [x.data() for x in object_file.sections() if x.name() in _BITCODE_SECTIONS]
    return b"".join(found), False


def _parsed(content: bytes, context: Any, mends_debug: bool) -> Any:
    # To mend debug information LLVM verifies the module, and aborts if anything else is wrong.
    llvm.set_option("", f"-disable-auto-upgrade-debug-info={int(not mends_debug)}")
    if content.startswith((b"BC\xc0\xde", b"\xde\xc0\x17\x0b")):
        return llvm.parse_bitcode(content, context)
    return llvm.parse_assembly(content.decode(), context)


def _is_unoptimised(text: str) -> bool:
    """Tells whether IR uses the stack with no trace of an optimiser, or keeps a scalar there."""
    if _UNTOUCHABLE.search(text):
        return True
    if " = alloca " in text and not any(trace in text for trace in _LEFT_BY_OPTIMISERS):
        return True
    for body in text.split("\ndefine ")[1:]:
        if slots := set(_SLOT.findall(body)):
            accessed = Counter(_ACCESS.findall(body))
            named = Counter(_NAME.findall(_NO_USE.sub("", body)))
            if any(0 < accessed[of, name] == named[name] - 1 for name, of in slots):
                return True
    return False


def _run(passes: list[str], module: Any) -> None:
    # The inliner would drop a function that only this module can call, and with that its row.
    may_inline = module.functions if "always_inliner" in passes else ()
    linkages = [(each, each.linkage) for each in may_inline if not each.is_declaration]
    for function, _ in linkages:
        function.linkage = "external"
    # With no target machine, the result does not depend on this one.
    builder = llvm.create_pass_builder(None, llvm.create_pipeline_tuning_options(0))
    with llvm.create_new_module_pass_manager() as manager:
        for name in passes:
            getattr(manager, f"add_{name}_pass")()
        manager.run(module, builder)
    for function, linkage in linkages:
        function.linkage = linkage


def serve() -> None:
    actions: dict[str, Any] = {x.__name__: x for x in (checked, unchecked, embedded_bitcode)}
    while line := sys.stdin.buffer.readline():
        size, action, *settings = json.loads(line)
        try:
            is_read, (result, is_changed) = (
                True,
                actions[action](sys.stdin.buffer.read(size), *settings),
            )
        except (RuntimeError, UnicodeError) as error:
            is_read, result, is_changed = False, str(error), False
        reply = result.encode(errors="backslashreplace") if isinstance(result, str) else result
        sys.stdout.buffer.write(
            json.dumps([len(reply), is_read, is_changed]).encode() + b"\n" + reply
        )
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    serve()
