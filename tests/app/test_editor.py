"""Neovim gets diagnostics, completions, documentation and definitions from `featlog lsp`."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from neovim_session import run_session

from featlog.rules import RULES_DIR

RULES = """\
.include "featlog.dl"
.include "parts.dl"
@[feature]
.decl x(f: Function, n: number)
x(f, n) :- function(f), n = count : { instruction_function(i, f), big(i), operation(i, "add") }.
"""
PARTS = "/// A large one.\n.decl big(i: Instruction)\nbig(i) :- load(i).\n"
LAST = RULES.splitlines()[4]
STEPS = {
    "opened": {},
    "hover": {"ask": "hover", "at": [4, LAST.index("operation") + 3]},
    "library": {"ask": "definition", "at": [4, LAST.index("instruction_function")]},
    "own": {"ask": "definition", "at": [4, LAST.index("big")]},
    "include": {"ask": "definition", "at": [1, 12]},
    "typo": {"line": 4, "text": "/* é😀 */ " + LAST.replace("(i, f)", "(i, fn)")},
    "unfinished": {"line": 4, "text": 'x(f, 1) :- instruction_function(i, f), operation(i, "mu'},
    "constants": {"ask": "completion", "at": [4, 55]},
    "relations": {"ask": "completion", "at": [4, 42]},
    "types": {"ask": "completion", "at": [3, 13]},
    "functor": {"line": 4, "text": "x(f, to_number(@sq"},
    "functors": {"ask": "completion", "at": [4, 18]},
    "mended": {"line": 4, "text": LAST},
}


@pytest.fixture(scope="module")
def replies(tmp_path_factory):
    folder = tmp_path_factory.mktemp("editing")
    (folder / "my.dl").write_text(RULES)
    (folder / "parts.dl").write_text(PARTS)
    found = run_session(folder / "my.dl", list(STEPS.values()))
    return {name: each["reply"] for name, each in zip(STEPS, found, strict=True)}


def test_diagnostics_follow_the_unsaved_text(replies):
    assert replies["opened"] == replies["mended"] == []
    [typo], [unfinished] = replies["typo"], replies["unfinished"]
    assert (typo["severity"], unfinished["severity"]) == (2, 1)
    assert "`fn` occurs only once" in typo["message"]
    start = len("/* é😀 */ ") + 1 + LAST.index("(i, f)") + 4  # The face is two units of UTF-16.
    assert [typo["range"][end] for end in ("start", "end")] == [
        {"line": 4, "character": start},
        {"line": 4, "character": start + 2},
    ]


def test_completion(replies):
    completed = (name for name, step in STEPS.items() if step.get("ask") == "completion")
    offered = {name: {each["label"] for each in replies[name]} for name in completed}
    assert {"multiply", "add"} <= offered["constants"]
    assert "mult_expr" not in offered["constants"]
    assert {"operation", "opcode", "big", "x"} <= offered["relations"]
    assert {"Function", "number"} <= offered["types"]
    assert "sqrt" in offered["functors"]
    assert replies["constants"][0]["textEdit"]["range"]["start"]["character"] == 53


def test_hover(replies):
    text = replies["hover"]["contents"]["value"]
    assert "operation(i: Instruction, name: symbol)" in text
    assert '"add"' in text


@pytest.mark.parametrize(
    ("step", "line"),
    [("library", ".decl instruction_function("), ("own", ".decl big("), ("include", "/// A large")],
)
def test_definition(replies, step, line):
    path = Path(replies[step]["uri"].removeprefix("file://"))
    assert path.is_relative_to(RULES_DIR.resolve()) == (step == "library")
    assert path.read_text().splitlines()[replies[step]["range"]["start"]["line"]].startswith(line)


def test_the_server_ends_quietly():
    messages = [
        {"id": 1, "method": "initialize", "params": {"capabilities": {}}},
        {"id": 2, "method": "shutdown"},
        {"method": "exit"},
    ]
    bodies = [json.dumps({"jsonrpc": "2.0", **each}) for each in messages]
    sent = "".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in bodies)
    command = [Path(sys.executable).with_name("featlog"), "lsp"]
    ended = subprocess.run(command, input=sent.encode(), capture_output=True, check=False)
    assert (ended.returncode, ended.stderr) == (0, b"")
    assert ended.stdout.count(b"Content-Length") == 2
