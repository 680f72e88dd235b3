"""How the shipped rule files depend on each other, and on a compiler."""

import re

import pytest

from featlog.datalog import core, load_rules
from featlog.datalog.ruleset import program_of
from featlog.extractor.features.feature_catalog import load_everything, load_library
from featlog.rules import RULES_DIR

FILES = sorted(path.relative_to(RULES_DIR).as_posix() for path in RULES_DIR.rglob("*.dl"))


# A set includes the whole library, and its own tests load it alone.
@pytest.mark.parametrize("file", [file for file in FILES if not file.startswith("features/")])
def test_each_file_can_be_included_alone(write, file):
    rules = load_rules([write("my.dl", f'.include "{file}"')], library=RULES_DIR)
    assert not rules.warnings


def test_no_file_reads_a_helper_of_another():
    program = program_of(load_everything([RULES_DIR / "graph_views.dl"]).rules)
    generic = (RULES_DIR / "analysis" / "graphs.dl").resolve()  # Its components are instantiated.

    def analysis_of(path):
        """The files of each of these folders are the stages of one analysis."""
        return path.parent if path.parent.name in ("parallel", "whole_program") else path

    foreign = {
        (atom.at.path.name, atom.relation)
        for key in program.relations
        for clause in program.clauses[key]
        for atom in core.atoms_in(clause.body)
        if "." in atom.relation
        and len(
            {
                analysis_of(atom.at.path.resolve()),
                analysis_of(program.relations[atom.relation].location.path.resolve()),
            }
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


@pytest.mark.parametrize("file", ["dialects/common.dl", "dialects/signs.dl", "dialects/gimple.dl"])
def test_only_llvms_dialect_reads_llvms_facts(file):
    assert re.findall(r"llvm_\w+", (RULES_DIR / file).read_text()) == []
