"""One customer's record, and what edits do to it. Features are derived afresh from the edited record."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import BeforeValidator

from whyrec.arguments import SCALAR, Expected, as_list, check, is_one, where
from whyrec.data.dates import as_date, day_text
from whyrec.data.ids import position
from whyrec.data.purchase_data import PurchaseData
from whyrec.errors import SettingError, unknown
from whyrec.purchases.features.attributes import attribute_values
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.features.inputs import Features
from whyrec.purchases.models.base import PurchaseModel
from whyrec.purchases.what_if.customer_edits import KINDS, Edit

_DAY = 86_400
# The most records, and the most pairs of a record and an item, that are scored at once.
_BATCH, _PAIRS = 256, 1 << 18
_VALUES: Any = Mapping[Any, SCALAR] | pd.Series
_Attributes = Annotated[Any, Expected("a dict with one value for each attribute", _VALUES)]
_SEVERAL: Any = Annotated[Any, where(lambda value: not is_one(value))]
_Purchases = Annotated[Any, Expected("a list of (item, date) pairs", _SEVERAL)]
_PAIR_OR_TRIPLE: Any = Annotated[
    tuple[SCALAR, SCALAR] | tuple[SCALAR, SCALAR, _VALUES],
    BeforeValidator(lambda value: tuple(value) if isinstance(value, list) else value),
]
_Purchase = Annotated[Any, Expected("(item, date), or (item, date, {attribute: value})", _PAIR_OR_TRIPLE)]


@dataclass(frozen=True)
class CustomerRecord:
    """One customer's attributes and purchases before `day`, in a form that can be edited.

    The purchases are in order of time. Each has its position in the dataset's items, its Unix `seconds`,
    and a row of `traits` with the item's attributes.
    """

    features: Features
    day: int
    attributes: np.ndarray
    items: np.ndarray
    seconds: np.ndarray
    traits: np.ndarray

    @property
    def data(self) -> PurchaseData:
        return self.features.data

    @property
    def ages(self) -> np.ndarray:
        """The number of days from each purchase to `day`."""
        return self.day - self.seconds // _DAY

    @classmethod
    def from_dataset(cls, features: Features, customer: int, day: int) -> "CustomerRecord":
        """Read the record of the dataset's `customer`-th customer, with their purchases before `day`."""
        data = features.data
        rows = np.arange(*data.customer_bounds[customer : customer + 2])
        rows = rows[data.day_of[rows] < day]
        seconds = data.purchases["date"].to_numpy()[rows].astype("datetime64[s]").astype(np.int64)
        attributes = attribute_values(data.customers.iloc[[customer]], np.float64)[0]
        items = data.item_of[rows]
        return cls(features, day, attributes, items, seconds, features.item_traits[items])

    @classmethod
    def parse(
        cls, features: Features, given: Mapping[str, Any], day: int, whole: bool = False
    ) -> "CustomerRecord":
        """Check a record that a user gave as a dict, and clean it as an import would.

        Purchases from `day` on are dropped. If the `whole` record is to count, the day moves past them.
        """
        data = features.data
        for key in given:
            if key not in ("attributes", "purchases"):
                raise unknown("part of a customer record", key, ("attributes", "purchases"))
        known, bought = given.get("attributes", {}), given.get("purchases", ())
        check("A record's attributes", known, _Attributes)
        check("A record's purchases", bought, _Purchases)
        purchases = as_list("a record's purchases", bought, _Purchase)
        items = np.array([data.item(item) for item, *_ in purchases], np.int32)
        seconds = np.array([_unix_seconds(date) for _, date, *_ in purchases], np.int64)
        if whole and len(seconds):
            day = max(day, int(seconds.max()) // _DAY + 1)
        traits = features.item_traits[items]
        for row, (_, _, *changes) in enumerate(purchases):
            if changes:
                for name, value in changes[0].items():
                    _set_attribute(traits[row], data.item_attributes, name, value)
        attributes = np.full(data.customers.shape[1], np.nan)
        for name, value in known.items():
            _set_attribute(attributes, data.customers, name, value)
        return cls(features, day, attributes, items, seconds, traits)._normalised()

    def to_dict(self) -> dict[str, Any]:
        """Return the record in the public form, with its "attributes" and its "purchases"."""
        items, purchases = self.data.item_attributes, []
        usual = self.features.item_traits[self.items]
        changed = (self.traits != usual) & ~(np.isnan(self.traits) & np.isnan(usual))
        moments = np.datetime_as_string(self.seconds.astype("datetime64[s]")).tolist()
        ids = self.data.items.index[self.items].tolist()
        for item, moment, traits, differs in zip(ids, moments, self.traits, changed):
            columns = np.flatnonzero(differs)
            changes = {items.columns[i]: decode_value(items.dtypes.iloc[i], traits[i]) for i in columns}
            purchases.append((item, moment, changes) if changes else (item, moment))
        kinds = self.data.customers.dtypes.items()
        attributes = {name: decode_value(kind, code) for (name, kind), code in zip(kinds, self.attributes)}
        return {"attributes": attributes, "purchases": purchases}

    def purchase(self, row: int) -> tuple[str, str]:
        """Return the item's id and the date, by which an edit names the purchase in `row`."""
        return self.data.items.index[self.items[row]], day_text(self.seconds[row] // _DAY)

    def edited(self, edits: Iterable[Edit]) -> "CustomerRecord":
        """Return the record after several edits, made in order."""
        return reduce(CustomerRecord.apply, edits, self)

    def apply(self, edit: Edit) -> "CustomerRecord":
        """Return the record after one edit, or raise if the edit cannot be made."""
        data = self.data
        if edit.kind not in KINDS:
            raise unknown("kind of edit", edit.kind, KINDS)
        if edit.kind == "blank":
            return CustomerRecord.parse(self.features, {}, self.day)
        if edit.kind == "set":
            attributes = self.attributes.copy()
            _set_attribute(attributes, data.customers, edit.name, edit.value)
            return replace(self, attributes=attributes)
        if edit.kind == "forget":
            return self._select_purchases(np.flatnonzero(self.items != data.item(edit.item)))
        if "" in (edit.item, edit.date):
            raise SettingError(f"Edit({edit.kind!r}) needs the purchase's item and its date, as YYYY-MM-DD.")
        item, moment = data.item(edit.item), self._past_seconds(edit.date)
        rows = np.flatnonzero((self.items == item) & (self.seconds // _DAY == moment // _DAY))
        purchase = f"purchase of {edit.item!r} on {edit.date}. Choose another item or day."
        if edit.kind == "add" and len(rows):
            raise SettingError(f"This customer already has a {purchase}")
        if edit.kind != "add" and not len(rows):
            raise SettingError(f"This customer has no {purchase}")
        if edit.kind == "remove":
            return self._select_purchases(np.delete(np.arange(len(self.items)), rows))
        if edit.kind == "add":
            items, seconds = np.append(self.items, np.int32(item)), np.append(self.seconds, moment)
            traits = np.vstack([self.traits, self.features.item_traits[item]])
            return replace(self, items=items, seconds=seconds, traits=traits)._normalised()
        record = self._select_purchases(np.arange(len(self.items)))
        if edit.kind == "change":
            _set_attribute(record.traits[rows[0]], data.item_attributes, edit.name, edit.value)
            return record
        if edit.kind == "redate":
            record.seconds[rows] = self._past_seconds(edit.value)
        else:
            record.items[rows] = data.item(edit.value)
            record.traits[rows] = self.features.item_traits[record.items[rows]]
        return record._normalised()

    def with_purchases(self, item: int, ages: np.ndarray) -> "CustomerRecord":
        """Return the record as if the customer had bought `item` on only these days, `ages` days ago."""
        rest = self._select_purchases(np.flatnonzero(self.items != item))
        items = np.r_[rest.items, np.full(len(ages), item)].astype(np.int32)
        seconds = np.r_[rest.seconds, _DAY * (self.day - ages.astype(np.int64))]
        traits = np.vstack([rest.traits, self.features.item_traits[items[len(rest.items) :]]])
        return replace(self, items=items, seconds=seconds, traits=traits)._normalised()

    def _past_seconds(self, date: Any) -> int:
        """Convert a date to Unix seconds, and raise unless it is before the record's day."""
        if (moment := _unix_seconds(date)) >= self.day * _DAY:
            raise SettingError(
                f"The history ends on {day_text(self.day - 1)}. Choose that day or an earlier one."
            )
        return moment

    def _select_purchases(self, rows: np.ndarray) -> "CustomerRecord":
        return replace(self, items=self.items[rows], seconds=self.seconds[rows], traits=self.traits[rows])

    def _normalised(self) -> "CustomerRecord":
        """Sort the purchases by time and id, keep one for each item and day, and drop any from `day` on."""
        order = np.lexsort((self.data.id_rank[self.items], self.seconds))
        days = self.seconds[order] // _DAY
        _, firsts = np.unique(days * len(self.data.items) + self.items[order], return_index=True)
        firsts.sort()
        return self._select_purchases(order[firsts[days[firsts] < self.day]])


def as_histories(records: Sequence[CustomerRecord]) -> Histories:
    """Stack records of one day into the batch of histories that features are built from."""
    return Histories(
        records[0].day,
        np.array([record.attributes for record in records], np.float32),
        np.cumsum([0, *(len(record.items) for record in records)]),
        np.concatenate([record.items for record in records]),
        np.concatenate([record.ages for record in records]).astype(np.int32),
        np.concatenate([record.traits for record in records], dtype=np.float32),
    )


def score_records(
    model: PurchaseModel, records: Sequence[CustomerRecord], places: np.ndarray | None = None
) -> np.ndarray:
    """Score some `places`, or else the whole catalogue, for each record: [records, places]."""
    step = max(1, min(_BATCH, _PAIRS // len(model.features.catalogue if places is None else places)))
    batches = (as_histories(records[start : start + step]) for start in range(0, len(records), step))
    return np.vstack([model.score(model.features.inputs(batch, places)) for batch in batches])


def _unix_seconds(value: Any) -> int:
    return int(as_date(value).timestamp())


def decode_value(dtype: Any, code: float) -> str | float | None:
    """Return the category or number that `code` stands for in a column of this dtype, or None for NaN."""
    if np.isnan(code):
        return None
    return dtype.categories[int(code)] if isinstance(dtype, pd.CategoricalDtype) else float(code)


def _set_attribute(codes: np.ndarray, table: pd.DataFrame, name: str, value: Any) -> None:
    """Check `value` against the table's column `name`, and write its code into `codes`, in place."""
    if name not in table:
        raise unknown("attribute", name, table.columns)
    kind, code = table[name].dtype, np.nan
    if isinstance(kind, pd.CategoricalDtype) and not pd.isna(value):
        code = position(kind.categories, value, name)
    elif not pd.isna(value):
        try:
            code = float(value)
        except (TypeError, ValueError):
            raise SettingError(f"Attribute {name!r} must be a number, not {value!r}.") from None
    codes[table.columns.get_loc(name)] = code
