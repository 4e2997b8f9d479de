"""What it costs a stored run to score all of its test cases. Scoring is always on the CPU."""

from collections.abc import Callable
from typing import Any

from whyrec.metering.meter import Meter
from whyrec.photos.metrics import judge
from whyrec.photos.ranker import Ranker
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.features.protocol import Task
from whyrec.runs.photo_run import PhotoRun
from whyrec.runs.purchase_run import PurchaseRun
from whyrec.runs.training import machine_lock

# Shorter work says little to a meter that reads twice a second.
_LEAST_SECONDS = 2.0


def _one_pass(run: PhotoRun | PurchaseRun) -> Callable[[], object]:
    if isinstance(run, PhotoRun):
        # A new ranker each time, because one keeps the photos that it has projected.
        return lambda: judge(Ranker(run.ranker.model, run.ranker.fold))
    window = Task.test(run.data, run.recipe.settings).held_out(run.recommender.features.catalogue)
    histories = Histories.of(run.data, window.customers, window.start)
    return lambda: sum(len(scores) for _, scores in run.recommender.scores(histories))


def scoring_cost(run: PhotoRun | PurchaseRun, repeats: int) -> dict[str, Any]:
    """The mean seconds and kwh of a pass, over `repeats` passes or more, with `Meter.provenance`."""
    work, passes = _one_pass(run), 0
    work()
    with machine_lock(), Meter("cpu") as meter, meter.charging("scoring"):
        while passes < repeats or meter.seconds("scoring") < _LEAST_SECONDS:
            work()
            passes += 1
    means = {name: total and total / passes for name, total in meter.cost("scoring").items()}
    return means | {"passes": passes} | meter.provenance()
