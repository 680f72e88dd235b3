from .code import (
    Code as Code,
    Input as Input,
    is_table_in_memory as is_table_in_memory,
    program_names as program_names,
)
from .compiler_options import parse_options as parse_options
from .discovery import discover as discover, unit_of_file as unit_of_file
from .error_hints import compile_problem as compile_problem
from .flag_kinds import (
    assembler_flags as assembler_flags,
    build_flags as build_flags,
    changes_meaning as changes_meaning,
    flag_pattern as flag_pattern,
    flags_for_linking as flags_for_linking,
    link_flags as link_flags,
    stage_flags as stage_flags,
    target_flags as target_flags,
)
from .hugging_face import is_dataset as is_dataset, table_of_dataset as table_of_dataset
from .languages import (
    ALL as ALL,
    ASSEMBLY as ASSEMBLY,
    CXX as CXX,
    FORTRAN as FORTRAN,
    LLVM_IR as LLVM_IR,
    ONLY_WHEN_NAMED as ONLY_WHEN_NAMED,
    C as C,
    language_of_file as language_of_file,
)
from .path_names import (
    PathNames as PathNames,
    a_few as a_few,
    printable as printable,
    real_path as real_path,
)
from .project_model import Program as Program, Project as Project, Unit as Unit
from .snippet_tables import SnippetTable as SnippetTable, read_snippets as read_snippets
from .table_files import (
    Table as Table,
    find_column as find_column,
    plain_name as plain_name,
    read_table as read_table,
)
from .written_numbers import looks_numeric as looks_numeric, read_numbers as read_numbers
