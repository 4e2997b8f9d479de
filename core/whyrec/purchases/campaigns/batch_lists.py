"""Many customers' lists, each item with its reasons."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from whyrec.purchases.campaigns.shopper_reasons import ShopperWording
from whyrec.purchases.explain.analyst_sentences import list_line
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.models.base import PurchaseModel

# It gives [row, place, score], as `ranking.best` does.
Chooser = Callable[[Histories], pd.DataFrame]

CUSTOMERS = 5000


def with_reasons(
    model: PurchaseModel,
    customers: np.ndarray,
    day: int,
    choose: Chooser,
    voice: ShopperWording | None,
    seed: int,
    bare: bool,
) -> Iterator[pd.DataFrame]:
    """Yield some customers' lists a batch at a time, as [customer, rank, item, name, score, reasons].

    With no `voice`, the reasons are an analyst's. `bare` lists have none.
    """
    data, catalogue = model.features.data, model.features.catalogue
    for start in range(0, len(customers), CUSTOMERS):
        batch = customers[start : start + CUSTOMERS]
        histories = Histories.before(data, batch, day)
        best = choose(histories)
        owners, names = batch[best["row"]], data.items["name"].iloc[catalogue[best["place"]]]
        table = pd.DataFrame(
            {
                "customer": data.customers.index[owners],
                "rank": best.groupby("row").cumcount() + 1,
                "item": names.index,
                "name": names.array,
                "score": best["score"].astype(float),
            }
        )
        rows, places = best["row"].to_numpy(), best["place"].to_numpy()
        if voice:
            table["reasons"] = pd.array(voice.sentences(histories, rows, places), "str")
        elif not model.refuses_edits and not bare:
            explanations = model.explainer(seed).explain_lists(histories, rows, places)
            table["reasons"] = pd.array(list(map(list_line, explanations)), "str")
        yield table


def wide(table: pd.DataFrame, top: int) -> pd.DataFrame:
    """Reshape lists for a mail merge, to one row of [customer, item_1, name_1, reason_1, ...] each."""
    # A customer who was asked for twice gets two rows.
    table = table.rename(columns={"reasons": "reason"}).assign(row=(table["rank"] == 1).cumsum())
    fields = [name for name in ("item", "name", "reason") if name in table]
    wanted = [(name, rank) for rank in range(1, top + 1) for name in fields]
    cells = table.pivot(index=["row", "customer"], columns="rank", values=fields).reindex(columns=wanted)
    cells = cells.set_axis([f"{name}_{rank}" for name, rank in wanted], axis=1).astype("str")
    return cells.reset_index("customer").reset_index(drop=True)
