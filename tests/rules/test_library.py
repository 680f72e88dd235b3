"""How the shipped rule files depend on each other, and on a compiler."""

import re

import pytest

import featlog
from featlog.datalog import core, load_rules
from featlog.datalog.ruleset import program_of
from featlog.extractor.features.feature_catalog import load_everything, load_library
from featlog.rules import RULES_DIR

FILES = sorted(path.relative_to(RULES_DIR).as_posix() for path in RULES_DIR.rglob("*.dl"))
FORMER_PATHS = {
    "schema/blocks.dl": "block_count", "schema/calls.dl": "call_flag",
    "schema/functions.dl": "function_file", "schema/instructions.dl": "opcode",
    "schema/memory.dl": "points_to", "schema/operands.dl": "ssa_name",
    "schema/phis.dl": "virtual_phi", "schema/programs.dl": "file", "schema/types.dl": "float_type",
    "schema/source_declarations.dl": "declares", "schema/source_loops.dl": "loop_lines",
    "schema/source_tree.dl": "node_kind", "schema/variables.dl": "parameter",
    "analysis/operations.dl": "move", "analysis/recurrences.dl": "counting_exit",
}  # fmt: skip
# Files that `featlog select` wrote in the first release read these, with this many columns.
FORMER_HELPERS = """
    aliasing.base/2 aliasing.callee_effect/2 aliasing.occupies/3 aliasing.open/2 aliasing.seeks/3
    availability.kills/2 availability.repeat/3 invariance.inside/2 invariance.varies/1
    liveness.home/2 liveness.read/2 ranges.begins/3 recurrences.carried/2 recurrences.discrete/1
    recurrences.next_value/3 recurrences.scattered/2 recurrences.stepped/3 structures.arm/2
    source_iterators.additive/4 source_iterators.conjunct/2 source_iterators.reads/2
    source_iterators.sets/2 source_iterators.writes/3 tail_position.last_call/2
"""


@pytest.mark.parametrize("file", FILES)
def test_each_file_can_be_included_alone(write, file):
    rules = load_rules([write("my.dl", f'.include "{file}"')], library=RULES_DIR)
    assert not rules.warnings
    assert file not in FORMER_PATHS or FORMER_PATHS[file] in rules.relations


def test_the_former_paths_are_all_there():
    assert FORMER_PATHS.keys() <= set(FILES)


def test_the_former_helpers_still_hold_tuples(write):
    arities = dict(word.split("/") for word in FORMER_HELPERS.split())
    code = """\
        void g(void);
        void f(int *a, int *b, int n) {
            for (int i = 0; i < n; i++) { if (a[b[i]]) a[0] = i * n; else g(); b[1] = i * n; }
        }
        """
    tables = featlog.relations(write("a.c", code), list(arities), stage="source")
    assert {name: str(t.num_columns) for name, t in tables.items() if len(t)} == arities


def test_no_file_reads_a_helper_of_another():
    program = program_of(load_everything([RULES_DIR / "graph_views.dl"]).rules)
    generic = (RULES_DIR / "analysis" / "graphs.dl").resolve()  # Its components are instantiated.
    foreign = {
        (atom.at.path.name, atom.relation)
        for key in program.relations
        for clause in program.clauses[key]
        for atom in core.atoms_in(clause.body)
        if "." in atom.relation
        and len(
            {atom.at.path.resolve(), program.relations[atom.relation].location.path.resolve()}
            - {generic}
        )
        > 1
    }
    assert foreign == set()


@pytest.mark.parametrize(
    "file", [f for f in FILES if f.startswith(("analysis", "features", "lev"))]
)
def test_no_analysis_or_feature_names_a_tree_code(file):
    pattern = r'"\w+_(?:expr|cst|decl|ref)"|"ssa_name"|"memory_state"'
    assert re.findall(pattern, (RULES_DIR / file).read_text()) == []


def test_every_public_relation_is_described():
    relations = load_library().relations.values()
    assert [each.name for each in relations if "." not in each.name and not each.doc] == []
