"""A folder imports only the public faces of the folders below it, and no module is in a circle."""

import ast
import importlib.util
from collections import Counter
from pathlib import Path

import networkx as nx
import pytest

ROOT = Path(__file__).parent.parent
EXTRACTOR = {"extractor", "extractor.project", "extractor.toolchain"}
# The faces that each folder may import. A face is the `__init__.pyi` of a package.
ALLOWED = {
    "app": {"search", "transforms", "patterns", *EXTRACTOR, "datalog", "learner", "rules"},
    "search": {"transforms", "patterns", *EXTRACTOR, "datalog", "learner", "rules"},
    "transforms": {*EXTRACTOR, "extractor.frontends.c_source"},
    "patterns": {"extractor", "extractor.project", "datalog", "learner", "rules"},
    "extractor": {"datalog", "rules"},
    "datalog": set(),
    "learner": set(),
}
PARTS_OF_EXTRACTOR = [
    "__init__", "history", "extractor", "graphs", "inspection", "features", "running", "snippets",
    "frontends", "facts", "toolchain", "project", "output_files", "options", "omissions", "errors",
    "reachability",
]  # fmt: skip
FRONT_ENDS = {path.parent.name for path in ROOT.glob("extractor/frontends/*/__init__.py")}
FILES = [path for folder in ALLOWED for path in sorted((ROOT / folder).rglob("*.py"))]


def module_of(path):
    parts = path.relative_to(ROOT).with_suffix("").parts
    return ".".join(("featlog", *(parts[1:] if parts[0] == "app" else parts)))


MODULES = {module_of(path).removesuffix(".__init__"): path for path in FILES}


def imports(path):
    """Each module of featlog that a file imports from, with the name that it takes."""
    package = module_of(path).rpartition(".")[0]
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from ((x.name, "") for x in node.names if x.name.startswith("featlog"))
        elif isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from ((base, x.name) for x in node.names if base.startswith("featlog"))


def below(package, path):
    """The first name after `package` in each import from it."""
    names = (f"{module}.{name}" for module, name in imports(path))
    prefix = f"{package}."
    return {x.removeprefix(prefix).split(".")[0] for x in names if x.startswith(prefix)}


def offered(face):
    stub = ROOT.joinpath(*face.split("."), "__init__.pyi")
    return {alias.name for node in ast.parse(stub.read_text()).body for alias in node.names}


@pytest.mark.parametrize("folder", ALLOWED)
def test_a_folder_imports_only_what_the_faces_below_it_offer(folder):
    offers = {face: offered(face) for face in ALLOWED[folder] - {"rules"}}
    offers |= {"rules": {"RULES_DIR"}} if "rules" in ALLOWED[folder] else {}
    strays = []
    for path in (ROOT / folder).rglob("*.py"):
        for module, name in imports(path):
            face = module.removeprefix("featlog.")
            top = name if module == "featlog" else face.split(".")[0]
            is_own = top == folder or (folder == "app" and top not in (*ALLOWED, "rules"))
            if not (
                is_own or name in offers.get(face, ()) or (module == "featlog" and top in offers)
            ):
                strays.append((path.name, module, name))
    assert strays == []


def test_imports_point_down_inside_the_extractor():
    for path in ROOT.glob("extractor/**/*.py"):
        part, *inside = path.relative_to(ROOT / "extractor").with_suffix("").parts
        lower = PARTS_OF_EXTRACTOR[PARTS_OF_EXTRACTOR.index(part) :]
        assert below("featlog.extractor", path) <= set(lower), path
        if (part, inside) != ("frontends", ["__init__"]):  # That file registers them.
            assert below("featlog.extractor.frontends", path) & FRONT_ENDS <= set(inside[:1]), path


def test_no_modules_import_each_other_in_a_circle():
    graph = nx.DiGraph()
    for importer, path in MODULES.items():
        for module, name in imports(path):
            graph.add_edge(
                importer, f"{module}.{name}" if f"{module}.{name}" in MODULES else module
            )
    assert [part for part in nx.strongly_connected_components(graph) if len(part) > 1] == []


def test_no_two_modules_have_one_name():
    counts = Counter(path.stem for path in FILES if not path.stem.startswith("__"))
    assert [name for name, count in counts.items() if count > 1] == []


def test_the_check_sees_absolute_and_relative_imports():
    linking = ROOT / "extractor" / "facts" / "linking.py"
    assert below("featlog", linking) == {"datalog", "extractor"}
    assert below("featlog.extractor", linking) == {"facts"}
