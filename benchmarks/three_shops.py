"""The three shops that the blocks and the prospects are judged on."""

import sys
from collections.abc import Iterator
from pathlib import Path

import whyrec
from benchmarks.common import import_complete_journey
from benchmarks.next_month import read_shop


def three_shops() -> Iterator[str]:
    """Import each shop and yield its name. `fashion` needs its folder as the first argument."""
    yield "giftshop"
    if len(sys.argv) > 1:
        shop = read_shop("fashion", Path(sys.argv[1]))
        yield whyrec.import_purchases("fashion", shop.sales, shop.items, shop.customers).name
    yield import_complete_journey()
