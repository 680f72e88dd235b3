"""The tools learn of the types of entity from the rules alone."""

import shutil

from featlog.datalog import load_rules
from featlog.datalog.arrow_tables import table_of
from featlog.datalog.ruleset import program_of
from featlog.extractor.facts.entity_parts import parts_by_type
from featlog.extractor.features.feature_catalog import load_library
from featlog.extractor.inspection.entity_labels import Labels, label_facts
from featlog.patterns.owning_functions import Home, homes_of
from featlog.rules import RULES_DIR

SCHEMA = """
@[entity]
.type Remark <: number
.decl remark(r: Remark, f: Function, text: symbol)
.input remark
"""
INSTANCE = """
    .comp OfRemark : Owned<Remark>, Labelled<Remark> {
        home(x, f) :- remark(x, f, _).
        label(r, cat("// ", text)) :- remark(r, _, text).
    }
    .init of_Remark = OfRemark
"""


def test_a_new_type_needs_only_rules(tmp_path):
    library = shutil.copytree(RULES_DIR, tmp_path / "rules")
    path, start = library / "entities.dl", ".comp Places {"
    path.write_text(path.read_text().replace(start, SCHEMA + start + INSTANCE))
    rules = load_rules([library / "featlog.dl"], library=library, lazily=True)
    remark = rules.relations["remark"]
    columns = remark.columns[:1]
    assert homes_of(rules, columns[0]) == [Home("Remark", "remark({x}, f, _)", is_certain=True)]
    assert label_facts(rules, columns) == {"remark"}
    labels = Labels(rules, {"remark": table_of(remark, [(5, 1, "slow")])}, columns)
    assert (labels.label(5), labels.label(6)) == ("// slow", "#6")


def test_each_home_can_be_copied_into_a_written_file():
    rules = load_library()
    for relation in parts_by_type(rules, "home").values():
        (clause,) = program_of(rules).clauses[relation.key]
        assert clause.rule.text.startswith("home(x, f) :- ")
        assert not any("." in key for key in program_of(rules).dependencies[relation.key])
