"""Who is compared with whom, on results whose figures are set here."""

import pandas as pd
import pytest

import whyrec
from whyrec.experiments import comparison_groups, default_models, verdicts
from whyrec.experiments.comparison_groups import race_table
from whyrec.experiments.embedding_cost import EmbeddingCost
from whyrec.render import costs
from whyrec.runs.manifest import Manifest
from whyrec.runs.run import RunSummary
from whyrec.store.datasets import dataset_info
from whyrec.training.registry import run_config

WHERE = {"device": "cpu", "energy": {"cpu": "estimated", "gpu": "unused"}, "hardware": {"cpu_model": "A"}}


def result(model, quality, seconds, kwh=1e-5, dataset="shop", seed=0, inputs=None, **fields):
    config = run_config(dataset, model, seed, **{"inputs": inputs} if inputs else {})
    manifest = WHERE | {
        "recipe": config.to_json(),
        "version": config.model_class.version,
        "metrics": {"map@12": quality, "map@1": quality, "mauc": quality},
        "cost": {"seconds": seconds, "kwh": kwh, "peak_bytes": 1, "parameters": 1, "bytes": 1},
        "counts_features": True,
        "feature_cost": {"seconds": 1, "kwh": 1e-6},
        "test_cost": {"seconds": 1, "kwh": 1e-6},
    }
    history = pd.DataFrame({"seconds": [seconds], "kwh": [kwh], "quality": [float("nan")]})
    return RunSummary(
        config, Manifest(**manifest | fields, cases=9, created="", validation={}, elapsed=1), history
    )


def test_the_default_race_has_two_groups_of_like_inputs():
    names = {group: set() for group in comparison_groups.COMPARISON_GROUPS}
    for config in default_models.race_configs(dataset_info("shop")):
        names[comparison_groups.comparison_group_of(config)].add((config.model, config.changed.get("inputs")))
    assert names[comparison_groups.PAPER_INPUT_GROUP] == {("tsetlin-paper", None), ("mlp", None)}
    assert {("gbdt", "full"), ("mlp", "full"), ("tsetlin", None), ("card", None)} < names[
        comparison_groups.FULL_INPUT_GROUP
    ]


def test_the_verdict_prices_readability_and_never_crosses_groups():
    results = [
        result("mlp", 0.11, 5),
        result("tsetlin-paper", 0.12, 15, 3e-5),
        result("tsetlin", 0.294, 10, 2e-5),
        result("card", 0.285, 4),
        result("gbdt", 0.3, 40, 5e-5, inputs="full"),
    ]
    sentences = verdicts.verdict(results)
    assert sentences[:2] == [
        "Today’s contest. With readable rules, Tsetlin scores 2.0% below Boosted trees (MAP@12 0.294 against "
        "0.300), and trains in 75% less time (by estimate, 60% less CO₂).",
        f"Against Boosted trees, full inputs, {results[3].label} scores 0.285 (−5.0%), and trains "
        "in 90% less time (by estimate, 80% less CO₂).",
    ]
    (paper,) = [sentence for sentence in sentences if sentence.startswith("The paper’s contest.")]
    assert "9.1% above Neural network" in paper and "3.0 times the CO₂" in paper
    assert not any("0.294" in sentence and "0.110" in sentence for sentence in sentences)
    assert len(set(sentences)) == len(sentences)
    assert race_table(results)["contest"].tolist() == ["today"] * 3 + ["paper"] * 2
    assert whyrec.project(race_table(results), 0, 365)["training_kwh"][0] == pytest.approx(5e-5)


def test_costs_that_do_not_compare_or_were_disturbed_are_not_passed_off():
    rival = result("gbdt", 0.3, 40, inputs="full")
    elsewhere = result("tsetlin", 0.29, 10, hardware={"cpu_model": "B"})
    assert "train" not in verdicts.readability_verdict([rival, elsewhere])[0]
    assert (
        "and trains in 75% less time."
        in verdicts.readability_verdict([rival, result("tsetlin", 0.29, 10, None)])[0]
    )
    disturbed = [rival, result("tsetlin", 0.29, 10, other_cores=1.5)]
    assert verdicts.verdict(disturbed)[-1].startswith("Other work disturbed 1 of these 2 runs")
    assert costs.cost_table(disturbed, 1)["Training time"].tolist() == ["40 s", "10 s (disturbed)"]


def test_a_wasteful_rival_does_not_flatter_the_rules():
    rivals = [result("gbdt", 0.301, 100, inputs="full"), result("gbdt", 0.3, 20, 2e-5, inputs="facts")]
    too_weak = result("logistic", 0.2, 1, inputs="full")
    first, sentence = verdicts.readability_verdict([*rivals, too_weak, result("card", 0.29, 10)])
    assert first.endswith("below Boosted trees (MAP@12 0.290 against 0.301).")
    assert sentence.startswith("Against Boosted trees, facts inputs, ")
    assert sentence.endswith("in 50% less time (by estimate, 50% less CO₂).")


def test_photo_models_meet_only_those_that_read_as_much_and_the_papers_pair_leads():
    scores = {"taste": (0.9, 1), "mf-elvis": (0.8, 1), "elvis": (0.702, 40), "brie": (0.7, 10)}
    results = [result(model, *both, both[1] * 1e-6, dataset="flowers") for model, both in scores.items()]
    today, paper = comparison_groups.split_by_group(results).values()
    assert [one.model for one in today] == ["taste"]
    assert verdicts.contest_verdict(paper) == (
        "BRIE is about level with ELVis, at a test MAUC of 0.700 against 0.702, and trains in 75% less time "
        "(by estimate, 75% less CO₂)."
    )
    assert verdicts.findings(paper)["Finding"][0].startswith("MF-ELVis has the higher test MAUC, 0.800")


def test_a_gap_within_noise_is_called_so():
    results = [result("gbdt", 0.3, 40, seed=seed, inputs="full") for seed in range(3)]
    results += [result("card", quality, 4, seed=seed) for seed, quality in enumerate((0.31, 0.29, 0.28))]
    assert "within the noise" in verdicts.readability_verdict(results)[0]


def test_embedding_is_shown_beside_a_photo_model():
    results, cost = (
        [result("brie", 0.7, 3, dataset="flowers")],
        EmbeddingCost(**WHERE, seconds=120, kwh=2e-3, sample=64),
    )
    assert costs.cost_table(results, 1, cost)["Embedding first"][0] == "2 min, 2 Wh"
    assert "takes 2 min and an estimated 2 Wh" in costs.embedding_note(results, cost)
    assert "has not been measured" in costs.embedding_note(results, None)


def test_the_verdict_says_when_the_rival_ranks_fewer_items():
    results = [
        result("card", 0.25, 5, dataset="giftshop"),
        result("gbdt", 0.2, 9, dataset="giftshop", inputs="facts"),
    ]
    (verdict,) = verdicts.readability_verdict(results)
    assert verdict.endswith("but that rival ranks only 400 items.")
