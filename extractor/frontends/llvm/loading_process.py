"""Runs LLVM in a process of its own. This is a script, and imports nothing of featlog's.

A request is a line of JSON and then a file's content. A reply is such a line, and then the result
or LLVM's complaint.
"""

import json
import sys
from typing import Any

import llvmlite.binding as llvm

_BITCODE_SECTIONS = (b".llvmbc", b".llvm.lto", b"__bitcode")


def checked(content: bytes, passes: list[str] | None, mends_debug: bool) -> str:
    with llvm.create_context() as context, _parsed(content, context, mends_debug) as module:
        module.verify()
        if passes is not None:
            _run(passes, module)
        return str(module)


def unchecked(content: bytes) -> str:
    with llvm.create_context() as context, _parsed(content, context, False) as module:
        return str(module)


def embedded_bitcode(content: bytes) -> bytes:
    if not (object_file := llvm.ObjectFileRef.from_data(content)):
        raise RuntimeError("it is a damaged object file")
    with object_file:
        found = [x.data() for x in object_file.sections() if x.name() in _BITCODE_SECTIONS]
    return b"".join(found)


def _parsed(content: bytes, context: Any, mends_debug: bool) -> Any:
    # To mend debug information LLVM verifies the module, and aborts if anything else is wrong.
    llvm.set_option("", f"-disable-auto-upgrade-debug-info={int(not mends_debug)}")
    if content.startswith((b"BC\xc0\xde", b"\xde\xc0\x17\x0b")):
        return llvm.parse_bitcode(content, context)
    return llvm.parse_assembly(content.decode(), context)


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
            is_read, result = True, actions[action](sys.stdin.buffer.read(size), *settings)
        except (RuntimeError, UnicodeError) as error:
            is_read, result = False, str(error)
        reply = result.encode(errors="backslashreplace") if isinstance(result, str) else result
        sys.stdout.buffer.write(json.dumps([len(reply), is_read]).encode() + b"\n" + reply)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    serve()
