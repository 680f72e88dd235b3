from . import (
    method_comparison as method_comparison,
    plots as plots,
    trial_collection as trial_collection,
    tuner as tuner,
)
from .fold_mining import FoldMiner as FoldMiner
from .lab import Lab as Lab
from .method_comparison import Score as Score
from .model_training import Trainer as Trainer
from .objectives import (
    DEFAULT_BUILDS as DEFAULT_BUILDS,
    DEFAULT_TIMEOUT as DEFAULT_TIMEOUT,
    PLAIN_SWITCHES as PLAIN_SWITCHES,
    SIZES as SIZES,
    UNITS as UNITS,
    check_objective as check_objective,
)
from .program_vectors import Extraction as Extraction
from .spaces.flags.flag_prediction import Advisor as Advisor, Prediction as Prediction
from .spaces.flags.gcc_settings import descriptions as descriptions, flag_space as flag_space
from .spaces.search_space import Search as Search
from .stored_model import SHIPPED_NAME as SHIPPED_NAME, model_for as model_for
from .suite import (
    Suite as Suite,
    checked_run as checked_run,
    load_program as load_program,
    load_suite as load_suite,
)
from .trial_effects import effects as effects, of_objective as of_objective
from .trials import Trial as Trial, read_trials as read_trials
from .tuner import Result as Result
from .workload import BINARY as BINARY, Run as Run, Workload as Workload, run_words as run_words
