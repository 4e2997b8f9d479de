import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import whyrec
from tests.support import samples, stores
from whyrec.training.registry import MODELS


@pytest.fixture
def gallery(store):
    whyrec.import_photos("gallery", *samples.gallery_tables())


def test_a_run_is_keyed_by_what_decides_it(gallery):
    first = whyrec.train("gallery", "brie", epochs=2)
    assert whyrec.train("gallery", "brie", epochs="2", sampling="code").manifest == first.manifest
    forced = whyrec.train("gallery", "brie", epochs=2, force=True)
    assert (forced.id, forced.metrics) == (
        first.id,
        first.metrics,
    ) and forced.manifest.created > first.manifest.created
    whyrec.train("gallery", "brie", epochs=3)
    whyrec.train("gallery", "brie", seed=1, epochs=2)
    whyrec.import_photos("gallery", *samples.gallery_tables(seed=1), replace=True)
    whyrec.train("gallery", "brie", epochs=2)
    assert whyrec.list_runs()["id"].nunique() == 4
    pd.testing.assert_frame_equal(whyrec.open_run(first.id).rank("u01", "r1"), forced.rank("u01", "r1"))


def test_every_model_scores_the_same_in_a_new_process_without_torch():
    runs = [
        whyrec.train(dataset, model)
        for dataset, kind in (("gallery", "photos"), ("shop", "purchases"))
        for model in sorted(MODELS[kind], key="als".__eq__)
    ]
    script = """
import json, sys, whyrec
runs = map(whyrec.open_run, sys.argv[1:])
tables = []
for r in runs:
    tables.append(r.rank("u01", "r1") if r.dataset == "gallery" else r.recommend("c001"))
    # Only als, which comes last, scores with implicit.
    assert r.model == "als" or "implicit" not in sys.modules
print(json.dumps([table["score"].tolist() for table in tables]))
assert not {"torch", "streamlit", "shap"} & set(sys.modules)
"""
    found = json.loads(subprocess.check_output([sys.executable, "-c", script, *(run.id for run in runs)]))
    for run, scores in zip(runs, found, strict=True):
        table = run.rank("u01", "r1") if run.dataset == "gallery" else run.recommend("c001")
        assert scores == pytest.approx(table["score"].tolist(), abs=1e-5)
    assert {file.suffix for run in runs for file in run.path.iterdir()} == {
        ".json",
        ".safetensors",
        ".parquet",
    }


def test_a_run_has_its_cost_and_its_curve(gallery):
    run = whyrec.train("gallery", "brie", epochs=4, d=8)
    assert list(run.cost) == ["seconds", "kwh", "peak_bytes", "parameters", "bytes"]
    assert run.cost["parameters"] == 30 * 8 + 24 * 8 + 8
    assert 0.5 < run.cost["kwh"] * 3.6e6 / run.cost["seconds"] < 5000
    assert run.history["quality"].count() == 4 and run.history["kwh"].is_monotonic_increasing
    assert run.history[["seconds", "kwh"]].iloc[-1].tolist() == [run.cost["seconds"], run.cost["kwh"]]
    assert run.manifest.energy.memory == "estimated"


def test_a_failed_write_leaves_no_half_run(gallery, store, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(pd.DataFrame, "to_parquet", full)
    with pytest.raises(whyrec.StoreError, match="No space left"):
        whyrec.train("gallery", "taste")
    assert whyrec.list_runs().empty and not list((store / "drafts").iterdir())


def test_damaged_and_newer_runs_are_refused_clearly(gallery):
    run = whyrec.train("gallery", "taste")
    (run.path / "model.safetensors").write_bytes(b"broken")
    with pytest.raises(whyrec.StoreError, match=r"model\.safetensors is damaged"):
        run.rank("u01", "r1")
    (run.path / "manifest.json").write_text('{"format": 2}')
    with pytest.raises(whyrec.StoreError, match="newer whyrec"):
        whyrec.open_run(run.id)


@pytest.mark.parametrize(
    ("dataset", "model", "options", "message"),
    [
        ("flower", "brie", {}, "Unknown dataset 'flower'. Did you mean 'flowers'"),
        ("flowers", "bri", {}, "Unknown model 'bri'. Did you mean 'brie'"),
        ("flowers", "zzz", {}, "Choose from .*'taste'"),
        ("flowers", "tsetlin", {}, "holds photos"),
        ("flowers", "brie", {"epoch": 3}, "Unknown setting 'epoch'. Did you mean 'epochs'"),
        ("flowers", "brie", {"dropout": 1.5}, "'dropout' must be less than 1, not 1.5"),
        ("flowers", "elvis", {"d": 0}, "'d' must be greater than or equal to 1"),
        ("giftshop", "tsetlin", {"catalogue": "most"}, "'catalogue' must be .* or 'all'"),
        ("flowers", "brie", {"seed": -1}, "seed must be"),
        ("flowers", "brie", {"device": "gpu"}, "Unknown device"),
    ],
)
def test_mistakes_get_one_line_with_the_nearest_names(dataset, model, options, message):
    with pytest.raises(whyrec.WhyrecError, match=message) as error:
        whyrec.train(dataset, model, **options)
    assert "\n" not in str(error.value)


def test_cuda_is_used_where_there_is_one_and_refused_where_there_is_none():
    import torch

    if not torch.cuda.is_available():
        with pytest.raises(whyrec.SettingError, match="no CUDA GPU"):
            whyrec.train("gallery", "brie", device="cuda")
        return
    for dataset, model, metric in (
        ("gallery", "brie", "mauc"),
        ("gallery", "elvis", "mauc"),
        ("shop", "mlp", "map@12"),
    ):
        on_gpu, on_cpu = (whyrec.train(dataset, model, device=device) for device in ("auto", "cpu"))
        assert on_gpu.device == "cuda" and np.isclose(
            on_gpu.metrics[metric], on_cpu.metrics[metric], atol=0.03
        )


def flattened(value, path=""):
    if not isinstance(value, dict | list):
        return {path: value}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {name: leaf for key, part in parts for name, leaf in flattened(part, f"{path}/{key}").items()}


def test_a_store_of_release_5f9fc15_gives_the_answers_that_it_gave(store):
    expected = stores.unpack("store-5f9fc15", store)
    found = stores.answers(expected.pop("scenario"))
    # That release left unsaid that an item was popular only in the last fortnight.
    found = json.loads(json.dumps(found).replace(" this fortnight", ""))
    # It also split the paper's model's score among more reasons, which had the same sum.
    for answers in (found, expected):
        (paper,) = (run for name, run in answers["runs"].items() if name.startswith("tsetlin-paper"))
        paper["reasons"] = sum(paper["reasons"]["contribution"])
        del paper["analyst"]["reasons"]
    assert flattened(found) == pytest.approx(flattened(expected), abs=1e-4, nan_ok=True)
    assert set(whyrec.list_runs()["problem"]) == {""}
