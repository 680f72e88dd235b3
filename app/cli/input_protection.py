"""Keeps every command from writing over a file that it was given to read."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from featlog.extractor import FeatlogError

_OUTPUTS = ("output", "omitted", "draw", "plot")
# A log may be both read and appended to.
_NO_INPUTS = ("log", "like")
_FOLDERS_OF_TABLES = ("facts",)


def refuse_replacing_inputs(arguments: Mapping[str, object]) -> None:
    """Raises if an output is also an input. `arguments` go by the command's parameter names."""
    outputs = [path for name in _OUTPUTS if isinstance(path := arguments.get(name), Path)]
    if len({*map(os.path.realpath, outputs)}) < len(outputs):
        raise FeatlogError(f"can't write {outputs[0]}: it is named for two outputs")
    for output in filter(os.path.isfile, outputs):
        if any(
            os.path.isfile(each) and output.samefile(each) for each in _inputs(arguments, output)
        ):
            raise FeatlogError(f"can't write {output}: it is an input of this command")


def _inputs(arguments: Mapping[str, object], output: Path) -> Iterator[Path]:
    from featlog.extractor.project import language_of_file

    real = Path(os.path.realpath(output))
    for name, value in arguments.items():
        for each in value if isinstance(value, tuple) else [value]:
            if name in (*_OUTPUTS, *_NO_INPUTS) or not isinstance(each, str | Path):
                continue
            yield Path(each)
            if name in _FOLDERS_OF_TABLES:
                yield Path(each, real.name)
            is_code = language_of_file(real) or real.name == "compile_commands.json"
            if is_code and name == "paths" and real.is_relative_to(os.path.realpath(each)):
                yield real
