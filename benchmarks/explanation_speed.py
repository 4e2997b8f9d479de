"""Exact Shapley values against KernelExplainer, a large beeswarm, and counterfactuals, on giftshop."""

import sys
import timeit
from dataclasses import replace

import numpy as np
import shap

import whyrec
from benchmarks.common import empty_store, stopwatch
from whyrec.purchases.explain.attribution import background_histories
from whyrec.purchases.explain.clauses.item_clauses import ItemClauses
from whyrec.render.pictures.shapley import beeswarm


def scorer(model, place, players):
    """Return a function that scores an item from its players' values alone.

    shap then pays for no column that goes unread.
    """
    reading, banks = ItemClauses(model, place), []
    for name, bank in reading.banks.items():
        if bank:
            (encoding, offset), (rules, used) = reading.encoding(name), bank.compact()
            encoding = encoding.only(used)
            banks.append(
                (rules, replace(encoding, source=np.searchsorted(players, offset + encoding.source)))
            )
    return lambda values: sum(rules.scores(encoding.columns(values.T))[:, 0] for rules, encoding in banks)


def against_kernel_explainer(run, item, customers):
    """Time exact Shapley values against shap's KernelExplainer.

    Both get the same rows, players and 100 background customers, and are set up off the clock.
    """
    model, features, place = (
        run.recommender.model,
        run.recommender.features,
        np.array([run.recommender.place(item)]),
    )
    histories = run.recommender.histories(customers, None)
    background = features.inputs(background_histories(run.data, histories.day, run.seed), place)
    crowd, one = features.inputs(histories, place), features.inputs(histories.slice(0, 1), place)
    explain = run.explainer.shapley_function(background)
    with stopwatch() as together:
        exact = explain(crowd)
    alone = min(timeit.repeat(lambda: explain(one), number=20, repeat=3)) / 20
    attributes = run.explainer.attribution(histories.slice(0, 1), place[0]).attributes
    players = np.array([features.attributes.index(attribute) for attribute in attributes])
    explainer = shap.KernelExplainer(scorer(model, place[0], players), background.table()[:, players])
    with stopwatch() as kernel:
        sampled = explainer.shap_values(crowd.table()[:5, players], silent=True, l1_reg=False)
    theirs, ours = kernel.seconds / 5, together.seconds / len(customers)
    error = np.abs(sampled - exact[:5, players]).sum() / np.abs(exact[:5, players]).sum()
    print(
        f"{run.model}: KernelExplainer {1000 * theirs:.0f} ms a row, {error:.0%} off; exact "
        f"{1000 * ours:.3f} ms a row among "
        f"{len(customers):,} ({theirs / ours:,.0f}x), {1000 * alone:.2f} ms for a row alone "
        f"({theirs / alone:,.0f}x)"
    )


def measure(run):
    rng, item = np.random.default_rng(0), run.catalogue[0]
    customers = rng.choice(
        run.data.customers.index[: run.data.customers_before(run.recommender.day(None))], 1000, replace=False
    ).tolist()
    for _ in range(2):
        with stopwatch() as swarm:
            result = run.recommender.attribution(customers, item, None)
            beeswarm(result, customers, "")
    print(f"{run.model}: a beeswarm of 1,000 customers, from ids to its HTML, {swarm.seconds:.2f} s")
    against_kernel_explainer(run, item, customers)

    times, answers = [], []
    for customer in customers[:40]:
        target = run.recommend(customer, rng.integers(2, 25))["item"].iloc[-1]
        with stopwatch() as watch:
            answers.append(run.counterfactuals(customer, target))
        times.append(watch.seconds)
    found, proved = sum(bool(answer.options) for answer in answers), sum(answer.minimal for answer in answers)
    print(
        f"{run.model}: lifting one of ranks 2 to 24 to first takes a median of {np.median(times):.2f} s, "
        "95th percentile "
        f"{np.percentile(times, 95):.2f} s; of {len(times)}, {found} found and {proved} proved smallest",
        flush=True,
    )


if __name__ == "__main__":
    with empty_store():
        for name in sys.argv[1:] or ("tsetlin", "card", "tsetlin-paper"):
            measure(whyrec.train("giftshop", name, validation=False))
