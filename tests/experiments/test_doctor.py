"""What `doctor` says of this machine, and of others that are simulated."""

import shutil
from types import SimpleNamespace

import pytest

import whyrec
from whyrec.experiments import doctor
from whyrec.metering.usage import Assumptions, Hardware, Provenance, Sources
from whyrec.store.datasets import dataset_info
from whyrec.store.paths import home
from whyrec.training.registry import MODELS


def seen(card=None, **assumed):
    where = {"device": "cpu", "energy": Sources(gpu="unused"), "hardware": Hardware(gpu_model=card)}
    return Provenance(**where, assumptions=(Assumptions(**assumed),))


def about(findings, word):
    return next(one for one in findings if word in one.subject.split(", "))


def test_it_places_every_model_and_names_the_store_and_the_missing_encoder(monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setenv("WHYREC_PUE", "1.25")
    table = doctor.doctor().set_index("subject")
    placed = ", ".join(table.query("topic == 'Where each model trains'").index).split(", ")
    assert (
        {"tsetlin", "gbdt", "brie"}
        <= set(placed)
        <= {*MODELS["photos"], *MODELS["purchases"], "the photo encoder"}
    )
    assert "GB is free" in table["finding"][str(home())] and "1.25" in table["finding"]["Cooling"]
    assert table["command"][dataset_info("flowers").encoder].startswith("whyrec prepare")


def test_a_card_that_cannot_be_used_gets_the_command_for_what_is_missing(monkeypatch):
    monkeypatch.setattr(doctor, "gpu_obstacle", lambda: "PyTorch finds no CUDA GPU here")
    assert not any(one.command for one in doctor._device_findings(seen()))
    assert "torch" in about(doctor._device_findings(seen("1 x RTX")), "mlp").command

    monkeypatch.setattr(doctor, "gpu_obstacle", lambda: "")
    monkeypatch.setattr(doctor.cuda, "why_unavailable", lambda: "CuPy is not installed")
    findings = list(doctor._device_findings(seen("1 x RTX")))
    assert about(findings, "mlp").finding.startswith("On the GPU")
    assert "[cuda]" in about(findings, "tsetlin-paper").command and not about(findings, "gbdt").command


def test_a_default_wattage_and_locked_counters_each_get_a_command(monkeypatch, tmp_path):
    monkeypatch.setattr(doctor, "_COUNTERS", tmp_path)
    guessed = seen(cpu_watts=8, cpu_origin="default")
    assert "WHYREC_CPU_WATTS" in about(doctor._energy_findings(guessed), "Processor").command
    (tmp_path / "intel-rapl:0").mkdir()
    (tmp_path / "intel-rapl:0" / "energy_uj").touch()
    assert about(doctor._energy_findings(guessed), "Processor").command.startswith("sudo chmod")
    assert about(doctor._energy_findings(seen()), "Processor")[2:] == ("Measured, by its power counters.", "")


def test_a_mac_without_libomp_and_a_full_disk(monkeypatch):
    def fail(name):
        raise OSError("Library not loaded: @rpath/libomp.dylib")

    monkeypatch.setattr(doctor, "import_module", fail)
    monkeypatch.setattr(doctor.platform, "system", lambda: "Darwin")
    assert about(doctor._library_findings(), "LightGBM").command == "brew install libomp"
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=1e6))
    assert next(doctor._store_findings()).command.startswith("export WHYREC_HOME=")


def test_a_folder_of_weights_is_at_hand_until_it_goes(tmp_path):
    assert doctor._is_downloaded(str(tmp_path)) and not doctor._is_downloaded(str(tmp_path / "moved"))


def test_a_bad_setting_is_named(monkeypatch):
    monkeypatch.setenv("WHYREC_CPU_WATTS", "lots")
    with pytest.raises(whyrec.SettingError, match="WHYREC_CPU_WATTS"):
        doctor.doctor()
