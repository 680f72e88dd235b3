from ._api import (
    Code as Code,
    FeatlogError as FeatlogError,
    FeatlogWarning as FeatlogWarning,
    FeatureTable as FeatureTable,
    Graph as Graph,
    extract as extract,
    graph as graph,
    relations as relations,
)
from ._embedding import Embedding as Embedding
from ._transformer import FeatureExtractor as FeatureExtractor
