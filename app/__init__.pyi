from ._api import extract as extract, graph as graph, graphs as graphs, relations as relations
from ._authoring import (
    check as check,
    explain as explain,
    find_relations as find_relations,
    query as query,
    test as test,
)
from ._embedding import Embedding as Embedding
from ._history import diff as diff
from ._transformer import FeatureExtractor as FeatureExtractor
from .datalog.engines.timings import timings as timings
from .extractor.errors import FeatlogError as FeatlogError, FeatlogWarning as FeatlogWarning
from .extractor.features.rule_sources import Rules as Rules
from .extractor.features.table import FeatureTable as FeatureTable
from .extractor.graphs.graph import Graph as Graph
from .extractor.graphs.graph_shards import load_graphs as load_graphs, save_graphs as save_graphs
from .extractor.project.code import Code as Code
