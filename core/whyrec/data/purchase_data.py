"""A purchase dataset: who bought which item when, and the attributes of both."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from whyrec.data.column_names import columns_named_like
from whyrec.data.consent import consent_columns, latest_answers, read_consent
from whyrec.data.dataset_info import DatasetInfo
from whyrec.data.fingerprint import fingerprint
from whyrec.data.ids import position, positions_in
from whyrec.data.records import PURCHASE, Records


@dataclass(frozen=True, eq=False)
class PurchaseData:
    """A purchase dataset in memory.

    `purchases` has `customer` and `item` (positions in the other two tables) and `date`.
    It is sorted by customer, time and item id, with one row for each customer, item and day. Customers stand
    in order of first purchase. The first `listed` items are those of the items table, and the rest follow in
    order of first sale. So no position depends on a later purchase. `items` has `name`, then attributes.
    `paid` has each item's median unit price, where the sales had prices. It is no attribute, since it draws
    on the test window too. Read `records` through `returns` and `unsubscribed`.

    `details` has a row for each purchase, with those of `quantity`, `amount` (the money), `order` (a hash)
    and `size` that the files had. No model reads them, so they are no part of the fingerprint.
    """

    info: DatasetInfo
    purchases: pd.DataFrame
    customers: pd.DataFrame
    items: pd.DataFrame
    listed: int
    paid: np.ndarray | None = None
    records: Records = field(default_factory=Records)
    details: pd.DataFrame = field(default_factory=pd.DataFrame)

    def content_fingerprint(self) -> str:
        """Hash what models read: all but the records and the details."""
        tables = self.purchases, self.customers.reset_index(), self.items.reset_index()
        return fingerprint(*tables, np.array([self.listed]), self.paid)

    @property
    def counts(self) -> dict[str, int]:
        return {name: len(getattr(self, name)) for name in ("purchases", "customers", "items")}

    def purchases_by_id(self, rows: np.ndarray) -> pd.DataFrame:
        """Return the purchases at these positions as [customer, item, date] by id, with their details."""
        table = {
            "customer": self.customers.index[self.customer_of[rows]],
            "item": self.items.index[self.item_of[rows]],
            "date": self.purchases["date"].to_numpy()[rows],
        }
        return pd.DataFrame(table | {name: column.array[rows] for name, column in self.details.items()})

    @cached_property
    def unsubscribed(self) -> np.ndarray:
        """A mask of the customers whose latest answer about marketing is no."""
        refuses = np.zeros(len(self.customers) + 1, bool)
        # An earlier release kept the answers only as an attribute.
        if not self.info.reading or self.info.reading.columns.get("consent") != "":
            refuses[:-1] = read_consent(self.customers[consent_columns(self.customers)]) == 0
        answers = latest_answers(self.records.consent)
        refuses[positions_in(self.customers.index, answers["customer"])] = ~answers["consents"]
        return refuses[:-1]

    @cached_property
    def returns(self) -> pd.DataFrame:
        """What was sent back, as [customer, item, date] with positions, sorted by customer and time.

        There is one row for each customer, item and day. An order line that is marked as returned has the
        order's date. A sale that came back in full is no purchase, unless the import was told to keep it.
        """
        by_id = self.records.returns[list(PURCHASE)]
        table = by_id.assign(
            customer=positions_in(self.customers.index, by_id["customer"]),
            item=positions_in(self.items.index, by_id["item"]),
        )
        known = table[(table["customer"] >= 0) & (table["item"] >= 0)]
        return known.sort_values(["customer", "date", "item"], ignore_index=True)

    @cached_property
    def prices(self) -> pd.Series:
        """Each item's usual price: from the sales, else from the items table, else NaN."""
        prices = pd.Series(np.nan if self.paid is None else self.paid, self.items.index, float, "price")
        numbers = self.item_attributes.select_dtypes("number")
        listed = columns_named_like(list(numbers), "price")
        return prices.fillna(numbers[listed[0]]) if listed else prices

    @cached_property
    def customer_of(self) -> np.ndarray:
        """Each purchase's customer, as a position in `customers`."""
        return self.purchases["customer"].to_numpy(np.int32, copy=True)

    @cached_property
    def item_of(self) -> np.ndarray:
        """Each purchase's item, as a position in `items`."""
        return self.purchases["item"].to_numpy(np.int32, copy=True)

    @cached_property
    def day_of(self) -> np.ndarray:
        """Each purchase's day, counted from 1970."""
        return self.purchases["date"].to_numpy().astype("datetime64[D]").astype(np.int32)

    @cached_property
    def customer_bounds(self) -> np.ndarray:
        """The row at which each customer's purchases start, and then the number of rows."""
        return np.searchsorted(self.customer_of, np.arange(len(self.customers) + 1))

    @cached_property
    def first_day(self) -> int:
        return int(self.day_of.min())

    @cached_property
    def last_day(self) -> int:
        return int(self.day_of.max())

    @cached_property
    def item_attributes(self) -> pd.DataFrame:
        return self.items.drop(columns="name")

    @cached_property
    def id_rank(self) -> np.ndarray:
        """Each item's rank in order of id, which orders purchases made at one moment."""
        return self.items.index.argsort().argsort()

    def customer(self, name: object) -> int:
        """Return the position of the customer with this id."""
        return position(self.customers.index, name, "customer")

    def item(self, name: object) -> int:
        """Return the position of the item with this id."""
        return position(self.items.index, name, "item")

    def purchases_of(self, customer: str) -> pd.DataFrame:
        """Return a customer's purchases as [date, item, name], oldest first."""
        number = self.customer(customer)
        rows = self.purchases.iloc[self.customer_bounds[number] : self.customer_bounds[number + 1]]
        names = self.items["name"].iloc[rows["item"]]
        return pd.DataFrame({"date": rows["date"].array, "item": names.index, "name": names.array})

    def earliest_purchases(self, count: int) -> pd.DataFrame:
        """Return the first `count` purchases in time, as [date, customer, item, name, price]."""
        rows = self.purchases.nsmallest(count, "date")
        items = rows["item"].to_numpy(np.intp)
        return pd.DataFrame(
            {
                "date": rows["date"].to_numpy(),
                "customer": self.customers.index[rows["customer"]],
                "item": self.items.index[items],
                "name": self.items["name"].to_numpy()[items],
                "price": self.prices.to_numpy()[items],
            }
        )

    def customers_before(self, day: int) -> int:
        """Count the customers who bought something before `day`. They stand first in `customers`."""
        return int(np.searchsorted(self._first_days, day))

    @cached_property
    def _first_days(self) -> np.ndarray:
        """The day of each buying customer's first purchase, which ascends."""
        return self.day_of[self.customer_bounds[: self.customer_of[-1] + 1]]

    def sales(self, start: int, stop: int) -> np.ndarray:
        """Count the purchases of each item on days start <= day < stop."""
        during = (self.day_of >= start) & (self.day_of < stop)
        return np.bincount(self.item_of[during], minlength=len(self.items))

    def opens_basket(self, rows: np.ndarray) -> np.ndarray:
        """Mask those of some purchases, chosen in order, that are the first of their customer's day."""
        customers, days = self.customer_of[rows], self.day_of[rows]
        return (np.diff(customers, prepend=-1) != 0) | (np.diff(days, prepend=-1) != 0)

    def items_known_before(self, day: int) -> int:
        """Count the items that are listed or were sold before `day`. They stand first in `items`."""
        return max(self.listed, int(self.item_of[self.day_of < day].max(initial=-1)) + 1)
