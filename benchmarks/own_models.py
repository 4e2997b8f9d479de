"""Plugged-in models: what whyrec adds to their time, how well influences are sampled, and their scores.

python -m benchmarks.own_models [overhead] [sampling] [lists] [quality]
"""

import sys
import time
from contextlib import contextmanager
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np

import whyrec
from benchmarks.common import empty_store, gap, import_complete_journey, in_own_process
from whyrec.data.time_windows import PredictionTask, ProtocolSettings
from whyrec.plugins.discovery import PURCHASE_MODELS
from whyrec.plugins.user_code import purchases_table
from whyrec.purchases.explain import influences
from whyrec.purchases.features.histories import Histories
from whyrec.store.datasets import dataset_info, open_dataset

CASES, ITEMS = 100, 100


@contextmanager
def processor_time():
    watch, start = SimpleNamespace(seconds=None), time.process_time()
    yield watch
    watch.seconds = time.process_time() - start


def bare(name, task):
    """Time one fit and one scoring of the test customers, with the tables already made."""
    data, model = task.data, PURCHASE_MODELS[name].kind()
    past, _ = purchases_table(
        data, Histories.before(data, np.arange(data.customers_before(task.start)), task.start)
    )
    test_table = purchases_table(
        data, Histories.before(data, task.held_out(task.catalogue).customers, task.start)
    )
    with processor_time() as watch:
        model.fit(past, data.items.index[task.catalogue])
        model.score(*test_table)
    return watch.seconds


def one_overhead(name, validation):
    """Print what whyrec adds to a model's time. Run it in a new process, to count starting the meter."""
    task, train = (
        PredictionTask.test(open_dataset(dataset_info("giftshop")), ProtocolSettings()),
        whyrec.train,
    )
    for when in ("first run of a process", "later run"):
        alone = sum(bare(name, one) for one in [task, task.earlier()][: 1 + validation])
        with processor_time() as watch:
            train("giftshop", name, force=True, validation=validation)
        print(
            f"{name}, {1 + validation} fits, {when}: bare {alone:.1f} s, through whyrec {watch.seconds:.1f} "
            f"s, allowed {1.2 * alone + 2:.1f} s",
            flush=True,
        )


def overhead():
    for name in ("ease", "als"):
        for validation in (False, True):
            in_own_process(one_overhead, name, validation)


def long_histories(data, day):
    """Return long customer histories, each cut down to the 100 items bought most recently."""
    everyone = Histories.before(data, np.arange(data.customers_before(day)), day)
    for row in np.flatnonzero(np.diff(everyone.matrix(len(data.items)).indptr) >= ITEMS)[:CASES]:
        history = everyone.slice(row, row + 1)
        _, from_the_end = np.unique(history.items[::-1], return_index=True)
        yield influences.histories_with_only(history, from_the_end.argsort().argsort()[None] < ITEMS)


def sampling():
    """Print how well sampled influences match the model's own, or else up to 160 other random orders."""
    for name, settings in (
        ("ease", {}),
        ("als", {"factors": 64}),
        ("tsetlin", {}),
        ("gbdt", {"inputs": "facts"}),
    ):
        run = whyrec.train("giftshop", name, validation=False, **settings)
        model = run.recommender.model
        agreed, calls = [], []
        for history in long_histories(model.features.data, model.task.start):
            scores = model.score(model.features.inputs(history))[0]
            is_new = ~np.isin(model.features.catalogue, history.items)
            places = np.array([scores.argmax(), np.where(is_new, scores, -np.inf).argmax()])
            exact = influences.measure_influences(
                model, history, places, 1, 160, run.explainer.exact_influences
            ).values
            influences._starting_scores.cache_clear()
            with patch.object(model, "score", wraps=model.score) as score:
                found = influences.measure_influences(model, history, places, 0, influences.ORDERS, None)
            calls.append(score.call_count)
            agreed.append(exact[found.values.argmax(axis=0), [0, 1]] >= exact.max(axis=0) - 1e-6)
        first, new = np.mean(agreed, axis=0)
        print(
            f"{name}: at most {max(calls)} calls; the same strongest purchase in {first:.0%} of "
            f"{len(agreed)} for the first item, and {new:.0%} for the first new one",
            flush=True,
        )


def lists():
    for name in ("gbdt", "ease", "mlp", "als"):
        run = whyrec.train("giftshop", name, validation=False)
        customers = run.data.customers.index[::10]
        list(run.lists(customers[:2]))
        with processor_time() as watch:
            list(run.lists(customers))
        print(
            f"{name}: {1000 * watch.seconds / len(customers):.0f} ms for a list with its reasons", flush=True
        )


def quality():
    for dataset in ("giftshop", import_complete_journey()):
        card = whyrec.train(dataset, "card", validation=False)
        for name, settings in (("ease", {}), ("ease", {"repeat": 0}), ("als", {})):
            run = whyrec.train(dataset, name, validation=False, **settings)
            shown = ", ".join(f"{key} {run.metrics[key]:.4f}" for key in ("map@12", "first_time_map@12"))
            print(f"{dataset} | {name} {settings}: {shown}; against the card {gap(run, card)}", flush=True)


if __name__ == "__main__":
    with empty_store():
        for part in (overhead, sampling, lists, quality):
            if part.__name__ in (sys.argv[1:] or [part.__name__]):
                part()
