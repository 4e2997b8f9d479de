import pandas as pd
import pytest

import whyrec
from tests.importers.exports import read
from whyrec.importers.read_purchases import read_purchases
from whyrec.store.datasets import ASSETS, dataset_info, forget_loaded, open_purchases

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
    # A flag is about its own line alone.
    own_row = "returned" not in usual
    rows = [("c0", "i0", "2024-01-14", *returned)] * 2 + (
        [("c1", "i1", "2024-01-15", *other)] if other else []
    )
    info = whyrec.import_purchases("mine", sales(*rows, **usual))
    assert info.counts == {"purchases": 10 - own_row, "customers": 3, "items": 4}
    assert returns_of("mine") == [("c0", "i0", "01-14")]
    assert info.notes["returns, remembered so that a shopper is not offered what they sent back"] == 1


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
    # A later export has an old order as refunded, which takes that purchase back.
    refunded = first.assign(status=["refunded", *first["status"][1:]])
    info = whyrec.append_purchases("mine", refunded)
    assert info.counts == earlier.counts | {"purchases": 9} and returns_of("mine") == [("c0", "i0", "01-01")]
    assert whyrec.append_purchases("mine", refunded).fingerprint == info.fingerprint != earlier.fingerprint
    whyrec.append_purchases("mine", sales(("late", "i2", "2024-01-12", "paid"), status="paid"))
    assert returns_of("mine") == [("c0", "i0", "01-01"), ("late", "i0", "01-05")]
    assert open_purchases(earlier).returns.empty


def test_a_dataset_stored_without_its_returns_is_imported_again_without_replace():
    table = sales(("c0", "i0", "2024-01-14", -1), quantity=2)
    content = whyrec.import_purchases("mine", table[:10]).fingerprint
    assert content == read_purchases("mine", table).content_fingerprint()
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


def purchases_of(customer):
    forget_loaded()
    rows = open_purchases(dataset_info("mine")).purchases_of(customer)
    return [f"{item} {date:%d}" for item, date in zip(rows["item"], rows["date"])]


HISTORY = sales(("c0", "i0", "2024-01-12", "paid", 2, 5.0), status="paid", quantity=2, price=5.0)
BOUGHT = ["i0 01", "i3 04", "i2 07", "i1 10", "i0 12"]


def later(*rows):
    return pd.DataFrame([("c0", "i0", *row) for row in rows], columns=HISTORY.columns)


@pytest.mark.parametrize(
    "rows, gone",
    [
        ([("2024-01-20", "paid", -2, 5.0)], ["i0 12"]),
        ([("2024-01-20", "paid", -4, 5.0)], ["i0 01", "i0 12"]),
        ([("2024-01-05", "paid", -2, 5.0)], ["i0 01"]),
        ([("2024-01-20", "Refund", 2, 5.0)], ["i0 12"]),
        ([("2024-01-20", "paid", 2, -5.0)], ["i0 12"]),
        ([("2024-01-20", "paid", 2, -1.0)], []),
        ([("2024-01-01", "refunded", 2, 5.0)], ["i0 01"]),
        ([("2024-01-20", "refunded", 2, 5.0)], ["i0 12"]),
    ],
)
def test_a_return_undoes_its_sale(rows, gone):
    left = read([HISTORY, later(*rows)]).purchases_of("c0")
    assert list(left["item"] + left["date"].dt.strftime(" %d")) == [one for one in BOUGHT if one not in gone]


def test_a_refund_with_no_order_number_undoes_its_sale_once_unless_such_rows_are_orders():
    whyrec.import_purchases("mine", HISTORY)
    refund = later(("2024-01-20", "refunded", 2, 5.0))
    unsold = pd.concat([refund.assign(item=f"new{number}") for number in range(3)])
    orders = whyrec.append_purchases("mine", pd.concat([refund, unsold]), dry_run=True)
    assert orders.reading.added["purchases taken back"] == 0
    for _ in range(2):
        whyrec.append_purchases("mine", refund)
        assert purchases_of("c0") == BOUGHT[:-1]
    numbered = pd.concat([HISTORY, refund], ignore_index=True).assign(order_id=range(100, 112))
    assert read(numbered).counts["purchases"] == 11


@pytest.mark.parametrize(
    "columns, returns",
    [
        ({"Qty": [2, 2], "Qty Refunded": [2, 1]}, 2),
        ({"Qty": [2, 2], "Returned": [2, 1]}, 2),
        ({"Quantity": [2, 2], "Quantity (- Refund)": [0, 1], "Refunded Quantity": [-2, -1]}, 2),
        ({"qty_ordered": [2, 2], "qty_canceled": [2, 0], "qty_refunded": [0, 1], "qty_returned": [0, 1]}, 1),
        ({"Units returned": [1, None]}, 1),
    ],
)
def test_a_quantity_returned_undoes_a_line_of_which_nothing_is_left(columns, returns):
    data = read(HISTORY.loc[[0, 3], ["customer", "item", "date"]].assign(**columns))
    assert list(data.purchases_of("c0")["item"]) == ["i3"] and len(data.records.returns) == returns


