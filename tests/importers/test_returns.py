import pandas as pd
import pytest

import whyrec
from whyrec.importers.read_purchases import fingerprint_purchases, read_purchases
from whyrec.store.builtin_datasets import ASSETS
from whyrec.store.dataset_saving import save_dataset
from whyrec.store.datasets import dataset_info, forget_loaded, open_purchases

pytestmark = pytest.mark.usefixtures("store")


def sales(*rows, **usual):
    """Return ten plain purchases, with the `usual` values in some more columns, and then the `rows`."""
    plain = [(f"c{n % 3}", f"i{n % 4}", f"2024-01-{n + 1:02}", *usual.values()) for n in range(10)]
    return pd.DataFrame([*plain, *rows], columns=["customer", "item", "date", *usual])


def returns_of(name):
    forget_loaded()
    data = open_purchases(dataset_info(name))
    rows = data.returns.itertuples(index=False)
    return [(data.customers.index[who], data.items.index[what], f"{when:%m-%d}") for who, what, when in rows]


@pytest.mark.parametrize(
    "usual, returned, other",
    [
        ({"quantity": 1}, [-1], [0]),
        ({"quantity": "1"}, ["(2)"], ["-0"]),
        ({"status": "paid"}, ["Refunded"], ["cancelled"]),
        ({"status": "completed"}, ["returned"], ["failed"]),
        ({"returned": 0}, [1], None),
        ({"status": "paid", "quantity": 1}, ["credit note", -1], ["cancelled", -1]),
        ({"status": "paid", "cancelled at": None}, ["refunded", None], ["refunded", "2024-01-16"]),
    ],
)
def test_a_return_is_kept_with_its_date_and_a_cancelled_order_is_none(usual, returned, other):
    rows = [("c0", "i0", "2024-01-14", *returned)] * 2 + (
        [("c1", "i1", "2024-01-15", *other)] if other else []
    )
    info = whyrec.import_purchases("mine", sales(*rows, **usual))
    assert info.counts == {"purchases": 10, "customers": 3, "items": 4}
    assert returns_of("mine") == [("c0", "i0", "01-14")]
    assert list(info.notes.values()) == [1]


def test_a_returned_line_that_counts_as_a_purchase_is_still_a_return():
    table = sales(("c0", "i1", "2024-01-14", "returned"), status="paid")
    assert whyrec.import_purchases("mine", table, keep=["paid", "returned"]).counts["purchases"] == 11
    assert returns_of("mine") == [("c0", "i1", "01-14")]


def test_returns_are_dated_as_the_purchases_are_and_an_unreadable_date_is_counted():
    table = sales(("c0", "i0", "02/03/2024", -1), ("c1", "i1", "soon", -1), quantity=1)
    table.loc[:9, "date"] = [f"{day}/01/2024" for day in range(11, 21)]
    notes = whyrec.import_purchases("mine", table).notes
    assert returns_of("mine") == [("c0", "i0", "03-02")]
    assert notes["returns with an unreadable date, which are not remembered"] == 1


def test_appended_returns_come_in_once_and_wait_for_their_customer():
    first = sales(("late", "i0", "2024-01-05", "returned"), status="paid")
    earlier = whyrec.import_purchases("mine", first)
    assert returns_of("mine") == []
    # A later export has an old order as refunded, and adds no purchase.
    refunded = first.assign(status=["refunded", *first["status"][1:]])
    info = whyrec.append_purchases("mine", refunded)
    assert info.counts == earlier.counts and returns_of("mine") == [("c0", "i0", "01-01")]
    assert whyrec.append_purchases("mine", refunded).fingerprint == info.fingerprint != earlier.fingerprint
    whyrec.append_purchases("mine", sales(("late", "i2", "2024-01-12", "paid"), status="paid"))
    assert returns_of("mine") == [("c0", "i0", "01-01"), ("late", "i0", "01-05")]
    assert open_purchases(earlier).returns.empty


def test_a_dataset_stored_without_its_returns_is_imported_again_without_replace():
    table = sales(("c0", "i0", "2024-01-14", -1), quantity=1)
    plain = read_purchases("mine", table[:10])
    content = fingerprint_purchases(plain.purchases, plain.customers, plain.items, plain.listed, plain.paid)
    assert save_dataset(plain, False).fingerprint == content
    assert whyrec.import_purchases("mine", table).fingerprint != content
    assert returns_of("mine") == [("c0", "i0", "01-14")]
    with pytest.raises(whyrec.DataError, match="exists"):
        whyrec.import_purchases("mine", table.replace("2024-01-14", "2024-01-15"))


def test_giftshop_has_its_returns_under_the_fingerprint_that_stored_runs_know():
    raw = pd.read_parquet(ASSETS / "giftshop" / "transactions.parquet").query("quantity < 0")
    assert sorted(returns_of("giftshop")) == sorted(
        (who, what, day[5:])
        for who, what, day in set(zip(raw["customer"], raw["item"], raw["date"].dt.strftime("%Y-%m-%d")))
    )
    assert dataset_info("giftshop").fingerprint == "2cf80adbf099cac1"
