"""Whether models can learn from a dataset and be judged on it, and if not, which window would let them."""

import numpy as np

from whyrec.data.purchase_data import PurchaseData
from whyrec.data.time_windows import PredictionTask, ProtocolSettings
from whyrec.errors import DataError
from whyrec.importers.advice import naming, remedy

# With fewer returning customers than this to learn from, hardly any rule outweighs its penalty.
_FEW = 10
_WINDOWS = (1, 2, 3, 5, 7, 10, 14, 21, 30, 45, 60, 90, 120, 180, 270, 365)


def doubts(data: PurchaseData, settings: ProtocolSettings) -> tuple[str, list[str]]:
    """What stops all training, if anything does, and the warnings.

    The first is shown wherever the dataset is, so only the warnings name an argument, a flag or a control.
    """
    bounds = np.unique(data.customer_bounds)
    if (data.day_of[bounds[:-1]] == data.day_of[bounds[1:] - 1]).all():
        cause = "No customer bought on two different days, so no window leaves anything to learn from."
        how = naming("customer")
        return cause, [
            f"{cause} If each order has its own customer id, use another, such as an email: {how}."
        ]
    task = PredictionTask.test(data, settings)
    try:
        task.check()
    except DataError as error:
        cause = str(error).rpartition(". ")[0]
        advice = _better_window(data, settings) or "No window helps. Import a longer history."
        return f"{cause}. {advice.partition(':')[0].rstrip('.')}.", [f"{cause}. {advice}"]
    learners, cases = _customers(task)
    found = []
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
        found[-1] += f" {_better_window(data, settings) or 'No other window does better. Import more sales.'}"
    return "", found


def _customers(task: PredictionTask) -> tuple[int, int]:
    """How many there are to learn from, over all windows, and to test on."""
    learners = sum(len(window.customers) for window in task.training)
    return learners, len(task.held_out(task.catalogue).customers)


def _better_window(data: PurchaseData, settings: ProtocolSettings) -> str:
    """Advice to use the nearest window that serves better, which has been tried. Empty if there is none."""
    days = data.last_day - data.first_day + 1

    def merit(window: int) -> tuple[bool, bool, bool]:
        if days <= 2 * window:
            return False, False, False
        learners, cases = _customers(
            PredictionTask.test(data, settings.model_copy(update={"window": window}))
        )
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
        return ""
    how = remedy(f"window={best}", f"--window {best}", f"set “Days in a window” to {best}")
    return f"A window of {best} day{'s' * (best > 1)} would {'work' if all(most) else 'do better'}: {how}."
