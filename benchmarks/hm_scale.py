"""Import a generated export of H&M's size and shape, and train `tsetlin` on it; and the same at a tenth.

The full size needs 4 GB of free disk.
"""

import tempfile
from pathlib import Path

import whyrec
from benchmarks.common import empty_store, in_own_process, peak_gigabytes, stopwatch
from benchmarks.generated import write_hm


def read(folder):
    with stopwatch() as watch:
        info = whyrec.import_hm("hm", folder)
    print(f"  import: {watch.seconds:.0f} s, peak {peak_gigabytes():.1f} GB, {info.counts}", flush=True)


def dry_run(folder):
    with stopwatch() as watch:
        info = whyrec.import_hm("hm", folder, dry_run=True)
    print(f"  dry run: {watch.seconds:.0f} s for the first {info.reading.rows:,} rows", flush=True)


def train():
    with stopwatch() as watch:
        run = whyrec.train("hm", "tsetlin")
    print(
        f"  tsetlin: {watch.seconds:.0f} s in all, of which training {run.cost['seconds']:.0f} s; "
        f"peak {peak_gigabytes():.1f} GB",
        flush=True,
    )


if __name__ == "__main__":
    for scale in (0.1, 1):
        with empty_store(), tempfile.TemporaryDirectory() as folder:
            in_own_process(write_hm, Path(folder), scale)
            size = sum(file.stat().st_size for file in Path(folder).iterdir())
            print(f"{scale:.0%} of H&M's size, {size / 1e9:.1f} GB of CSV", flush=True)
            in_own_process(dry_run, folder)
            in_own_process(read, folder)
            in_own_process(train)
