"""Turns the names and strings that LLVM writes into what people read."""

import ctypes
import re
from functools import cache

from ...project.compiler_options import word_set

_ESCAPE = re.compile(rb"\\(\\|[0-9A-F]{2})")
_C_ESCAPES = {
    **{code: f"\\x{code:02x}" for code in (*range(32), *range(127, 256))},
    **{ord(x): f"\\{letter}" for x, letter in zip("\b\f\n\r\t\v\\\"'", "bfnrtv\\\"'", strict=True)},
}
_OVERLOAD = re.compile(r"(\.(p\d+|[if]\d+|bf16|ppcf128|(nx)?v\d+\w+))+$")
_LIBRARY = word_set("""
    sqrt sin cos tan asin acos atan atan2 sinh cosh tanh pow exp exp2 exp10 log log2 log10 floor
    ceil trunc rint nearbyint round roundeven lround llround lrint llrint ldexp copysign
""")
_PRECISIONS = {".f32": "f", ".f64": "", ".f80": "l", ".f128": "l"}
_RUST_HASH = re.compile(r"::h[0-9a-f]{16}(\.llvm\.\d+)?$")
_RUST_ESCAPE = re.compile(r"\$(?:u([0-9a-f]{2})|([A-Z]{1,2}))\$")
_RUST_SIGNS = {
    "SP": "@", "BP": "*", "RF": "&", "LT": "<", "GT": ">", "LP": "(", "RP": ")", "C": ",",
}  # fmt: skip
_KERNEL_BODY = "__clang_ocl_kern_imp_"


def unescaped(text: bytes) -> bytes:
    return _ESCAPE.sub(lambda x: x[1] if x[1] == b"\\" else bytes([int(x[1], 16)]), text)


def plain_name(guarded: str) -> str:
    if guarded[1] != '"':
        return guarded[1:]
    name = unescaped(bytes.fromhex(guarded[2:-1])).decode(errors="backslashreplace")
    return name.removeprefix("\x01")


def string_text(guarded: str) -> str:
    """Gives the text of a `c"..."`, with C's escapes and without the closing zero."""
    content = unescaped(bytes.fromhex(guarded[2:-1])).removesuffix(b"\0")
    return content.decode("latin-1").translate(_C_ESCAPES)


@cache
def intrinsic_name(callee: str) -> str:
    """Removes the prefix and the types from an intrinsic: `@llvm.smax.i32` gives `smax`."""
    return _OVERLOAD.sub("", callee.removeprefix("@llvm."))


def library_name(callee: str) -> str | None:
    """Gives the function of C's library that an intrinsic stands for."""
    name = intrinsic_name(callee)
    if name in ("memcpy", "memmove", "memset"):
        return name
    precision = _PRECISIONS.get(callee.removeprefix(f"@llvm.{name}").removesuffix(".i32"))
    return name + precision if name in _LIBRARY and precision is not None else None


def source_name(linkage_name: str) -> str:
    """Names a function that clang has compiled. A kernel's separate body gets the kernel's name."""
    return demangled(linkage_name.removeprefix(_KERNEL_BODY))


def demangled(linkage_name: str) -> str:
    """Gives a symbol's name as `nm -C` prints it."""
    if not linkage_name.startswith(("_Z", "_R", "?")):
        return linkage_name
    symbol = re.sub(r"\.llvm\.\d+$", "", linkage_name)
    if not symbol.startswith("_Z"):
        from pycxxfilt import demangle  # libstdc++ knows neither Rust's scheme nor Microsoft's.

        try:
            return demangle(symbol) or linkage_name
        except ValueError:
            return linkage_name
    runtime = _cxx_runtime()
    address = runtime["__cxa_demangle"](symbol.encode(), None, None, None)
    if not address:
        whole, _, part = symbol.partition(".")
        is_known = part and (name := demangled(whole)) != whole
        return f"{name} [clone .{part}]" if is_known else linkage_name
    name = ctypes.string_at(address).decode(errors="backslashreplace")
    runtime["free"](address)
    return _rust_name(name) if _RUST_HASH.search(name) else name


def _rust_name(name: str) -> str:
    path = re.sub(r"(^|::)_\$", r"\1$", _RUST_HASH.sub("", name)).replace("..", "::")
    return _RUST_ESCAPE.sub(
        lambda x: chr(int(x[1], 16)) if x[1] else _RUST_SIGNS.get(x[2], x[0]), path
    )


@cache
def _cxx_runtime() -> dict[str, "ctypes._NamedFuncPointer"]:
    library = ctypes.CDLL("libstdc++.so.6")  # DuckDB and Arrow need it too.
    demangle, free = library["__cxa_demangle"], library["free"]
    demangle.restype, free.argtypes = ctypes.c_void_p, [ctypes.c_void_p]
    return {"__cxa_demangle": demangle, "free": free}
