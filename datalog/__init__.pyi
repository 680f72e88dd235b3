from . import arrow_tables as arrow_tables, core as core, mathematics as mathematics
from .arrow_tables import (
    ARROW_TYPES as ARROW_TYPES,
    Row as Row,
    rows_of as rows_of,
    table_of as table_of,
    to_numpy as to_numpy,
)
from .body_query import QUERY as QUERY, with_query as with_query
from .check.checked_program import CheckedProgram as CheckedProgram
from .check.impossible_constants import values_of as values_of
from .check.io_directives import FileFormat as FileFormat
from .check.name_resolution import SHADOWED as SHADOWED
from .delimited import parse_rows as parse_rows
from .engines.limits import LibraryMemoryError as LibraryMemoryError, Limits as Limits
from .engines.numpy.row_keys import Index as Index, sorted_groups as sorted_groups
from .engines.timings import Timings as Timings, open_timings as open_timings, timings as timings
from .fact_export import (
    QUOTED as QUOTED,
    souffle_warnings as souffle_warnings,
    write_file as write_file,
    write_prolog_facts as write_prolog_facts,
    write_souffle_facts as write_souffle_facts,
)
from .library_cache import Shelf as Shelf
from .operating_system import (
    kill_descendants as kill_descendants,
    kill_group as kill_group,
    private_folder as private_folder,
    release_free_memory as release_free_memory,
    replacing as replacing,
    supervised as supervised,
)
from .provenance import (
    Aggregation as Aggregation,
    Derivation as Derivation,
    Miss as Miss,
    Support as Support,
    explain as explain,
    path_to as path_to,
    why_not as why_not,
)
from .record_values import Record as Record, Records as Records, shapes_of as shapes_of
from .respelling import Respelling as Respelling
from .rule_digest import digest_of as digest_of, library_uses as library_uses
from .rule_errors import (
    DatalogError as DatalogError,
    Diagnostic as Diagnostic,
    EvaluationError as EvaluationError,
    Findings as Findings,
    Location as Location,
    RuleError as RuleError,
    RuleWarning as RuleWarning,
    Source as Source,
    did_you_mean as did_you_mean,
    noting as noting,
    plural as plural,
)
from .rule_evaluation import (
    DEFAULT_LIMITS as DEFAULT_LIMITS,
    Database as Database,
    called_functors as called_functors,
    evaluate as evaluate,
    evaluate_program as evaluate_program,
)
from .rule_schema import (
    INTEGER_RANGES as INTEGER_RANGES,
    RECORD as RECORD,
    Column as Column,
    Functors as Functors,
    Relation as Relation,
    TypeInfo as TypeInfo,
)
from .ruleset import (
    RuleSet as RuleSet,
    files_behind as files_behind,
    load_rules as load_rules,
    program_of as program_of,
    sources_of as sources_of,
)
from .standalone import run_program as run_program
from .store import Store as Store
from .syntax import tree as tree
from .syntax.rule_files import RuleFile as RuleFile, decode as decode, read_items as read_items
from .syntax.rule_lexer import tokenize as tokenize
from .syntax.rule_parser import parse_program as parse_program
