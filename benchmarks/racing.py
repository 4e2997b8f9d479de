"""The server and the race that the load benchmarks share."""

from contextlib import contextmanager

import psutil

from benchmarks.common import empty_store, in_own_process, train_defaults
from tests.support.browser import dashboard, stop_workers
from whyrec import jobs
from whyrec.experiments.races import plan_race


@contextmanager
def dashboard_with_race():
    """Yield a trained dashboard's address, its process, and a long race's job for the caller to submit."""
    with empty_store() as store:
        in_own_process(train_defaults)
        race = jobs.RunSeries(series=plan_race("giftshop", ["tsetlin", "tsetlin-paper", "mlp"], 20).save())
        try:
            with dashboard(store) as address:
                server = next(one for one in psutil.Process().children() if "streamlit" in one.cmdline())
                yield address, server, race
        finally:
            # The race's worker would go on writing to the store while it is deleted.
            stop_workers()
