"""How far a first item on giftshop falls without three purchases: those named, the latest, or any.

python -m benchmarks.faithfulness [MODEL ...]
"""

import sys

import whyrec
from benchmarks.common import empty_store
from whyrec.plugins.discovery import PURCHASE_MODELS
from whyrec.purchases.explain.faithfulness import FIRST, FIRST_NEW, NAMED, RANDOM, RECENT

if __name__ == "__main__":
    with empty_store():
        for model in sys.argv[1:] or PURCHASE_MODELS:
            table = whyrec.train("giftshop", model, validation=False).faithfulness()
            table = table[table["k"] == 3].set_index(["target", "removed"])
            cells = [
                "{fall:.1f} ({low:.1f} to {high:.1f})".format(**table.loc[target, removed])
                for target in (FIRST, FIRST_NEW)
                for removed in (NAMED, RECENT, RANDOM)
            ]
            print(model, *cells, sep=" | ", flush=True)
