"""Verdicts and projections, on results whose figures are set here."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import whyrec
from whyrec.experiments import comparison, verdicts
from whyrec.metering.carbon import grams_per_kwh
from whyrec.metering.usage import describe_metering
from whyrec.runs.manifest import Manifest
from whyrec.runs.run import RunSummary
from whyrec.training.registry import restore_config, run_config


def result(model, quality, curve, seed=0, energy="measured", processor="A", watts=36):
    """`curve` is {seconds: validation quality}, at a steady power."""
    seconds = np.array(list(curve), float)
    kwh = seconds * watts / 3.6e6
    manifest = {
        "recipe": (config := run_config("gallery", model, seed)).to_json(),
        "device": "cpu",
        "metrics": {"mauc": quality},
        "cost": {"seconds": seconds[-1], "kwh": kwh[-1], "peak_bytes": 1, "parameters": 1, "bytes": 1},
        "feature_cost": {"seconds": 1, "kwh": 1e-5},
        "test_cost": {"seconds": 1, "kwh": 2e-6},
        "cases": 100,
        "energy": {"cpu": energy, "gpu": "unused", "memory": "estimated"},
        "hardware": {"cpu_model": processor, "cpu_count": 2},
    }
    return RunSummary(
        config,
        Manifest(**manifest, version=config.model_class.version, created="", validation={}, elapsed=1),
        pd.DataFrame({"seconds": seconds, "kwh": kwh, "quality": list(curve.values())}),
    )


FAST, SLOW = {2: 0.5, 4: 0.62, 6: 0.7}, {5: 0.5, 10: 0.6, 15: 0.59}


def test_the_verdict_compares_costs_at_the_rivals_best():
    sentences = verdicts.verdict([result("elvis", 0.6, SLOW, watts=72), result("brie", 0.7, FAST)])
    assert sentences == [
        "BRIE has the higher test MAUC, 0.700, against 0.600 for ELVis, and trains with 77% less CO₂, in 56% "
        "less time.",
        "BRIE reached the best validation MAUC of ELVis with 80% less CO₂, in 60% less time.",
        "With one run of a model, a small difference may be noise.",
    ]


def test_with_estimated_power_it_leads_with_time():
    results = [result("elvis", 0.6, SLOW, energy="estimated"), result("brie", 0.7, FAST)]
    assert verdicts.quality_and_cost_verdict(results)[1].endswith(
        "in 60% less time (by estimate, 60% less CO₂)."
    )


def test_it_says_when_the_winner_was_dearer_or_never_got_there():
    assert (
        "5.0 times the CO₂"
        in verdicts.quality_and_cost_verdict([result("brie", 0.7, SLOW), result("elvis", 0.6, {2: 0.55})])[1]
    )
    assert (
        "did not reach"
        in verdicts.quality_and_cost_verdict([result("brie", 0.7, SLOW), result("elvis", 0.6, FAST)])[1]
    )


@pytest.mark.parametrize(("gaps", "noisy"), [((0.02, -0.01, 0.01), True), ((0.02, 0.021, 0.019), False)])
def test_a_gap_within_noise_is_called_so(gaps, noisy):
    results = [result("elvis", 0.6, SLOW, seed) for seed in range(3)]
    results += [result("brie", 0.6 + gap, FAST, seed) for seed, gap in enumerate(gaps)]
    assert ("within the noise" in verdicts.quality_and_cost_verdict(results)[0]) == noisy
    assert (stats.ttest_1samp(gaps, 0).pvalue > 0.05) == noisy


def test_costs_from_different_hardware_are_not_compared():
    results = [result("elvis", 0.6, SLOW, processor="B"), result("brie", 0.7, FAST)]
    assert "not compared" in verdicts.quality_and_cost_verdict(results)[1]
    assert "do not compare" in describe_metering([one.manifest for one in results])


def test_a_projection_worked_out_in_full():
    # 6 s at 36 W is 6e-5 kWh, features add 1e-5, and a request takes 2e-6 / 100.
    year = whyrec.project(
        comparison.quality_and_cost_table([result("brie", 0.7, FAST)]), 1000, 5, "france"
    ).iloc[0]
    assert (year["training_kwh"], year["serving_kwh"]) == pytest.approx((73 * 7e-5, 365_000 * 2e-8))
    assert year["co2_grams"] == pytest.approx(0.01241 * grams_per_kwh("France"))
    assert year["litres_boiled"] == pytest.approx(0.01241 / 0.093, rel=1e-3)


def test_only_repeats_share_a_label():
    def variant(**changes):
        manifest = usual.manifest.changed(**changes)
        return RunSummary(restore_config(manifest, "This run"), manifest, usual.history)

    usual = result("brie", 0.7, FAST)
    config = usual.manifest.config
    other_data = config.changed(dataset=replace(config.dataset, fingerprint="earlier"))
    no_curve = config.changed(settings=config.settings | {"validation": False})
    results = [usual, variant(device="cuda"), variant(config=other_data), variant(config=no_curve)]
    table = comparison.quality_and_cost_table([*results, result("brie", 0.7, FAST, seed=1)])
    assert table["label"].is_unique and table["runs"].tolist() == [2, 1, 1, 1]
