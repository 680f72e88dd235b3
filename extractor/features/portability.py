"""Finds where a user's rules name what only GCC has, and so would match nothing in LLVM's IR."""

import re
from collections.abc import Iterable, Iterator

from featlog.datalog import RuleSet, core, program_of

from ..toolchain.compiler import Compiler


def absent_words_in(rules: RuleSet, keys: Iterable[str], compiler: Compiler) -> Iterator[str]:
    if not compiler.absent_words:
        return
    program = program_of(rules)
    own = (key for key in program.needed_by(keys) if not program.relations[key].in_library)
    for atom in (
        x for key in own for each in program.clauses[key] for x in core.atoms_in(each.body)
    ):
        relation = program.relations[atom.relation]
        if relation.in_library and relation.name in compiler.absent_words:
            pattern, advice = compiler.absent_words[relation.name]
            word = atom.arguments[-1]
            if isinstance(word, core.Constant) and re.fullmatch(pattern, str(word.value)):
                message = f'only GCC has the {relation.name} "{word.value}", so this never holds'
                yield word.at.describe("warning", message, advice)
