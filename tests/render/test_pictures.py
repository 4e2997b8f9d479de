"""The pictures are read back from their markup, as a browser would place them."""

import html
import json
import re

import numpy as np
import pandas as pd
import pytest

from tests.experiments.test_comparison_groups import result
from whyrec.purchases.explain.attribution import Attribution
from whyrec.purchases.features.attributes import Attribute
from whyrec.purchases.features.readable.basket import days_since_bought
from whyrec.purchases.features.readable.threshold_features import NEVER
from whyrec.render.pictures import race, shapley
from whyrec.render.pictures.plot_area import Axis
from whyrec.runs.run import RunSummary


def attribute(picture, name):
    return [json.loads(html.unescape(found)) for found in re.findall(f'data-{name}="(.*?)"', picture)]


def values_at(picture, side, positions):
    """Read positions off the picture's own labelled ticks."""
    ticks = re.findall(f'style="{side}:([\\d.]+)%"><span>(.*?)<', picture)
    at, labels = zip(*((10 * float(share), float(words.replace("−", "-"))) for share, words in ticks))
    return np.polyval(np.polyfit(at, labels, 1), positions)


@pytest.mark.parametrize(
    ("start", "stop", "labels"),
    [(0, 92, "0 20 40 60 80"), (0.205, 0.182, "0.185 0.190 0.195 0.200 0.205"), (-1.2, 3, "−1 0 1 2 3")],
)
def test_ticks_are_round(start, stop, labels):
    assert " ".join(Axis(start, stop).ticks().values()) == labels


def test_the_few_who_bought_a_product_are_shaded_high_and_a_missing_value_is_not_shaded():
    bought = shapley.shades(days_since_bought("Bought “Mug”", "“Mug”"), np.array([3.0, *[NEVER] * 49]))
    ages = shapley.shades(Attribute("Age", "customer"), np.array([np.nan, 20, *[60] * 48]))
    assert bought.tolist() == [4, *[0] * 49] and ages.tolist() == [-1, 0, *[4] * 48]


def test_each_dot_stands_at_its_value_and_the_steps_end_at_the_score():
    attributes = [Attribute("<b>Age", "customer"), Attribute("Visits", "customer")]
    values = np.array([[30.0, -4], [-10, 1], [0, 2]])
    found = Attribution(attributes, np.array([[20.0, 1], [30, 2], [40, 3]]), values, 50, True, 3)
    swarm = shapley.beeswarm(found, ["a", "<b>b", "c"], "")
    ((points, names, notes),) = attribute(swarm, "points")
    assert values_at(swarm, "left", [x for x, *_ in points]) == pytest.approx(values.T.ravel(), abs=0.05)
    assert (names[points[1][2]], notes[points[1][3]]) == ("<b>b", "<b>Age: 30\nmoves the score by −10")
    steps = shapley.waterfall(found, "", "Start")
    assert re.findall(r"</i></span><span>(.*?)<", steps) == ["50.00", "+30.00", "−4.00", "76.00"]
    assert "<b>" not in swarm + steps


def test_a_curve_ends_at_its_whole_cost_and_a_baseline_stands_at_its_own():
    card, again = result("card", 0.25, 10, 4e-5), result("buy-again", 0.2, 1, 2e-6)
    history = pd.DataFrame({"seconds": [1, 5], "kwh": [4e-6, 2e-5], "quality": [0.1, 0.22]})
    free = again.manifest.changed(cost=again.manifest.cost.changed(parameters=0))
    runs = [
        RunSummary(again.config, free, again.history.assign(quality=0.15)),
        RunSummary(card.config, card.manifest, history),
    ]
    picture = race.race_picture(race.lanes(runs), "purchases", 500)
    (x, y), (baseline_x, _) = attribute(picture, "course")
    assert values_at(picture, "left", [*x, baseline_x[-1]]) == pytest.approx([2, 10, 20, 1], abs=0.05)
    assert values_at(picture, "top", y) == pytest.approx([0.1, 0.22, 0.22], abs=1e-3)
    rows = re.findall(r"</b><span>([^<]+)</span></td><td>(.*?)</td><td>(.*?)</td>", picture)
    assert (
        rows == [("Card", "0.250", "20 mg"), ("Buy again", "0.200", "1 mg")] and "estimated (mg)" in picture
    )


def test_a_race_with_no_reading_yet_names_its_models():
    card, tsetlin = result("card", 0, 0).config, result("tsetlin", 0, 0).config
    picture = race.race_picture(race.lanes([], [(card, [{"seconds": 0}]), (tsetlin, [])]), "purchases", 500)
    assert "Card</span></td><td>training" in picture and "Tsetlin</span></td><td>to come" in picture
