"""Compiles the strata that some outputs need to a list of SQL statements.

Tables and columns are numbered, never named after relations: no text of a rule becomes SQL.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ... import core
from ...check.checked_program import CheckedProgram
from ...rule_schema import Relation
from ..faults import Faults
from .sql_clauses import ClauseQuery, TableOf, numbered
from .sql_expressions import SQL_TYPES, Expressions


class Statement(NamedTuple):
    stratum: core.Stratum
    sql: str
    output: str | None = None  # the relation whose tuples the statement returns


class Plan:
    def __init__(self, program: CheckedProgram, outputs: Sequence[str]) -> None:
        self._program = program
        self.faults = Faults()
        self.statements: list[Statement] = []
        strata = program.strata_for(outputs)
        keys = [key for stratum in strata for key in stratum.relations]
        self._tables = {key: f"r{number}" for number, key in enumerate(keys)}
        # The caller creates these tables. Rules may add to an input, in a table of their own.
        self.inputs = {
            key: f"{table}_facts" if program.clauses[key] else table
            for key, table in self._tables.items()
            if key in program.inputs
        }
        last_reader = {
            other: index
            for index, stratum in enumerate(strata)
            for key in stratum.relations
            for other in program.dependencies[key]
            if other not in stratum.relations
        }
        for index, stratum in enumerate(strata):
            for key, query in self._queries(stratum):
                table = self._tables[key]
                if query and key in last_reader:
                    self.statements.append(Statement(stratum, f"CREATE TABLE {table} AS {query}"))
                if key in outputs:
                    sql = query if query and key not in last_reader else f"FROM {table}"
                    self.statements.append(Statement(stratum, sql, key))
            self.statements += [
                Statement(stratum, f"DROP TABLE {self._tables[key]}")
                for key, reader in last_reader.items()
                if reader == index and len(program.relations[key].columns) > 1
            ]

    def _queries(self, stratum: core.Stratum) -> Iterator[tuple[str, str | None]]:
        relations = [self._program.relations[key] for key in stratum.relations]
        first = relations[0]
        if first.key in self.inputs and not stratum.clauses:
            yield first.key, None
        elif not stratum.is_recursive:
            branches, is_set = self._base_branches(first, stratum.clauses)
            union = " UNION ALL ".join(branches)
            yield first.key, union if is_set else f"SELECT DISTINCT * FROM ({union})"
        else:
            layout = _Layout(relations)
            fixpoint = self._fixpoint(stratum, layout)
            if len(relations) == 1:
                yield first.key, fixpoint
                return
            shared = f"{self._tables[first.key]}_all"
            self.statements.append(Statement(stratum, f"CREATE TABLE {shared} AS {fixpoint}"))
            for key in stratum.relations:
                yield key, layout.extract(key, shared)

    def _compile(
        self, clause: core.Clause, table_of: TableOf, driver: core.Atom | None = None
    ) -> ClauseQuery:
        name = self._program.relations[clause.head.relation].name
        return ClauseQuery(clause, table_of, Expressions(clause, name, self.faults), driver)

    def _base_branches(
        self, relation: Relation, clauses: Sequence[core.Clause]
    ) -> tuple[list[str], bool]:
        branches = [f"FROM {self.inputs[relation.key]}"] if relation.key in self.inputs else []
        is_set = True
        rows: dict[str, None] = {}
        for clause in clauses:
            query = self._compile(clause, lambda atom: self._tables[atom.relation])
            if clause.body:
                branches.append(f"SELECT {numbered(query.values)} {query.source}")
                is_set &= query.is_set
            else:
                rows[f"({', '.join(query.values)})"] = None
        if rows:
            names = ", ".join(f"c{i}" for i in range(len(relation.columns) or 1))
            branches.append(f"SELECT * FROM (VALUES {', '.join(rows)}) facts({names})")
        return branches or [no_rows(relation)], is_set and len(branches) <= 1

    def _fixpoint(self, stratum: core.Stratum, layout: "_Layout") -> str:
        """Evaluates semi-naively: `fix` has the last round's rows, and `recurring.fix` has all."""
        seeds, steps = [], []
        for key in stratum.relations:
            base = []
            for clause in self._program.clauses[key]:
                recursive = [a for a in core.atoms_in(clause.body) if a.relation in layout.slots]
                if not recursive:
                    base.append(clause)
                for newest in recursive:

                    def table_of(atom: core.Atom, newest: core.Atom = newest) -> str:
                        if atom.relation not in layout.slots:
                            return self._tables[atom.relation]
                        rows = "fix" if atom is newest else "recurring.fix"
                        return f"({layout.extract(atom.relation, rows)})"

                    query = self._compile(clause, table_of, newest)
                    steps.append(f"SELECT {layout.embed(key, query.values)} {query.source}")
            branches, _ = self._base_branches(self._program.relations[key], base)
            columns = [f"c{i}" for i in range(len(layout.slots[key]))]
            seeds.append(
                f"SELECT {layout.embed(key, columns)} FROM ({' UNION ALL '.join(branches)})"
            )
        seed, step = " UNION ALL ".join(seeds), " UNION ALL ".join(steps)
        return f"WITH RECURSIVE fix AS (({seed}) UNION ({step})) FROM fix"


class _Layout:
    """Packs mutually recursive relations into one table: shared columns, then a tag."""

    def __init__(self, relations: Sequence[Relation]) -> None:
        self.types: list[str] = []
        self.slots: dict[str, list[int]] = {}
        for relation in relations:
            taken = self.slots[relation.key] = []
            for sql_type in column_types(relation):
                free = (i for i, t in enumerate(self.types) if t == sql_type and i not in taken)
                taken.append(next(free, len(self.types)))
                if taken[-1] == len(self.types):
                    self.types.append(sql_type)
        self.tags = {key: tag for tag, key in enumerate(self.slots)} if len(relations) > 1 else {}

    def embed(self, key: str, values: Sequence[str]) -> str:
        placed = dict(zip(self.slots[key], values, strict=True))
        row = numbered(placed.get(i, f"NULL::{sql_type}") for i, sql_type in enumerate(self.types))
        return f"{row}, {self.tags[key]} AS tag" if self.tags else row

    def extract(self, key: str, table: str) -> str:
        where = f" WHERE tag = {self.tags[key]}" if self.tags else ""
        return (
            f"SELECT {numbered(f'packed.c{i}' for i in self.slots[key])} FROM {table} packed{where}"
        )


def column_types(relation: Relation) -> list[str]:
    return [SQL_TYPES[column.primitive] for column in relation.columns] or ["BOOLEAN"]


def no_rows(relation: Relation) -> str:
    return f"SELECT {numbered(f'NULL::{t}' for t in column_types(relation))} WHERE false"
