"""Hosts SWI-Prolog for one evaluation. It runs as a script: `prolog_worker.py GOAL`."""

import sys
from importlib import import_module


def main(goal: str) -> None:
    try:
        prolog = import_module("pyswip").Prolog
    except Exception as error:  # pyswip has many ways to say that it found no SWI-Prolog.
        print("missing", "pyswip" if isinstance(error, ModuleNotFoundError) else "swipl")
        return
    list(prolog.query(goal))


if __name__ == "__main__":
    main(sys.argv[1])
