"""Has a headless Neovim edit a rule file, with `featlog lsp` as its language server."""

import json
import os
import subprocess
import sys
from pathlib import Path


def run_session(file, steps):
    """Gives each step's `reply`, `seconds` and the server's `cpu`. The first step opens the file.

    A step replaces a `line` by a `text` and waits for diagnostics, or has something to `ask` `at`
    a line and a character.
    """
    results = file.with_name("replies.json")
    plan = {"command": [sys.executable, "-m", "featlog", "lsp"], "steps": steps, "to": str(results)}
    homes = {f"XDG_{each}_HOME": str(file.parent) for each in ("CACHE", "DATA", "STATE")}
    script = Path(__file__).with_suffix(".lua")
    done = subprocess.run(
        ["nvim", "--headless", "--clean", "-n", file, "-c", f"luafile {script}", "-c", "qa!"],
        env=os.environ | homes | {"SESSION": json.dumps(plan)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert results.exists(), done.stderr
    return json.loads(results.read_text())
