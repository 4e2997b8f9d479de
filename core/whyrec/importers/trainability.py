"""Whether models can learn from a dataset and be tested on it, and if not, which window would let them."""

import numpy as np

from whyrec.data.purchase_data import PurchaseData
from whyrec.data.time_windows import PredictionTask, ProtocolSettings
from whyrec.errors import Message, Remedy

# With fewer returning customers than this to learn from, hardly any rule outweighs its penalty.
_FEW = 10
_WINDOWS = (1, 2, 3, 5, 7, 10, 14, 21, 30, 45, 60, 90, 120, 180, 270, 365)


def training_problems(data: PurchaseData, settings: ProtocolSettings) -> tuple[str, list[str]]:
    """Return the caveat that stops all training, or "", and the warnings about too little data.

    It warns if nobody returns, if the test window has no returning customer, or if there are under ten to
    learn from. The caveat is shown wherever the dataset is, so only the warnings hold a remedy.
    """
    bounds = np.unique(data.customer_bounds)
    if (data.day_of[bounds[:-1]] == data.day_of[bounds[1:] - 1]).all():
        cause = "No customer bought on two different days, so no window leaves anything to learn from."
        hint = " If each order has its own customer id, use another, such as an email: "
        return cause, [Message(cause, hint, Remedy("columns", {"customer": None}), ".")]
    task = PredictionTask.test(data, settings)
    if obstacle := task.obstacle():
        cause = obstacle[0]
        advice, remedy = _better_window(data, settings) or ("No window helps. Import a longer history", None)
        return f"{cause} {advice}.", [_with_advice(cause, advice, remedy)]
    learners, cases = _count_customers(task)
    found: list[str] = []
    if not cases:
        found.append(
            f"No returning customer bought in the test window, the last {settings.window} days, so models "
            "cannot be scored."
        )
    if learners < _FEW:
        found.append(
            f"Models would learn from only {learners} returning customer{'s' * (learners > 1)}, so they may "
            "learn no rule."
        )
    if found:
        better = _better_window(data, settings) or ("No other window does better. Import more sales", None)
        found[-1] = _with_advice(found[-1], *better)
    return "", found


def _with_advice(fault: str, advice: str, remedy: Remedy | None) -> Message:
    return Message(f"{fault} {advice}: ", remedy, ".") if remedy else Message(f"{fault} {advice}.")


def _count_customers(task: PredictionTask) -> tuple[int, int]:
    """Count the customers to learn from, over all training windows, and those to test on."""
    learners = sum(len(window.customers) for window in task.training)
    return learners, len(task.held_out(task.catalogue).customers)


def _better_window(data: PurchaseData, settings: ProtocolSettings) -> tuple[str, Remedy] | None:
    """Try other windows, and return the advice and the remedy for the nearest that serves better, if any."""
    days = data.last_day - data.first_day + 1

    def merit(window: int) -> tuple[bool, bool, bool]:
        if days <= 2 * window:
            return False, False, False
        task = PredictionTask.test(data, settings.model_copy(update={"window": window}))
        learners, cases = _count_customers(task)
        return learners > 0, learners > 0 and cases > 0, learners >= _FEW

    longest = min(3650, (days - 1) // 2)
    windows = {window for window in (*_WINDOWS, days // 3) if 1 <= window <= longest}
    aim = min(settings.window, days // 3)
    best, most = 0, merit(settings.window)
    for window in sorted(windows, key=lambda window: (abs(window - aim), window)) + [longest] * (longest > 0):
        if (found := merit(window)) > most:
            best, most = window, found
        if all(most):
            break
    if not best:
        return None
    outcome = "work" if all(most) else "do better"
    return f"A window of {best} day{'s' * (best > 1)} would {outcome}", Remedy("window", best)
