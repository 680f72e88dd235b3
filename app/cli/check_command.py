import json
from typing import Annotated

from featlog.datalog import RuleFile, plural
from featlog.extractor import check_rules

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
