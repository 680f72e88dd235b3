"""Records which features a model has, and finds their rules wherever the model is."""

import hashlib
import os
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from featlog.datalog import RuleFile, decode, files_behind
from featlog.extractor import Catalog, FeatlogError, Revisions, load_catalog
from featlog.extractor.toolchain import Gcc
from featlog.rules import RULES_DIR

from .stored_paths import find_moved, named_path, stored_name


@dataclass(frozen=True)
class Recipe:
    sets: tuple[str, ...]
    rule_files: dict[str, str] = field(compare=False)
    columns: tuple[str, ...]
    origins: tuple[str, ...]
    digest: str
    """The digest covers the rules behind the columns."""
    revisions: Revisions = field(default=(), compare=False)
    rule_texts: dict[str, str] = field(default_factory=dict, compare=False)
    compiler: str = Gcc.name
    include_dirs: Sequence[str] = field(default=(), compare=False)

    def catalog(self, more_sets: Sequence[str] = ()) -> Catalog:
        sets = [*self.sets, *more_sets]
        for path, digest in self.rule_files.items():
            if (os.path.exists(path) or not self.rule_texts) and file_digest(Path(path)) != digest:
                raise FeatlogError(f"{path} has changed since the model was trained; train again")
        if all(map(os.path.exists, self.rule_texts)):
            return self._catalog(sets, "")
        with tempfile.TemporaryDirectory(prefix="featlog-") as root:
            for path, text in self.rule_texts.items():
                (copy := Path(root + path)).parent.mkdir(parents=True, exist_ok=True)
                copy.write_text(text, encoding="utf-8")
            return self._catalog(sets, root)

    def _catalog(self, sets: Sequence[str], root: str) -> Catalog:
        folders = tuple(Path(root + folder) for folder in self.include_dirs)
        files = [RuleFile(Path(root + path), None, folders) for path in self.rule_files]
        return load_catalog(sets, files, keeping=self.columns)

    def as_stored_in(self, model: Path) -> "Recipe":
        files = {stored_name(path, model): each for path, each in self.rule_files.items()}
        texts = {stored_name(path, model): each for path, each in self.rule_texts.items()}
        folders = [stored_name(folder, model) for folder in self.include_dirs]
        return replace(self, rule_files=files, rule_texts=texts, include_dirs=folders)

    def as_read_from(self, model: Path) -> "Recipe":
        """Makes the paths absolute. Version 1 has no copies, so files that moved are looked for."""

        def located(name: str, digest: str) -> str:
            path = named_path(name, model)
            if self.rule_texts or path.exists():
                return str(path)
            found = find_moved(name, model, lambda p: p.is_file() and file_digest(p) == digest)
            return str(found or path)

        files = {located(name, digest): digest for name, digest in self.rule_files.items()}
        texts = {str(named_path(name, model)): text for name, text in self.rule_texts.items()}
        folders = [str(named_path(name, model)) for name in self.include_dirs]
        return replace(self, rule_files=files, rule_texts=texts, include_dirs=folders)


def own_texts(catalog: Catalog) -> dict[str, str]:
    library = RULES_DIR.resolve()
    own = [
        path for path in files_behind(catalog.rules) if not path.resolve().is_relative_to(library)
    ]
    return {os.path.abspath(path): decode(path.read_bytes()) for path in own}


def file_digest(path: Path) -> str:
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest()[:16]
    except OSError as error:
        raise FeatlogError(
            f"can't read the model's rules {path}: {error.strerror}; put the file beside the model"
        ) from None
