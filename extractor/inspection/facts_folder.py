"""Writes the facts of some code for other tools: Soufflé, or a Prolog system."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from featlog.datalog import (
    QUOTED,
    Respelling,
    called_functors,
    mathematics,
    program_of,
    souffle_warnings,
    sources_of,
    write_file,
    write_prolog_facts,
    write_souffle_facts,
)
from featlog.rules import RULES_DIR

from ..errors import FeatlogError, suggest
from ..features.feature_catalog import Catalog
from ..features.fingerprint import as_record
from ..features.rule_migration import with_current_names
from ..features.rule_sources import included_set
from ..features.table_assembly import fingerprint_of
from ..frontends import is_at_hand
from ..running.sources import Sources

FORMAT_VERSION = 1
FORMATS = ("souffle", "prolog")
MAIN_RULES = "main.dl"
PROLOG_FACTS = "facts.pl"

_RUNNING = f"souffle -F . -D . {MAIN_RULES}"
_LINKING = f"cc -shared -o libfunctors.so -Wl,--no-as-needed -lm && {_RUNNING} -L . -l functors"
_RECORD = "featlog.json"
_INCLUDE = re.compile(r'^[ \t]*(?:[.#]include[ \t]+"([^"\n]*)"|\.once\b)', re.MULTILINE)


def check_folder(folder: Path, form: str) -> None:
    if form not in FORMATS:
        raise FeatlogError(f"unknown format `{form}`; {suggest(form, FORMATS)}")
    if folder.exists() and not folder.is_dir():
        raise FeatlogError(f"can't write facts to {folder}: it is not a folder")
    if not (folder / _RECORD).exists():
        names = [PROLOG_FACTS] if form == "prolog" else [MAIN_RULES, *map(str, _library_files())]
        for path in (folder / name for name in names):
            if path.exists():
                raise FeatlogError(f"{path} would be overwritten; choose another folder")


def export_facts(sources: Sources, catalog: Catalog, folder: Path, form: str) -> None:
    """Writes every fact of the schema, and for Soufflé the rules of the catalog too."""
    rules = catalog.rules
    at_hand = (
        key
        for key, found in rules.relations.items()
        if found.is_input and is_at_hand(found, type(sources.compiler))
    )
    keys = [*(feature.relation.key for feature in catalog.features), *at_hand]
    facts = sources.keyed(rules, sources.linked(rules, keys).facts, keys)
    made_with = as_record(fingerprint_of(sources, rules, []))
    del made_with["rules"]
    record = {"format_version": FORMAT_VERSION, **made_with}
    write_file(folder / _RECORD, json.dumps(record, indent=2).encode() + b"\n")
    if form == "prolog":
        write_prolog_facts(rules, facts, folder / PROLOG_FACTS)
        return
    shipped = [key for key, found in rules.relations.items() if found.in_library]
    quoted = write_souffle_facts(rules, facts, folder, may_quote=shipped)
    sources.warn(souffle_warnings(rules))
    for name in _library_files():
        text = (RULES_DIR / name).read_text("utf-8")
        for key in quoted:
            text = text.replace(f".input {key}\n", f".input {key}{QUOTED}\n")
        write_file(folder / name, text.encode())
    if functors := _shipped_functors(catalog):
        called = ", ".join(f"@{name}" for name in functors)
        sources.note(f"Soufflé gets {called} from the C library. Run in {folder}: {_LINKING}")
    write_file(folder / MAIN_RULES, "\n".join(_main_rules(catalog, functors)).encode() + b"\n")


def _library_files() -> list[Path]:
    return [path.relative_to(RULES_DIR) for path in sorted(RULES_DIR.rglob("*.dl"))]


def _shipped_functors(catalog: Catalog) -> list[str]:
    own = [key for key, each in catalog.rules.relations.items() if not each.in_library]
    called = called_functors(program_of(catalog.rules), own)
    return [x.removeprefix(mathematics.PREFIX) for x in called if x.startswith(mathematics.PREFIX)]


def _main_rules(catalog: Catalog, functors: Sequence[str]) -> Iterator[str]:
    yield f"// Run in this folder: {_LINKING if functors else _RUNNING}"
    yield '.include "featlog.dl"'
    if functors:  # With 32 bits, Soufflé would pass a `float` where the C library takes a `double`.
        yield from ("#if RAM_DOMAIN_SIZE != 64", "#error These functors need 64 bits.", "#endif")
    yield from map(mathematics.declaration, functors)
    inliner = _Inliner(catalog)
    yield from (inliner.inlined(each.path, each.include_dirs) for each in catalog.paths)
    yield from (f".output {feature.relation.name}" for feature in catalog.features)


class _Inliner:
    def __init__(self, catalog: Catalog) -> None:
        self._sources, self._respelling = sources_of(catalog.rules), Respelling(catalog.rules)
        self._seen: set[Path] = set()

    def inlined(self, path: Path, folders: Sequence[Path]) -> str:
        """Gives a user's file with its own includes filled in, so that the folder stands alone."""
        path = path.resolve()
        if path.is_relative_to(RULES_DIR.resolve()):
            return f'.include "{path.relative_to(RULES_DIR.resolve()).as_posix()}"'
        if path in self._seen or path not in self._sources:
            return ""
        self._seen.add(path)

        def expand(found: re.Match[str]) -> str:
            if found[1] is None:
                return ""
            places = ((folder / found[1]).resolve() for folder in (path.parent, *folders))
            own = next((x for x in places if x in self._sources and x != path), None)
            if not (own or (RULES_DIR / found[1]).exists()):
                own = included_set(found[1])
            return self.inlined(own, folders) if own else found[0]

        return _INCLUDE.sub(expand, with_current_names(self._respelling.text(self._sources[path])))
