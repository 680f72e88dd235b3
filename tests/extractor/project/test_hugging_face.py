"""A data set goes in wherever a table can, and featlog's Parquet loads as one."""

from pathlib import Path

import datasets
import pytest

import featlog
from featlog import FeatlogError
from featlog.patterns.label_files import read_labels

CODE = [f"int f(int *a) {{ {'a[0] += a[a[1]]; ' * n}return 0; }}" for n in range(4)]
IN_C = {"code_column": "code", "language": "c"}


@pytest.fixture(autouse=True)
def offline_with_one_cache(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("FEATLOG_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "hugging_face"))
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)


@pytest.fixture
def dataset():
    """Its rows are not those of its Arrow table, nor in their order."""
    return datasets.Dataset.from_dict({"id": range(4), "code": CODE}).select([3, 0, 2])


def extracted(source):
    return featlog.extract(source, **IN_C).to_arrow()


def test_every_form_of_a_data_set_gives_the_table_of_its_rows(dataset):
    expected = extracted(dataset.to_pandas())
    assert expected["id"].to_pylist() == [3, 0, 2]
    dataset.save_to_disk("saved", num_shards=2)
    pieces = [dataset.select([0]), dataset.select([1, 2])]
    for form in (
        dataset,
        dataset.with_format("numpy"),
        dataset.to_iterable_dataset(),
        "saved",
        pieces,
    ):
        assert extracted(form).to_pylist() == expected.to_pylist()
    assert [x.row["id"] for x in featlog.graphs(dataset, **IN_C)] == [3, 0, 2]
    assert len(featlog.relations(dataset, "function", **IN_C)["function"]) == 3


def test_the_transformer_takes_a_column_or_a_data_set_of_one(dataset):
    features = featlog.FeatureExtractor(input="snippet", language="c")
    expected = features.fit_transform([CODE[3], CODE[0], CODE[2]])
    for samples in (dataset["code"], dataset.select_columns("code")):
        assert (features.transform(samples) == expected).all()
    with pytest.raises(FeatlogError, match="one column"):
        features.transform(dataset)


def test_a_saved_data_set_may_hold_facts(write):
    datasets.Dataset.from_dict({"name": ["f"], "n": [5]}).save_to_disk("facts/weight")
    write("my.dl", text=".decl weight(name: symbol, n: number)\n.input weight")
    for path in ("facts", "facts/weight"):
        found = featlog.relations(featlog.Code(CODE[0]), "weight", rules="my.dl", facts=path)
        assert found["weight"].to_pylist() == [{"name": "f", "n": 5}]


def test_a_saved_data_set_may_hold_labels():
    datasets.Dataset.from_dict({"function": ["f", "g"], "label": [1.5, 2]}).save_to_disk("saved")
    Path("labels.csv").write_text("function,label\nf,1.5\ng,2\n")
    saved, typed = (read_labels(Path(name)).labels for name in ("saved", "labels.csv"))
    assert [label.value for label in saved] == [label.value for label in typed] == [1.5, 2]


def test_a_wrong_data_set_names_its_cause(dataset):
    splits = datasets.DatasetDict(train=dataset, test=dataset)
    splits.save_to_disk("splits")
    for source in (splits, "splits"):
        with pytest.raises(FeatlogError, match=r"has splits \(train, test\)"):
            extracted(source)
    for source in (dataset, "splits/train"):
        with pytest.raises(FeatlogError, match="name its column of code"):
            featlog.extract(source)
    next(Path("splits/test").glob("*.arrow")).write_text("cut")
    with pytest.raises(FeatlogError, match="splits/test: the data set is damaged"):
        extracted("splits/test")


def test_tables_and_shards_load_as_data_sets(dataset):
    table = featlog.extract(dataset, **IN_C)
    table.save("t.parquet")
    loaded = datasets.Dataset.from_parquet("t.parquet", cache_dir="cache")
    assert loaded.to_list() == table.to_arrow().to_pylist()

    graphs = list(featlog.graphs(dataset, "program", **IN_C))
    featlog.save_graphs(graphs, "out")
    loaded = datasets.load_dataset("parquet", data_dir="out", split="train", cache_dir="cache")
    for row, graph in zip(loaded, graphs, strict=True):
        assert row["id"] == graph.row["id"]
        assert all(row[name] == array.tolist() for name, array in graph.to_numbers().items())


def test_the_rows_of_a_mapped_stream_may_have_empty_cells(dataset):
    tags = {3: [], 0: [1], 2: None}
    stream = dataset.to_iterable_dataset().filter(bool).map(lambda x: {"tags": tags[x["id"]]})
    assert extracted(stream)["tags"].to_pylist() == [[], [1], None]
    with pytest.raises(FeatlogError, match="differ in their types"):
        extracted(stream.map(lambda x: {"tags": x["id"] or "none"}))
