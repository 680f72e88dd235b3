from . import feature_generation as feature_generation, pattern_drawing as pattern_drawing
from .candidate_features import candidates_for as candidates_for
from .frequent_patterns import support_threshold as support_threshold
from .function_graphs import graph_rules as graph_rules
from .generated_rules import omissions as omissions, text_of_generated as text_of_generated
from .label_files import (
    RowFinder as RowFinder,
    match_labels as match_labels,
    read_labels as read_labels,
)
from .mined_rules import pattern_name as pattern_name
from .pattern_fitting import (
    default_prefix as default_prefix,
    fit_patterns as fit_patterns,
    mine_rules as mine_rules,
)
from .rule_text import check_prefix as check_prefix
from .search_settings import (
    GenerationSettings as GenerationSettings,
    MiningSettings as MiningSettings,
    as_options as as_options,
)
from .selected_rules import text_of_selected as text_of_selected
from .vocabulary import Vocabulary as Vocabulary
