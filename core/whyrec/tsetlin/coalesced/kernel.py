"""The coalesced machine's training kernel, and its NumPy twin, which says what the kernel does.

A clause holds if the example has any of its included features. That is, by De Morgan's law, the opposite of a
conjunction of negated literals. So only the automata of the example's own features can change the clause's
output, and only they are touched.

`states` is int8 [features, clauses], and an automaton above 0 includes its feature. `weights` is int16
[outputs, clauses]. `members` [clauses, limit] lists each clause's included features, then -1.
"""

import numpy as np
from numba import njit

from whyrec.tsetlin.kernels.lanes import nonzero_bytes, popcount, prefetch

DEEPEST = 127
MAX_WEIGHT = 30_000
# `noise` holds this many uniform 16-bit draws, and then one more for each clause.
NOISE_OFFSETS = 1 << 16


def learn_reference(
    states: np.ndarray,
    members: np.ndarray,
    weights: np.ndarray,
    bias: np.ndarray,
    row_bounds: np.ndarray,
    features: np.ndarray,
    target_bounds: np.ndarray,
    outputs: np.ndarray,
    signs: np.ndarray,
    offsets: np.ndarray,
    noise: np.ndarray,
    threshold: int,
    resistance: int,
    min_weight: int,
    start: int,
) -> None:
    """Learn from each example in turn, changing `states`, `members`, `weights` and `bias`.

    Example i has features[row_bounds[i]:row_bounds[i + 1]]. Within its `target_bounds` are the `outputs` that
    it teaches, each with a sign: 1 for yes and -1 for no. Its random draws start at noise[offsets[i]].
    """
    clauses = states.shape[1]
    for row, offset in enumerate(offsets):
        present = features[row_bounds[row] : row_bounds[row + 1]]
        matches = (states[present] > 0).sum(axis=0)
        feedback = np.zeros(clauses, np.int64)
        for number, target in enumerate(range(target_bounds[row], target_bounds[row + 1])):
            output, sign = outputs[target], int(signs[target])
            own = weights[output].astype(np.int64)
            votes = bias[output] + own[matches > 0].sum()
            # The further the votes are from the threshold on the right side, the likelier an update.
            draw = int(noise[(offset + clauses + number) % NOISE_OFFSETS])
            if draw * 2 * threshold >> 16 < threshold - sign * votes:
                feedback += sign * own
                weights[output] = np.clip(own + sign * (matches > 0), min_weight, MAX_WEIGHT)
                bias[output] += sign
        draws = noise[offset : offset + clauses].astype(np.int64)
        for clause in np.flatnonzero((np.abs(feedback) > draws * resistance >> 16) & (matches < 2)):
            column = states[:, clause]
            for feature in present[column[present] > 0] if matches[clause] else present:
                if feedback[clause] < 0:
                    column[feature] = max(column[feature], 1 - DEEPEST) - 1
                elif column[feature] == 0 and np.count_nonzero(column > 0) == members.shape[1]:
                    # A feature that finds the clause full pushes its weakest member a step, and starts again.
                    column[np.where(column > 0, column, np.inf).argmin()] -= 1
                    column[feature] = start
                else:
                    column[feature] = min(column[feature], DEEPEST - 1) + 1
    members[:] = -1
    for own, column in zip(members, states.T):
        own[: np.count_nonzero(column > 0)] = np.flatnonzero(column > 0)


@njit(inline="always")
def _drop_member(members: np.ndarray, clause: int, feature: int) -> None:
    """Take a feature out of a clause's list, and close the gap."""
    kept = 0
    for slot in range(members.shape[1]):
        member, members[clause, slot] = members[clause, slot], -1
        if member != feature:
            members[clause, kept] = member
            kept += 1


@njit(inline="always")
def _weaken(states: np.ndarray, members: np.ndarray, clause: int) -> None:
    """Move a full clause's weakest member one step toward exclusion."""
    weakest = members[clause, 0]
    for slot in range(1, members.shape[1]):
        member = members[clause, slot]
        if (states[member, clause], member) < (states[weakest, clause], weakest):
            weakest = member
    states[weakest, clause] -= 1
    if states[weakest, clause] == 0:
        _drop_member(members, clause, weakest)


