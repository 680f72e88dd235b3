from .errors import (
    FeatlogError as FeatlogError,
    FeatlogWarning as FeatlogWarning,
    NothingReadError as NothingReadError,
    Problem as Problem,
    UnbuiltFunction as UnbuiltFunction,
    suggest as suggest,
)
from .extractor import Extractor as Extractor
from .facts.cache_folders import (
    MEGABYTE as MEGABYTE,
    tools_store as tools_store,
    users_store as users_store,
)
from .facts.entity_parts import parts_by_type as parts_by_type
from .facts.fact_schema import (
    entity_types as entity_types,
    extent_of as extent_of,
    holds_entities as holds_entities,
)
from .facts.function_naming import name_parts as name_parts
from .facts.unit_result import FunctionKey as FunctionKey
from .features.corrections import lasting_digest as lasting_digest
from .features.feature import EMPTY as EMPTY
from .features.feature_catalog import (
    LIBRARY as LIBRARY,
    Catalog as Catalog,
    Feature as Feature,
    features_by_column as features_by_column,
    find_feature as find_feature,
    find_relation as find_relation,
    load_catalog as load_catalog,
    load_everything as load_everything,
    load_library as load_library,
    set_file as set_file,
    set_names as set_names,
    set_path as set_path,
    visible_relations as visible_relations,
)
from .features.fingerprint import (
    Fingerprint as Fingerprint,
    Revisions as Revisions,
    Signature as Signature,
    as_record as as_record,
    corrected_between as corrected_between,
    made_with as made_with,
    oldest as oldest,
)
from .features.function_keys import chosen_keys as chosen_keys
from .features.levels import (
    FUNCTION as FUNCTION,
    PROGRAM as PROGRAM,
    Level as Level,
    places_in as places_in,
)
from .features.notebook_views import explanation_html as explanation_html, table_html as table_html
from .features.reference_pages import one_line as one_line, set_summary as set_summary
from .features.relation_search import has_words as has_words, search_relations as search_relations
from .features.rule_migration import migrated as migrated
from .features.rule_sources import (
    Rules as Rules,
    RuleSource as RuleSource,
    included_set as included_set,
    installed_set_names as installed_set_names,
    rule_files as rule_files,
)
from .features.table import (
    FeatureTable as FeatureTable,
    parts_of as parts_of,
    pieces_of as pieces_of,
    replaced as replaced,
    signature_of_table as signature_of_table,
)
from .features.table_format import KEY_COLUMNS as KEY_COLUMNS, RECORD_KEY as RECORD_KEY
from .features.table_writers import (
    ROW_SUFFIXES as ROW_SUFFIXES,
    TABLE_SUFFIXES as TABLE_SUFFIXES,
    Flags as Flags,
    save_rows as save_rows,
    write_arrays as write_arrays,
    write_csv as write_csv,
    write_csv_rows as write_csv_rows,
)
from .frontends import (
    languages_by_suffix as languages_by_suffix,
    layout_for as layout_for,
    needs_own_build as needs_own_build,
)
from .frontends.front_end import UnavailableError as UnavailableError, code_digest as code_digest
from .frontends.gimple_dump import GimpleDump as GimpleDump
from .frontends.gimple_plugin.plugin_build import NAME as NAME, plugin_for as plugin_for
from .graphs.graph import (
    GRAPH_SUFFIXES as GRAPH_SUFFIXES,
    Graph as Graph,
    of_function as of_function,
)
from .graphs.graph_choice import (
    RELATION_OF_GRAPH as RELATION_OF_GRAPH,
    find_graph as find_graph,
    is_function as is_function,
    roles_of as roles_of,
)
from .graphs.graph_plan import GraphPlan as GraphPlan, plan_graph as plan_graph
from .graphs.graph_reading import is_per_function as is_per_function
from .graphs.graph_shards import (
    check_graphs_output as check_graphs_output,
    holds_many_graphs as holds_many_graphs,
    save_graphs as save_graphs,
)
from .history.revision_reading import History as History
from .history.version_comparison import compare_versions as compare_versions
from .inspection.facts_folder import check_folder as check_folder
from .inspection.function_names import (
    functions_called as functions_called,
    no_such_function as no_such_function,
)
from .inspection.rule_checking import (
    Finding as Finding,
    check_rules as check_rules,
    is_shipped as is_shipped,
)
from .inspection.source_excerpts import definition as definition, line_reader as line_reader
from .omissions import summary_of as summary_of
from .options import (
    DEFAULT_STAGE as DEFAULT_STAGE,
    NamedFacts as NamedFacts,
    Options as Options,
    PathLike as PathLike,
    Progress as Progress,
    time_limits as time_limits,
)
from .output_files import check_output as check_output, writing as writing
from .running.cluster.cluster_client import Cluster as Cluster
from .running.cluster.file_mirror import Mirror as Mirror, moved as moved, moved_unit as moved_unit
from .running.messages import Messages as Messages
from .running.workers import (
    WorkerDiedError as WorkerDiedError,
    available_cores as available_cores,
    claim_process as claim_process,
)
