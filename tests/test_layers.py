"""A folder imports only from the rows below its own."""

import ast
import importlib.util
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
LAYERS = ["featlog", "search", "patterns", "extractor", "datalog", "learner", "rules"]
FOLDERS = [layer for layer in LAYERS if (ROOT / layer).is_dir()]
EXTRACTOR = [
    "__init__", "extractor", "graphs", "inspection", "features", "running",
    "snippets", "frontends", "facts", "toolchain", "project", "output", "options", "omissions",
    "errors",
]  # fmt: skip
FRONT_ENDS = {path.parent.name for path in ROOT.glob("extractor/frontends/*/__init__.py")}
# What reads code for rules. Outside the package, that is reached through `Extractor` alone.
MACHINERY = (
    "running.sources",
    "running.runner",
    "facts.linking",
    "features.assembly",
    "features.values",
    "graphs.reading",
    "inspection.query",
    "inspection.explanation",
)


def imports(path):
    """The full name of all that a file imports."""
    parts = path.relative_to(ROOT).parts[:-1]
    package = ".".join(parts if parts[0] == "featlog" else ("featlog", *parts))
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{base}.{alias.name}" for alias in node.names)


def below(package, path):
    """The first name after `package` in each import from it."""
    prefix = f"{package}."
    return {x.removeprefix(prefix).split(".")[0] for x in imports(path) if x.startswith(prefix)}


def imported_layers(path):
    return {name if name in LAYERS else "featlog" for name in below("featlog", path)}


@pytest.mark.parametrize("folder", FOLDERS)
def test_imports_point_down(folder):
    allowed = set(LAYERS[LAYERS.index(folder) :])
    upward = {
        (str(path.relative_to(ROOT)), layer)
        for path in (ROOT / folder).rglob("*.py")
        for layer in imported_layers(path)
        if layer not in allowed
    }
    assert upward == set()


@pytest.mark.parametrize("path", sorted(ROOT.glob("extractor/**/*.py")), ids=lambda path: path.name)
def test_imports_point_down_inside_the_extractor(path):
    part, *inside = path.relative_to(ROOT / "extractor").with_suffix("").parts
    assert below("featlog.extractor", path) <= set(EXTRACTOR[EXTRACTOR.index(part) :])
    if (part, inside) != ("frontends", ["__init__"]):  # That file registers them.
        assert below("featlog.extractor.frontends", path) & FRONT_ENDS <= set(inside[:1])


def test_there_is_one_way_in():
    hidden = tuple(f"featlog.extractor.{name}" for name in MACHINERY)
    files = [path for folder in LAYERS[:3] for path in (ROOT / folder).rglob("*.py")]
    assert [(path, x) for path in files for x in imports(path) if x.startswith(hidden)] == []


def test_the_check_sees_absolute_and_relative_imports():
    linking = ROOT / "extractor" / "facts" / "linking.py"
    assert imported_layers(linking) == {"datalog", "extractor"}
    assert below("featlog.extractor", linking) == {"facts"}
