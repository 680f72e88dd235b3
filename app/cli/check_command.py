import json
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from featlog.datalog import RuleFile, plural
from featlog.extractor import FeatlogError, check_rules

from . import shared_options as options
from .click_signatures import Argument, Option
from .printing import WRONG_CALL, complain

_FIELDS = ("file", "line", "column", "severity", "message", "hint")


def check(
    rules: Annotated[list[RuleFile], Argument(metavar="FILE.dl", help="Rule files or folders.")],
    sets: options.Sets = None,
    as_json: Annotated[bool, Option("--json", help="Print a list of objects.")] = False,
) -> None:
    """List every error and warning of rule files. No code is read."""
    findings, _ = check_rules(rules, sets or ())
    if as_json:
        print(
            json.dumps([{name: getattr(x, name) for name in _FIELDS} for x in findings], indent=2)
        )
    else:
        for finding in findings:
            print(finding)
    errors = sum(finding.severity == "error" for finding in findings)
    if findings and not as_json:
        complain(f"featlog: {plural(errors, 'error')}, {plural(len(findings) - errors, 'warning')}")
    if errors:
        raise SystemExit(WRONG_CALL)


def lsp(
    sets: options.Sets = None,
    include: Annotated[
        list[Path] | None,
        Option("--include-dir", "-I", metavar="DIR", help="Where the rules' `.include` looks."),
    ] = None,
    _stdio: Annotated[
        bool, Option("--stdio", help="Changes nothing; some editors add it.")
    ] = False,
) -> None:
    """Serve rule files to an editor, over the Language Server Protocol."""
    if find_spec("pygls") is None:
        raise FeatlogError("the language server needs pygls; in a clone: pip install '.[lsp]'")
    from .._editor.language_server import serve

    serve(sets or (), include or ())