def test_a_quantity_returned_may_grow_from_one_export_to_the_next():
    whyrec.import_purchases("mine", table := HISTORY.assign(quantity=3))
    for units, left in ((1, BOUGHT), (2, BOUGHT), (2, BOUGHT), (3, BOUGHT[1:])):
        whyrec.append_purchases("mine", table[:1].assign(qty_refunded=units))
        assert purchases_of("c0") == left and returns_of("mine") == [("c0", "i0", "01-01")]


@pytest.mark.parametrize("numbered", [False, True])
def test_a_line_that_is_exported_again_with_no_units_left_is_undone(numbered):
    table = HISTORY.assign(order_id=range(100, 111)) if numbered else HISTORY
    whyrec.import_purchases("mine", table)
    emptied = table[:1].assign(quantity=0)
    for no_change in (emptied.assign(date="2024-01-20"), pd.concat([table[:1], emptied])):
        whyrec.append_purchases("mine", no_change)
        assert purchases_of("c0") == BOUGHT
    whyrec.append_purchases("mine", pd.concat([emptied, table[1:]]))
    assert purchases_of("c0") == BOUGHT[1:] and returns_of("mine") == []


def test_late_returns_and_cancellations_take_purchases_back_once():
    whyrec.import_purchases("mine", HISTORY)
    files = (
        later(("2024-01-20", "paid", -1, 5.0)),
        later(("2024-01-21", "paid", -1, 5.0), ("2024-01-01", "void", 2, 5.0)),
    )
    infos = [whyrec.append_purchases("mine", file) for file in files]
    assert [info.reading.added["purchases taken back"] for info in infos] == [0, 2]
    assert whyrec.append_purchases("mine", [HISTORY, *files]).fingerprint == infos[-1].fingerprint
    assert purchases_of("c0") == BOUGHT[1:-1] and infos[-1].counts == open_purchases(infos[-1]).counts


def test_a_failed_payment_does_not_undo_the_order_that_followed_it():
    assert read(pd.concat([HISTORY, HISTORY[:1].assign(status="failed")])).counts["purchases"] == 11


def test_an_order_number_finds_the_sale_of_a_later_cancellation():
    table = HISTORY.assign(order_id=[f"#{100 + number}" for number in range(11)])
    whyrec.import_purchases("mine", table)
    whyrec.append_purchases("mine", table[:1].assign(status="cancelled", date="2024-01-20", order_id=100))
    assert purchases_of("c0") == BOUGHT[1:]


def test_a_customer_and_an_item_leave_with_their_only_sale_and_may_come_back():
    only = HISTORY[:1].assign(customer="once", item="rare")
    before = whyrec.import_purchases("mine", pd.concat([only, HISTORY])).counts
    info = whyrec.append_purchases("mine", only.assign(status="cancelled"))
    assert info.counts == open_purchases(info).counts == {name: count - 1 for name, count in before.items()}
    assert whyrec.append_purchases("mine", only).fingerprint == info.fingerprint
    assert open_purchases(whyrec.append_purchases("mine", only.assign(date="2024-01-13"))).counts == before


def test_details_are_summed_over_a_days_lines_and_follow_their_purchases():
    whyrec.import_purchases("mine", HISTORY[["customer", "item", "date"]][:10])
    week = pd.concat([HISTORY[10:]] * 2).assign(size="XL")
    data = open_purchases(whyrec.append_purchases("mine", [week, week]))
    known = data.purchases_by_id(data.details.dropna().index.to_numpy()).drop(columns="date")
    assert known.to_numpy().tolist() == [["c0", "i0", 4, 20, "XL"]]


def test_a_later_row_undoes_a_whole_order_or_is_a_return_in_another_language():
    orders = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 11]
    both = [("c9", item, "2024-01-11", "paid") for item in ("i0", "i1")]
    whyrec.import_purchases("mine", sales(*both, status="paid").assign(order_id=orders))
    rows = [(None, None, "2024-01-20", "refunded", 11), ("c0", "i0", "2024-01-20", "Retoure", 12)]
    later = pd.DataFrame(rows, columns=["customer", "item", "date", "status", "order_id"])
    assert whyrec.append_purchases("mine", later[:1]).reading.added["purchases taken back"] == 2
    assert whyrec.append_purchases("mine", later).counts == {"purchases": 9, "customers": 3, "items": 4}
