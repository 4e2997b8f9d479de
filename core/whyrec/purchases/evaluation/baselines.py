"""The two obvious models, which every run is measured beside."""

import numpy as np
import pandas as pd

from whyrec.data.time_windows import PredictionTask, Window
from whyrec.purchases.evaluation.metrics import LIST_LENGTH, evaluate_lists
from whyrec.purchases.features.encoding import Encoding
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.features.inputs import Features
from whyrec.purchases.models.baselines import BuyAgain, Popularity
from whyrec.purchases.models.ranking import best_and_new
from whyrec.runs.figures import Figures, measure_figures

BASELINES = (BuyAgain, Popularity)


def baseline_cases(task: PredictionTask, window: Window) -> dict[str, pd.DataFrame]:
    """Return each baseline's metrics at 12 for each customer of a window. They rank the whole shop."""
    # The baselines read their facts as they are, so there is nothing to fit.
    arrays = {"catalogue": task.items_by_sales} | Encoding.from_ranges([]).to_arrays("facts")
    arrays["facts.keys"] = np.frombuffer(" ".join(BuyAgain.facts).encode(), np.uint8)
    features = Features(task.data, task.settings.history, arrays)
    histories = Histories.before(task.data, window.customers, window.start)
    cases = {}
    for baseline in BASELINES:
        model = baseline(baseline.schema.parse({}), {}, features)
        lists = best_and_new(model, histories, LIST_LENGTH, LIST_LENGTH)
        cases[baseline.name] = evaluate_lists(features.catalogue, window, histories, *lists).filter(
            like="@12"
        )
    return cases


def figures_beside_baselines(cases: pd.DataFrame, task: PredictionTask) -> Figures:
    """Return the main figures of a run's test `cases`, with the baselines' on the same customers."""
    figures = measure_figures(cases)
    if not task.settings.catalogue_only:
        for name, theirs in baseline_cases(task, task.held_out(task.catalogue)).items():
            for metric, figure in figures.items():
                figure[name] = float(theirs[metric].mean())
    return figures
