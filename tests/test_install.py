"""featlog runs once it is installed from a clone, from a wheel and from a git URL."""

import re
import shutil
import subprocess
import sys
import tomllib
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

ROOT = Path(__file__).parent.parent


def run(*command, cwd):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def snapshot(folder):
    """A repository with the files of the work tree, committed or not."""
    for name in run("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for command in (["init", "-q"], ["add", "-A"], [*identity, "commit", "-qm", "Snapshot"]):
        run("git", *command, cwd=folder)


def link_dependencies(packages):
    """Lends a new environment what pyproject.toml requires and no more, to save installing it."""
    wanted = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    seen = set()
    for requirement in map(Requirement, wanted):
        if requirement.name in seen or (requirement.marker and not requirement.marker.evaluate()):
            continue
        seen.add(requirement.name)
        found = metadata.distribution(requirement.name)
        wanted += found.requires or []
        for name in {file.parts[0] for file in found.files} - {"..", "__pycache__"}:
            if not (packages / name).exists():
                (packages / name).symlink_to(found.locate_file(name))


def clone_and_environment(tmp_path):
    """Gives a clone, and a new environment's programs, packages and pip."""
    repository, programs = tmp_path / "repository", tmp_path / "venv" / "bin"
    snapshot(repository)
    run(sys.executable, "-m", "venv", "--without-pip", "venv", cwd=tmp_path)
    [packages] = tmp_path.glob("venv/lib/*/site-packages")
    link_dependencies(packages)
    pip = (sys.executable, "-m", "pip", "--quiet", "--python", programs / "python")
    return repository, programs, packages, pip


def test_the_readme_runs_from_the_root_of_a_clone(tmp_path):
    repository, programs, packages, pip = clone_and_environment(tmp_path)
    run(*pip, "install", "--no-compile", ".", cwd=repository)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    assert examples
    for example in examples:
        # With -c the current folder comes first on sys.path, as at a prompt or in a notebook.
        script = f"{example}print(featlog.__file__)"
        printed = run(programs / "python", "-c", script, cwd=repository)
        assert printed.splitlines()[-1] == str(packages / "featlog" / "__init__.py")


def test_wheel_and_git_url(tmp_path):
    repository, programs, packages, pip = clone_and_environment(tmp_path)
    run(*pip, "wheel", "--no-deps", "--wheel-dir", "dist", repository, cwd=tmp_path)
    (tmp_path / "a.c").write_text("int one(void) { return 1; }\n")
    (tmp_path / "b.c").write_text("int two(void) { return 2; }\n")
    # No `if __name__` guard: workers must not run the script again.
    (tmp_path / "script.py").write_text(
        "import featlog\n"
        "table = featlog.extract(['a.c', 'b.c'], sets='ctuning', jobs=2)\n"
        "print(table.to_pandas()['ft1'].tolist(), featlog.__file__)\n"
    )

    for source in (*tmp_path.glob("dist/*.whl"), f"git+{repository.as_uri()}"):
        run(*pip, "install", "--no-compile", source, cwd=tmp_path)
        table = run(programs / "featlog", "extract", "a.c", "--level", "file", cwd=tmp_path)
        assert table.splitlines()[1].startswith("a.c,3,")  # ENTRY, EXIT and one block
        assert run(programs / "python", "script.py", cwd=tmp_path).startswith(
            f"[3, 3] {tmp_path / 'venv'}"
        )
        assert not any((packages / name).exists() for name in ("rules", "datalog", "extractor"))
        data = {p.name for p in (packages / "featlog").rglob("*") if p.is_file()}
        folders = [ROOT / folder for folder in ("app", "datalog", "extractor", "rules")]
        shipped = {p.name for folder in folders for p in folder.rglob("*.*") if p.suffix != ".pyc"}
        assert shipped <= data
        run(*pip, "uninstall", "--yes", "featlog", cwd=tmp_path)
