"""What the meter and the progress file add to training, and our kWh against a plain codecarbon tracker."""

import json
import time
from itertools import permutations
from pathlib import Path

import pandas as pd
from codecarbon import OfflineEmissionsTracker

from benchmarks.common import empty_store, stopwatch
from whyrec.data.time_windows import PredictionTask
from whyrec.metering import meter
from whyrec.photos.split import TEST, Fold, split_photos
from whyrec.store.datasets import open_dataset
from whyrec.training.driver import produce_run
from whyrec.training.registry import run_config


def bare_fit(config):
    """Return a function that does the work which a run charges to training, with no meter around it."""
    data = open_dataset(config.dataset)
    if config.dataset.kind == "photos":
        material = Fold.from_split(data, split_photos(data, 0), TEST)
    else:
        material = config.model_class.build_examples(PredictionTask.test(data, config.settings), 0)
    return lambda: list(config.model_class.fit(material, config.settings, 0, "cpu"))[-1].build()


def compare(config, progress):
    """Print the time and energy of one fit: bare, under our meter, and under a plain codecarbon tracker."""

    def listener(event):
        with progress.open("a") as file:
            file.write(json.dumps(event) + "\n")

    def bare():
        with stopwatch() as watch:
            fit()
        return {"bare": watch.seconds}

    def metered():
        run = produce_run(config, "cpu", True, listener)
        fitting = {name: run.cost[name] - features for name, features in run.manifest.feature_cost}
        return fitting | {"share": shares[0]}

    def plain():
        tracker = OfflineEmissionsTracker(country_iso_code="FRA", output_methods=[], log_level="critical")
        tracker.start()
        fit()
        tracker.stop()
        return {"plain": tracker.final_emissions_data.energy_consumed}

    fit = bare_fit(config)
    metered()
    # One fit differs from the next by more than the meter adds, so the three take turns in every order.
    orders = 2 * list(permutations((bare, metered, plain)))
    rounds = pd.DataFrame(first() | second() | third() for first, second, third in orders)
    middle = rounds.median()
    for what, ratios in (
        ("time", rounds["seconds"] / rounds["bare"]),
        ("kWh", rounds["kwh"] / rounds["plain"]),
    ):
        low, median, high = ratios.quantile([0.25, 0.5, 0.75]) - 1
        print(f"{config.model}: {what} {median:+.1%}, quartiles {low:+.1%} and {high:+.1%}")
    print(
        f"{config.model}: bare {middle['bare']:.2f} s, metered {middle['seconds']:.2f} s; "
        f"{1e6 * middle['kwh']:.1f} mWh, plain tracker {1e6 * middle['plain']:.1f} mWh; "
        f"the meter's thread takes {middle['share']:.2%} of a core",
        flush=True,
    )


def timed_tick(self, tick=meter.Meter._tick):
    """Run the meter's thread, and record its share of a core, which a busy machine's noise cannot hide."""
    with stopwatch() as watch:
        tick(self)
    shares[:] = [time.thread_time() / watch.seconds]


if __name__ == "__main__":
    shares, meter.Meter._tick = [], timed_tick
    with empty_store() as store:
        for dataset, model in (("flowers", "brie"), ("giftshop", "tsetlin")):
            compare(run_config(dataset, model, validation=False), Path(store, "progress.jsonl"))