@njit(nogil=True, cache=True)
def learn(
    states: np.ndarray,
    members: np.ndarray,
    weights: np.ndarray,
    bias: np.ndarray,
    row_bounds: np.ndarray,
    features: np.ndarray,
    target_bounds: np.ndarray,
    outputs: np.ndarray,
    signs: np.ndarray,
    offsets: np.ndarray,
    noise: np.ndarray,
    threshold: int,
    resistance: int,
    min_weight: int,
    start: int,
) -> None:
    """Do what `learn_reference` does. A clause's `members` are in no set order."""
    clauses = states.shape[1]
    # The casts keep each loop in narrow integers, so that a vector holds many clauses.
    matches, holds = np.empty(clauses, np.uint8), np.empty(clauses, np.int16)
    feedback, moves = np.empty(clauses, np.int32), np.zeros(-(-clauses // 64) * 64, np.uint8)
    floor, ceiling, scale = np.int16(min_weight), np.int16(MAX_WEIGHT), np.uint32(resistance)
    for row in range(len(offsets)):
        first, last, offset = row_bounds[row], row_bounds[row + 1], offsets[row]
        matches[:] = 0
        for index in range(first, last):
            # The tables outgrow the cache, so each row is asked for two turns before it is needed.
            prefetch(states, features[min(index + 2, len(features) - 1)] * clauses, clauses)
            feature = np.uint64(features[index])
            for clause in range(clauses):
                found = np.uint8(matches[clause] + np.uint8(states[feature, clause] > 0))
                matches[clause] = min(found, np.uint8(2))
        for clause in range(clauses):
            holds[clause], feedback[clause] = matches[clause] > 0, 0

        for target in range(target_bounds[row], target_bounds[row + 1]):
            prefetch(weights, outputs[min(target + 2, len(outputs) - 1)] * clauses, clauses)
            output, sign, votes = np.uint64(outputs[target]), np.int16(signs[target]), np.int32(0)
            for clause in range(clauses):
                votes = np.int32(votes + np.int32(weights[output, clause]) * np.int32(holds[clause]))
            draw = np.int64(noise[(offset + clauses + target - target_bounds[row]) % NOISE_OFFSETS])
            if draw * 2 * threshold >> 16 < threshold - sign * (votes + bias[output]):
                bias[output] += sign
                for clause in range(clauses):
                    weight = weights[output, clause]
                    feedback[clause] += np.int16(sign * weight)
                    weights[output, clause] = min(
                        max(np.int16(weight + sign * holds[clause]), floor), ceiling
                    )

        draws, present = noise[offset : offset + clauses], features[first:last]
        for clause in range(clauses):
            needed = np.int32(np.uint32(np.uint32(draws[clause]) * scale) >> np.uint32(16))
            moves[clause] = (np.int32(abs(feedback[clause])) > needed) & (matches[clause] < 2)
        for base in range(0, clauses, 64):
            moving = nonzero_bytes(moves, base)
            while moving:
                rest = moving & (moving - np.uint64(1))
                one = np.uint64(base + popcount((moving ^ rest) - np.uint64(1)))
                moving, step = rest, 1 if feedback[one] > 0 else -1
                is_on = matches[one] > 0
                # In a function of its own, even an inlined one, this loop makes the kernel far slower.
                for index in range(len(present)):
                    feature = np.uint64(present[index])
                    state = states[feature, one]
                    if not is_on and (state < 0 or step < 0):
                        states[feature, one] = max(state + step, -DEEPEST)
                    elif not is_on and members[one, -1] >= 0:
                        _weaken(states, members, one)
                        states[feature, one] = start
                    elif not is_on:
                        slot = 0
                        while members[one, slot] >= 0:
                            slot += 1
                        members[one, slot], states[feature, one] = feature, 1
                    elif state > 0:
                        states[feature, one] = min(state + step, DEEPEST)
                        if state + step == 0:
                            _drop_member(members, one, present[index])
                        break
