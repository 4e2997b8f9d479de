"""Code comes from a package's entry point or a file that the user names, and from nowhere else."""

import os
from pathlib import Path

import pytest

import whyrec
from tests.support import own_models
from tests.support.jobs import training
from tests.support.polling import until
from whyrec.plugins.discovery import ModelRegistry
from whyrec.training.registry import run_config

pytestmark = pytest.mark.usefixtures("small_shop")
PLUGIN = Path(own_models.__file__)


def test_the_command_takes_a_plugin_and_its_run_outlives_it(command, plugged):
    code, run, _ = command("train", "shop", "together", "--plugin", PLUGIN, "--json")
    assert code == 0 and command("--plugin", PLUGIN, "check", "together")[0] == 0
    _, found, _ = command("influences", "shop", "together", "c001", "i01", "--json")
    assert not found["exact"] and found["influences"][0]["contribution"] > 0

    del plugged["together"]
    (row,) = whyrec.list_runs().to_dict("records")
    assert row["map@12"] == run["metrics"]["map@12"] and "--plugin own_models.py" in row["problem"]
    absent = whyrec.open_run(run["id"])
    assert absent.config.key in absent.id and absent.audit()["customers"].sum() == len(absent.cases)
    assert whyrec.compare(absent, whyrec.train("shop", "ease")).gap["cases"] == len(absent.cases)
    with pytest.raises(whyrec.ModelError, match="is not loaded"):
        absent.recommend("c001")
    assert "together" not in plugged


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (None, "is not a file"),
        ("x = 1", "mine.py registers no model"),
        ("\nimport absent_library", "mine.py failed to load (mine.py, line 2): ModuleNotFoundError"),
        ("def f(:", "SyntaxError"),
    ],
)
def test_a_bad_plugin_gets_one_line(command, tmp_path, source, message):
    if source:
        (tmp_path / "mine.py").write_text(source)
    code, _, error = command("runs", "--plugin", tmp_path / "mine.py")
    assert code == 1 and message in error and error.count("\n") == 1


def test_a_package_offers_models_by_entry_points_and_a_broken_one_harms_no_other(tmp_path, monkeypatch):
    (about := tmp_path / "shop_models-1.0.dist-info").mkdir()
    (about / "METADATA").write_text("Name: shop-models\nVersion: 1.0\n")
    points = "[whyrec.models]\nbroken = absent_module:Model\ntogether = tests.support.own_models:Saved\n"
    (about / "entry_points.txt").write_text(points)
    monkeypatch.syspath_prepend(tmp_path)
    models = ModelRegistry()
    assert list(models) == ["together"] and "absent_module" in models.broken["broken"]
    assert models["together"].origin["source"] == "install the package shop-models"


def test_a_worker_has_the_plugin_and_a_model_that_hangs_can_be_cancelled(command, tmp_path):
    (plugin := tmp_path / "stuck.py").write_text(
        "import pathlib, whyrec\n"
        "class Stuck:\n"
        "    def fit(self, purchases, items):\n"
        "        pathlib.Path(__file__).with_name('begun').touch()\n"
        "        while True: pass\n"
        "    def score(self, purchases, customers): pass\n"
        "whyrec.register_model('stuck', Stuck)\n"
    )
    command("runs", "--plugin", plugin, "--plugin", PLUGIN)
    assert len(os.environ["WHYREC_PLUGINS"].split(os.pathsep)) == 2
    stuck, sound = (run_config("shop", name, validation=False) for name in ("stuck", "together"))
    job = training(stuck)
    training(sound)
    until((tmp_path / "begun").exists)
    job.cancel()
    until(lambda: training(sound).result)
    assert training(stuck).state == "cancelled" and len(training(sound).result.recommend("c001"))
