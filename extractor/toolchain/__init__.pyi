from .compiler import Compiler as Compiler
from .compiler_kinds import title_of as title_of
from .database_compilers import other_compilers as other_compilers
from .file_snapshot import Snapshot as Snapshot
from .fortran_modules import working_folder as working_folder
from .gcc import Gcc as Gcc
from .invocation import (
    NO_OUTPUT as NO_OUTPUT,
    line_marker as line_marker,
    source_words as source_words,
)
from .llvm_compilers import GivenIr as GivenIr, open_to_passes as open_to_passes
from .processes import CompileError as CompileError, compiler_variables as compiler_variables
from .result_probes import BUILTIN_PREFIXES as BUILTIN_PREFIXES, function_result as function_result
from .unit_inputs import files_needed as files_needed, inputs_of as inputs_of
