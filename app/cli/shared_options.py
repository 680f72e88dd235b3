from pathlib import Path
from typing import Annotated

from featlog.datalog import RuleFile

from .click_signatures import Argument, Option

Paths = Annotated[
    list[str],
    Argument(metavar="PATH", help="Source files, folders or compile_commands.json files."),
]
Sets = Annotated[
    list[str] | None,
    Option("--set", metavar="NAME", help="A feature set; see `featlog list`."),
]
RuleFiles = Annotated[
    list[RuleFile] | None,
    Option("--rules", metavar="PATH", help="A rule file of your own, or a folder of them."),
]
Stage = Annotated[
    str,
    Option(
        metavar="NAME", help="source, early, milepost, one of GCC's tree passes, or given for LLVM."
    ),
]
Compiler = Annotated[str, Option("--cc", metavar="COMPILER", help="The GCC or clang to run.")]
Language = Annotated[
    list[str] | None,
    Option(
        "--language",
        metavar="LIST",
        help="c, c++, fortran, opencl, llvm or all [all].",
    ),
]
Exclude = Annotated[
    list[str] | None,
    Option(metavar="GLOB", help="Files or folders to leave out, such as tests or '*_pb.cc'."),
]
OneProgram = Annotated[
    bool, Option("--one-program", help="All the PATHs are one program, not one each.")
]
Jobs = Annotated[
    int | None,
    Option("--jobs", "-j", metavar="N", help="Files to compile at once [all cores]."),
]
Engine = Annotated[str, Option(metavar="NAME", help="auto, numpy, duckdb or prolog.")]
TimeLimit = Annotated[float, Option(metavar="SECONDS", help="For one evaluation of the rules.")]
MemoryLimit = Annotated[int, Option(metavar="MB", help="For one evaluation of the rules.")]
FileTimeLimit = Annotated[
    float | None,
    Option(metavar="SECONDS", help="For reading one file [600], or CPU time for a snippet [20]."),
]
Timings = Annotated[
    bool, Option("--timings", help="Print the time and the tuples of each rule, slowest first.")
]
NoCache = Annotated[bool, Option("--no-cache", help="Neither read nor write cached facts.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
]
Function = Annotated[str | None, Option(metavar="NAME", help="Only this function.")]
Level = Annotated[
    str | None,
    Option(metavar="NAME", help="What a row is; see `featlog list levels` [function]."),
]
CodeColumn = Annotated[
    str | None,
    Option(metavar="NAME", help="PATH is a table of snippets, with the code in this column."),
]
Declarations = Annotated[
    bool, Option("--declarations", help="Add a column with what was made up for each snippet.")
]
Row = Annotated[
    list[int] | None,
    Option(metavar="N", help="Read only this row of the snippets, counted from 0."),
]
Embedding = Annotated[
    Path | None, Option(metavar="MODEL", help="What `featlog embed fit` has written.")
]
Profile = Annotated[
    list[Path] | None,
    Option(metavar="DIR", help="Holds the .gcda files of a training run, at any depth."),
]
Facts = Annotated[
    list[Path] | None,
    Option(metavar="PATH", help="A table, or a folder of them, for your `.input` relations."),
]
Functors = Annotated[
    list[Path] | None,
    Option(metavar="FILE.py", help="Python that is run, and defines the rules' functors."),
]
