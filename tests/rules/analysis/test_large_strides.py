"""A stride is a constant however large it is, until it could wrap round."""

import pytest

import featlog

EACH = "for (long i = 0; i < n; i++)"
STRIDES = {
    "product": (f"{EACH} p[i * 2000000000L] = 0;", 2_000_000_000),
    "backward": (f"{EACH} p[i * -3000000000L] = 0;", 3_000_000_000),
    "shift": (f"{EACH} p[i << 33] = 0;", 2**33),
    "step": ("for (unsigned long i = 0; i < n; i += 3000000000u) p[i] = 0;", 3_000_000_000),
    "cut": (f"{EACH} {{ long k = i * 4294967297L; p[(int) k] = 0; }}", 0),
    "beyond": ("for (long i = 0; i < n; i += 1L << 40) p[i << 40] = 0;", 0),
}


@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_large_strides(write, cc):
    code = "\n".join(f"void {f}(char *p, long n) {{ {body} }}" for f, (body, _) in STRIDES.items())
    options = {"sets": "natural_loops", "level": "natural_loop", "stage": "source", "cc": cc}
    rows = featlog.extract(write("a.c", code), **options).to_pandas().set_index("function")
    assert rows.largest_stride.to_dict() == {f: n for f, (_, n) in STRIDES.items()}
