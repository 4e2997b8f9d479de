"""Starting from the obvious models, and leaving them only as far as separate training windows bear it out.

A few windows are a few seasons, and what one teaches may not hold in the next. So each window is scored by
weights that were fitted without it. The final rules imitate the blend of learned and obvious scores that did
best. With one window, or where no blend is reliably ahead, the rules are the obvious model itself.

A blend is reliably ahead if it leads on average, and is clearly behind in no window.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np

from whyrec.purchases.features.inputs import Features
from whyrec.purchases.models.points.rule_learner import RuleLearner
from whyrec.purchases.models.points.training_lists import RECENT_RANK, TrainingPairs, without_window
from whyrec.tsetlin.selection.forward_selection import Candidate, ClauseSelector, Weights

# Buy-again as log odds: so much for the log of the times bought, and a little for the log of the sales rank.
_HABIT, _SALES = 3.5, 0.65
_LAST_RANK = 10_000
# The obvious scores' shares that are tried, in multiples of one training window's.
_SHARES = (0.5, 1, 2)
# Own rules add up without limit, which overrates a long history's best new items. These leads for a repeat,
# in log odds, are tried against that.
_REPEAT_LEADS = (0, 0.5, 1, 1.5)
_CUSTOMERS_TRIED = 2400
# Where fewer purchases than this share are repeats, best sellers may be the better obvious model.
_FEW_REPEATS = 0.05
# In the obvious model, in log odds: a first purchase outweighs any own rules, and a further one all sales.
_FIRST_STEP, _FURTHER_STEP, _RANK_STEP = 10.0, 4.0, 0.5
_OBVIOUS_THRESHOLDS = {"bought": (1, 2, 3, 4, 5, 7, 10), RECENT_RANK: (21, 101, 6, 501, 51, 11, 2001)}


def start_from_obvious(learner: RuleLearner, pool: Sequence[Candidate], weights: Weights) -> Weights | None:
    """Make the learner's selector imitate the best blend. If none pays, return the obvious model's rules."""
    pairs, windows = learner.pairs, len(learner.examples.windows)
    customers = np.unique(pairs.rows)
    is_tried = np.isin(pairs.rows, customers[:: 1 + len(customers) // _CUSTOMERS_TRIED])
    tried, rows = pairs.only(is_tried), learner.examples.features.facts.rows
    times, rank = (
        pairs.facts[rows["bought"]],
        np.log(pairs.facts[rows[RECENT_RANK]].clip(max=_LAST_RANK) + 10),
    )
    buy_again, best_sellers = (
        tried.average_precisions((10 * habit - rank)[is_tried]) for habit in (times.clip(max=50), 0)
    )
    with_habit = (
        pairs.is_repeat[pairs.labels].mean() >= _FEW_REPEATS or buy_again.mean() >= best_sellers.mean()
    )
    if windows > 1:
        obvious = with_habit * _HABIT * np.log1p(times) - _SALES * (rank - np.median(rank[pairs.labels]))
        held_out, own = _held_out_scores(learner, pool, weights), learner.own_scores
        blends = [(min(1, share / (1 + windows)), lead) for share, lead in product(_SHARES, _REPEAT_LEADS)]

        def blend(learned: np.ndarray, share: float, lead: float) -> np.ndarray:
            return (1 - share) * learned + share * obvious + lead * pairs.is_repeat

        baseline = buy_again if with_habit else best_sellers
        gains = [
            _reliable_gain(
                tried,
                tried.average_precisions((blend(held_out, *one) + own + learner.lists.tie_breaks)[is_tried])
                - baseline,
            )
            for one in blends
        ]
        if max(gains) > -np.inf:
            _imitate(learner, blend(learner.lists.scores(weights), *blends[int(np.argmax(gains))]))
            return None
    rules = obvious_rules(learner.examples.features, with_habit)
    _imitate(learner, learner.lists.scores(rules))
    return rules


def _imitate(learner: RuleLearner, scores: np.ndarray) -> None:
    """Make the learner's selector fit these scores of the pairs, in place of the purchases."""
    learner.rebuild_lists(scores)
    lists = learner.selector.lists.with_soft_targets(learner.by_row(scores))
    learner.selector = ClauseSelector(lists, learner.rng)


def _held_out_scores(learner: RuleLearner, pool: Sequence[Candidate], weights: Weights) -> np.ndarray:
    """Score each window's pairs with the same rules, refitted on the other windows."""
    scores, window_of = np.empty(len(learner.pairs.rows), np.float32), learner.window_of
    for window in range(len(learner.examples.windows)):
        selector = ClauseSelector(without_window(learner.selector.lists, window_of == window), learner.rng)
        inside = learner.pairs.windows == window
        scores[inside] = learner.lists.scores(selector.refit(pool, weights, steps=2))[inside]
    return scores


def _reliable_gain(pairs: TrainingPairs, gains: np.ndarray) -> float:
    """Return the windows' mean gain in AP@12, or -inf if it is below 0 or any window is clearly behind."""
    windows = pairs.windows[np.unique(pairs.rows, return_index=True)[1]]
    by_window = [gains[windows == window] for window in np.unique(windows)]
    mean = float(np.mean([one.mean() for one in by_window]))
    is_behind = any(one.mean() < -2 * one.std() / np.sqrt(len(one)) for one in by_window)
    return -np.inf if is_behind or mean < 0 else mean


def obvious_rules(features: Features, with_habit: bool) -> Weights:
    """Return buy-again as rules, or best sellers alone, with the rules that matter most first."""
    rules, encoding = Weights(), features.fact_encoding
    feature_of = {asked: feature for feature, asked in enumerate(zip(encoding.source, encoding.low))}
    for times, rank in zip(*_OBVIOUS_THRESHOLDS.values()):
        if with_habit:
            rules[feature_of[features.facts.rows["bought"], times],] = (
                _FURTHER_STEP if times > 1 else _FIRST_STEP
            )
        if (feature := feature_of.get((features.facts.rows[RECENT_RANK], rank), -1)) >= 0:
            rules[feature + len(encoding),] = _RANK_STEP
    return rules
