"""The process in which LLVM runs. It is started as a script, and imports nothing of featlog's.

A request is a line of JSON and then the IR. A reply is such a line, and then the printed module
or LLVM's complaint.
"""

import json
import re
import sys
from collections import Counter
from typing import Any

import llvmlite.binding as llvm

_SLOT = re.compile(r"^  (%[^\s\"]+) = alloca (\w+), ", re.MULTILINE)
_ACCESS = re.compile(r"(?:= load|  store) (\w+)(?: \S+)?, ptr (?:addrspace\S+ )?(%[^\s,]+),")
_NAME = re.compile(r"%[-\w$.]+")
_NO_USE = re.compile(r"(?:#dbg_|@llvm\.lifetime\.).*")
_UNTOUCHABLE = re.compile(r"^(attributes #\d+ = \{.*?) noinline(.*?) optnone", re.MULTILINE)


def printed(content: bytes, is_bitcode: bool, passes: list[str], is_fresh: bool) -> str:
    """The passes run on IR that `is_fresh` from clang's front end, or that is found to be."""
    with llvm.create_context() as context:
        if is_bitcode:
            module = llvm.parse_bitcode(content, context)
        else:
            module = llvm.parse_assembly(content.decode(), context)
        with module:
            module.verify()
            if is_fresh:
                _run(passes, module)
            text = str(module)
    if is_fresh or not passes or not _is_unoptimised(text):
        return text
    return printed(_UNTOUCHABLE.sub(r"\1\2", text).encode(), False, passes, True)


def _is_unoptimised(text: str) -> bool:
    """Whether a scalar is on the stack although it is only ever loaded and stored."""
    if _UNTOUCHABLE.search(text):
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
    while line := sys.stdin.buffer.readline():
        size, *settings = json.loads(line)
        try:
            is_read, text = True, printed(sys.stdin.buffer.read(size), *settings)
        except (RuntimeError, UnicodeError) as error:
            is_read, text = False, str(error)
        reply = text.encode(errors="backslashreplace")
        sys.stdout.buffer.write(json.dumps([len(reply), is_read]).encode() + b"\n" + reply)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    serve()
