"""What it costs a stored run to score all of its test cases. Scoring is always on the CPU."""

from collections.abc import Callable

from whyrec.metering.meter import Meter
from whyrec.photos.metrics import evaluate_cases
from whyrec.photos.ranker import Ranker
from whyrec.photos.run import PhotoRun
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.models.ranking import scores_in_batches
from whyrec.purchases.run import PurchaseRun
from whyrec.runs.manifest import ScoringCost
from whyrec.store.paths import training_lock

# Shorter work says little to a meter that reads twice a second.
_LEAST_SECONDS = 2.0


def _one_pass(run: PhotoRun | PurchaseRun) -> Callable[[], object]:
    """Return a function that scores all of a run's test cases once."""
    if isinstance(run, PhotoRun):
        # A new ranker each time, because one keeps the photos that it has projected.
        return lambda: evaluate_cases(Ranker(run.ranker.model, run.ranker.fold))
    model = run.recommender.model
    window = model.test_window()
    histories = Histories.before(run.data, window.customers, window.start)
    return lambda: sum(len(scores) for _, scores in scores_in_batches(model, histories))


def scoring_cost(run: PhotoRun | PurchaseRun, repeats: int) -> ScoringCost:
    """Measure the mean cost of scoring a run's test cases, over `repeats` passes or more."""
    work, passes = _one_pass(run), 0
    work()
    with training_lock(), Meter("cpu") as meter, meter.charging("scoring"):
        while passes < repeats or meter.seconds("scoring") < _LEAST_SECONDS:
            work()
            passes += 1
    return ScoringCost(**dict(meter.reading("scoring", 1 / passes)), passes=passes)
