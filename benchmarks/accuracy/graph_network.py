"""A small graph network that names a program's class. It learns on one thread of the CPU."""

import time
from collections import defaultdict
from pathlib import Path

import torch
from torch import nn
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader
from torch_geometric.nn import global_add_pool

import featlog
from benchmarks.accuracy.poj_data import TRAIN, VALIDATION

CLASSES = 104
WIDTH = 48
LAYERS = 3
EPOCHS = 12
BATCH = 32
LEARNING_RATE = 0.005
BUCKETS = 2039
"""An attribute is embedded by its remainder. This is odd, as float32 clears a hash's low bits."""
FIELDS = ("type", "operation", "data_type")
WAYS = 12
"""An edge is of control, data or a call; it has the position 0 or another; and it has two ends."""


class Network(nn.Module):
    def __init__(self, attributes: int) -> None:
        super().__init__()
        sizes = [len(featlog.Graph.vocabulary[name]) for name in FIELDS] + attributes * [BUCKETS]
        self.starts = torch.tensor([0, *sizes[:-1]]).cumsum(0)
        self.words = nn.EmbeddingBag(sum(sizes), WIDTH, mode="sum")
        nn.init.normal_(self.words.weight, std=0.3)
        self.gates = nn.Parameter(torch.randn(LAYERS, WAYS, WIDTH))
        self.layers = nn.ModuleList(
            nn.Sequential(nn.Linear(2 * WIDTH, WIDTH), nn.LayerNorm(WIDTH), nn.ReLU())
            for _ in range(LAYERS)
        )
        self.detectors = nn.Linear(WIDTH, 4 * WIDTH)
        self.head = nn.Sequential(
            nn.BatchNorm1d(4 * WIDTH), nn.Dropout(0.2), nn.Linear(4 * WIDTH, CLASSES)
        )

    def forward(self, data: Data) -> torch.Tensor:
        classes = torch.stack([data[f"{name}_id"] for name in FIELDS], 1)
        states = self.words(torch.cat([classes, data.x.long() % BUCKETS], 1) + self.starts)
        sources, targets = torch.cat([data.edge_index, data.edge_index.flip(0)], 1)
        forwards = 2 * data.edge_label_id + data.edge_position.clamp(max=1)
        ways = torch.cat([forwards, forwards + WAYS // 2])
        for gates, layer in zip(self.gates, self.layers, strict=True):
            messages = states.index_select(0, sources) * gates.index_select(0, ways)
            heard = torch.zeros_like(states).index_add_(0, targets, messages)
            states = states + layer(torch.cat([states, heard], 1))
        counts = global_add_pool(self.detectors(states).relu(), data.batch, data.num_graphs)
        return self.head(counts.log1p())


def samples(shards: Path) -> dict[int, list[Data]]:
    parts: dict[int, list[Data]] = defaultdict(list)
    for g in featlog.load_graphs(shards):
        data = Data(**{k: torch.tensor(v) for k, v in g.to_numbers().items()}, y=g.row["label"])
        parts[g.row["part"]].append(data)
    return parts


@torch.no_grad()
def score(network: Network, part: list[Data]) -> float:
    network.eval()
    right = sum((network(each).argmax(1) == each.y).sum().item() for each in DataLoader(part, 64))
    return 100 * right / len(part)


def train(network: Network, parts: dict[int, list[Data]]) -> None:
    loader = DataLoader(parts[TRAIN], BATCH, shuffle=True, drop_last=True)
    optimiser = torch.optim.AdamW(network.parameters(), fused=True)
    steps = EPOCHS * len(loader)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, steps, pct_start=0.15)
    start = time.process_time()
    for epoch in range(1, EPOCHS + 1):
        network.train()
        for each in loader:
            optimiser.zero_grad()
            nn.functional.cross_entropy(network(each), each.y, label_smoothing=0.1).backward()
            optimiser.step()
            schedule.step()
        right, seconds = score(network, parts[VALIDATION]), time.process_time() - start
        print(f"epoch {epoch}: {right:.2f} on the validation part, {seconds:.0f} s", flush=True)


def accuracy(shards: Path, weights: Path, scored: int) -> float:
    """Trains the network unless its `weights` are there, and scores one part."""
    torch.set_num_threads(1)
    torch.manual_seed(0)
    parts = samples(shards)
    network = Network(parts[TRAIN][0].num_node_features)
    if not weights.exists():
        train(network, parts)
        torch.save(network.state_dict(), weights)
    network.load_state_dict(torch.load(weights, weights_only=True))
    return score(network, parts[scored])
