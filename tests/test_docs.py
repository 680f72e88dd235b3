"""The docs' examples run, their links lead somewhere, and the references match the rules."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from featlog.cli import option_reference
from featlog.extractor.features.reference_pages import pages

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"
GUIDES = [ROOT / "CONTRIBUTING.md", ROOT / "benchmarks" / "README.md"]
PAGES = [ROOT / "README.md", *GUIDES, *sorted(DOCS.glob("*.md"))]
RUNNABLE = (
    "tutorial",
    "rule-tools",
    "extracting",
    "projects",
    "pipelines",
    "graphs",
    "languages",
    "llvm",
    "snippets",
    "vectors",
    "decisions",
    "machine",
    "profiles",
    "inlining",
    "effects",
    "flow",
    "cost",
    "metrics",
    "history",
    "parallelism",
    "firmware",
)
BLOCK = re.compile(r"(?:Save this as `(\S+)`:\n\n)?```(\w*)\n(.*?)```", re.DOTALL)


def run(command):
    """What a shell command prints, with this environment's programs first on the PATH."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        f"({command}) 2>&1", shell=True, env=os.environ | {"PATH": path}, capture_output=True
    )
    return done.stdout.decode()


def as_pattern(shown):
    """A line of three dots stands for any lines."""
    return "".join("(?:.*\n)*" if x == "...\n" else re.escape(x) for x in shown.splitlines(True))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("page", ["README.md", *(f"docs/{name}.md" for name in RUNNABLE)])
def test_examples_run(page, write):
    shutil.copytree(ROOT / "examples", "examples")
    checked, names = 0, {}
    for name, language, text in BLOCK.findall((ROOT / page).read_text()):
        if name:
            write(name, text)
        elif language == "python":
            exec(text, names)
            checked += 1
        elif language == "console":
            for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
                printed = run(command)
                assert re.fullmatch(as_pattern(shown), printed), printed
                checked += 1
    assert checked


def test_the_example_rule_is_the_one_in_the_docs():
    rule = (ROOT / "examples" / "peak_stores.dl").read_text()
    assert rule in (ROOT / "README.md").read_text()
    assert rule in (DOCS / "writing-features.md").read_text()


def test_references_are_up_to_date():
    generated = pages() | {"commands.md": option_reference.page()}
    stale = [name for name, text in generated.items() if (DOCS / name).read_text() != text]
    assert stale == [], "run `make docs`"


def test_links_lead_to_headings():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings}

    broken = [
        (page.name, file, anchor)
        for page in PAGES
        for file, anchor in re.findall(r"\]\(([\w./-]*)#([\w-]+)\)", page.read_text())
        if anchor not in anchors(page.parent / (file or page.name))
    ]
    assert broken == []


def test_links_lead_to_files_and_the_readme_lists_every_page():
    links = {
        page: {
            (page.parent / t).resolve() for t in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text())
        }
        for page in PAGES
    }
    assert [target for targets in links.values() for target in targets if not target.exists()] == []
    assert {page.resolve() for page in PAGES[1:]} <= links[PAGES[0]]
