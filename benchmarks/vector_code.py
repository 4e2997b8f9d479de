"""Counts the vector instructions that each hot kernel compiles to on this processor."""

import os
import re
import tempfile

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        # Numba keeps no assembly for a kernel that it loads from its cache.
        os.environ["NUMBA_CACHE_DIR"] = cache
        from whyrec.purchases.features.facts import CONTINUOUS_KEYS
        from whyrec.purchases.features.inputs import Features
        from whyrec.purchases.models.points.tsetlin import Tsetlin
        from whyrec.tsetlin import machine
        from whyrec.tsetlin.coalesced import kernel as coalesced
        from whyrec.tsetlin.kernels import feedback, scoring

        Tsetlin.warm_up("cpu")
        machine.warm_up("cpu")
        Features.warm_up("facts", CONTINUOUS_KEYS)
        for kernel in (
            feedback.train_bank,
            coalesced.learn,
            scoring.vote,
            scoring.fire,
            scoring.binarise,
            scoring.sum_where_fired,
        ):
            lines = kernel.inspect_asm(kernel.signatures[0]).splitlines()
            widths = {"512-bit": "%zmm", "256-bit": "%ymm", "NEON": r"\bv\d+\.\d+[bsd]"}
            print(
                kernel.__name__,
                {name: sum(bool(re.search(mark, line)) for line in lines) for name, mark in widths.items()},
            )
