"""Proposing shared rules of several conditions: by Tsetlin machines, or at random as a control."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from whyrec.purchases.models.points.rule_grammar import RuleGrammar
from whyrec.tsetlin.machine import Machine, shuffle_with_labels
from whyrec.tsetlin.packing import pack_rows
from whyrec.tsetlin.selection.forward_selection import Literals
from whyrec.tsetlin.selection.softmax_loss import Evaluation, RankingLists

# Each rule's sign.
Pool = dict[Literals, int]

MOST_CONDITIONS = 3
_ROWS_PER_CLASS = 6000
_TEAMS_TOGETHER = 4
_FACTS_PER_TEAM = 4


def propose_with_machines(
    grammar: RuleGrammar,
    lists: RankingLists,
    evaluation: Evaluation,
    machine: Machine,
    teams: int,
    epochs: int,
    rng: np.random.Generator,
) -> Pool:
    """Train Tsetlin machines on the residuals of the rules so far, and return their clauses as rules.

    Purchases are drawn by how little they were expected, and other pairs by how much. So the rules so far
    cannot tell the two apart, and whatever can is new. For variety, each few teams see a few of the facts,
    with a specificity of their own.
    """
    residuals = lists.targets - evaluation.expected
    if not (residuals > 0).any() or not (residuals < 0).any() or not len(grammar.usable):
        return {}
    count = min(_ROWS_PER_CLASS, 4 * int(np.count_nonzero(lists.targets)))
    missed = lists.systematic_sample(residuals.clip(0), 4 * count, rng)
    expected = lists.systematic_sample((-residuals).clip(0), 4 * count, rng)
    bits = lists.bits[np.r_[missed, expected]]

    def sampler(team: int, stream: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        chosen = stream.choice(len(missed), count, replace=False)
        return shuffle_with_labels(chosen, len(missed) + chosen, stream)

    pool, encoding = Pool(), grammar.encoding
    usable = np.unique(grammar.usable % len(encoding))
    for first in range(0, teams, _TEAMS_TOGETHER):
        facts = rng.permutation(np.unique(encoding.source[usable]))[:_FACTS_PER_TEAM]
        # Whether they have bought it is the context for most other facts.
        seen = usable[np.isin(encoding.source[usable], facts) | grammar.is_context[usable + len(encoding)]]
        specificity = max(1.0, machine.specificity * 2 ** rng.uniform(-1, 1))
        varied = replace(machine, features=len(seen), specificity=specificity, seed=int(rng.integers(2**31)))
        banks = range(min(_TEAMS_TOGETHER, teams - first))
        rules = varied.fit(pack_rows(bits[:, seen]), sampler, banks, epochs)
        literal_of = np.r_[seen, seen + len(encoding)]
        for clause in dict.fromkeys(tuple(rules.clause(index)) for index in range(len(rules.weights))):
            pool.update(_rules_in_clause(grammar, literal_of[list(clause)].tolist()))
    return pool


def _rules_in_clause(grammar: RuleGrammar, clause: list[int]) -> Iterator[tuple[Literals, int]]:
    """Yield the allowed rules within a clause, with their signs.

    They are its favourable conditions and its unfavourable ones, each whole and two at a time.
    """
    for sign in (1, -1):
        whole = grammar.allowed_rule(clause, sign)
        for rule in (whole, *(grammar.allowed_rule(pair, sign) for pair in combinations(whole, 2))):
            if 1 < grammar.count_conditions(rule) <= MOST_CONDITIONS:
                yield rule, sign


def propose_at_random(grammar: RuleGrammar, like: Pool, rng: np.random.Generator) -> Pool:
    """Return random rules, as many and as long as those of `like`, to show what the machine adds."""
    pool, usable = Pool(), grammar.usable
    for length in map(len, like):
        for _ in range(1000):
            clause, sign = rng.choice(usable, length).tolist(), int(rng.choice([1, -1]))
            rule = grammar.allowed_rule(clause, sign)
            if len(rule) == length and grammar.count_conditions(rule) > 1 and rule not in pool:
                pool[rule] = sign
                break
    return pool
