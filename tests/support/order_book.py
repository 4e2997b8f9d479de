"""A shop assistant: checks a condition's words, or reads a card, from the raw purchases with plain pandas."""

import re
from functools import cache, cached_property

import pandas as pd

NUMBERS = {
    "1 in 50": 0.02,
    "1 in 20": 0.05,
    "1 in 10": 0.1,
    "1 in 5": 0.2,
    "a quarter": 0.25,
    "half": 0.5,
    "three quarters": 0.75,
    "1½ times": 1.5,
    "twice": 2,
    "3 times": 3,
}


def among(value, words):
    """Whether a number lies in a range such as "3 to 9", "at most 2" or "at least half but under twice"."""
    words = words.replace(",", "")
    if limits := re.findall(r"(under )?([\d.]+)([%×])", words):
        return all(
            (value >= float(n) / (100 if unit == "%" else 1) - 1e-9) != bool(under)
            for under, n, unit in limits
        )
    if " but " in words:
        return all(among(value, part) for part in words.split(" but "))
    if words.startswith(("at least ", "under ")):
        limit = NUMBERS[words.removeprefix("at least ").removeprefix("under ")]
        return (value >= limit - 1e-9) == words.startswith("at least")
    numbers = [int(number) for number in re.findall(r"\d+", words)]
    if words.startswith(("at most", "top")):
        return value <= numbers[0]
    if words.startswith(("not in the top", "over")):
        return value > numbers[0]
    return value >= numbers[0] if words.endswith("or more") else numbers[0] <= value <= numbers[-1]


class OrderBook:
    """`sales` has customer, item and date. `items` and `customers` are indexed by id."""

    def __init__(self, sales, items, customers, today, tastes=None):
        self.tastes = None if tastes is None else tastes.set_index("label")["products"]
        sales = sales.assign(ago=(today - sales["date"].dt.normalize()).dt.days).query("ago > 0")
        self.sales, self.items, self.customers = (
            sales[["customer", "item", "ago"]].drop_duplicates(),
            items,
            customers,
        )
        self.place, self.pace = cache(self.place), cache(self.pace)

    @classmethod
    def of(cls, data, today, tastes=None):
        ids = {"customer": data.customers.index, "item": data.items.index}
        sales = data.purchases.assign(**{name: index[data.purchases[name]] for name, index in ids.items()})
        return cls(sales, data.items, data.customers, today, tastes)

    @cached_property
    def sold(self):
        def between(first, last):
            items = self.sales.loc[self.sales["ago"].between(first, last), "item"]
            return items.value_counts().reindex(self.items.index, fill_value=0)

        weeks = [between(7 * week + 1, 7 * week + 7) for week in range(min(13, self.sales["ago"].max() // 7))]
        usual = pd.concat(weeks, axis=1).median(axis=1)
        return {"the last 7 days": between(1, 7), "the last 14 days": between(1, 14), "a usual week": usual}

    def place(self, item, period):
        sold = self.sold[period]
        return 1 + (sold > sold[item]).sum() if sold[item] else float("inf")

    def pace(self, item):
        return self.sold["the last 14 days"][item] / (2 * max(self.sold["a usual week"][item], 1))

    def reader(self, customer, item):
        return Reader(self, customer, item)


class Reader:
    def __init__(self, book, customer, item):
        self.book, self.customer, self.item = book, customer, item
        self.theirs = book.sales[book.sales["customer"] == customer]
        self.visits = sorted(set(self.theirs["ago"]))
        self.ages = cache(self.ages)

    def ages(self, what="it"):
        """How long ago they bought it, each time."""
        items = self.book.items
        if what in ("it", "this item"):
            meant = items.index == self.item
        elif found := re.fullmatch(r"(?:some|any)thing with its (.+)", what):
            column = items[found[1].replace(" ", "_")]
            meant = (column == column[self.item]) & ~column.str.lower().isin(["none", "other"])
        elif found := re.fullmatch(r"something whose (.+) is “(.+)”", what):
            meant = items[found[1].replace(" ", "_")] == found[2]
        else:
            meant = ("“" + items["name"] + "”" == what) | (
                "“" + items["name"] + " (" + items.index + ")”" == what
            )
        assert meant.any() or "with its" in what, what
        return self.theirs.loc[self.theirs["item"].isin(items.index[meant]), "ago"]

    def last(self, what="it"):
        return min(self.ages(what), default=float("inf"))

    def in_last_visits(self):
        return self.ages().isin(self.visits[:10]).sum()

    def share(self):
        return len(self.ages()) / max(len(self.visits), 1)

    def fires(self, rule):
        return all(map(self.holds, rule.split("; ")))

    def holds(self, text):
        text = re.sub(r" (once|twice)(?= in the last|$)", lambda m: f" {1 + (m[1] == 'twice')} times", text)
        book, what = self.book, r"(it|this item|“.+”|\w+thing with its [a-z ]+?|something whose .+”)"
        count = r"((?:at most )?\d[\d,]*(?: or more| or \d+| to [\d,]+)?)"
        readings = {
            rf"they bought (some|none|{count[1:-1]}) of the “(.+)” products": self._has_taste,
            rf"they have never bought {what}": lambda thing: not len(self.ages(thing)),
            rf"they (?:have )?bought {what} {count} times": lambda thing, n: among(len(self.ages(thing)), n),
            rf"they bought it {count} times in the last 90 days": lambda n: among(sum(self.ages() <= 90), n),
            rf"they bought {what} in the last (\d+) days": lambda thing, days: self.last(thing) <= int(days),
            rf"they have not bought {what} in the last (\d+) days": lambda thing, n: (
                self.last(thing) > int(n)
            ),
            rf"they last bought {what} ((?:over )?[\d to]+) days? ago": lambda thing, days: (
                len(self.ages(thing)) > 0 and among(self.last(thing), days)
            ),
            rf"they bought it in {count} of their last 10 visits": lambda n: among(self.in_last_visits(), n),
            r"they bought it in their last 10 visits": lambda: self.in_last_visits() > 0,
            r"they did not buy it in their last 10 visits": lambda: self.in_last_visits() == 0,
            rf"they (?:have )?bought {what}(?: before)?": lambda thing: len(self.ages(thing)) > 0,
            r"it was in (.+) of their visits": lambda words: among(self.share(), words),
            rf"they have made {count} visits?": lambda n: among(len(self.visits), n),
            r"it is (not )?among the ([\d,]+) best sellers of (.+)": lambda negated, n, period: (
                among(book.place(self.item, period), f"top {n}") != bool(negated)
            ),
            r"it is number (.+) among the best sellers of (.+)": lambda n, period: among(
                book.place(self.item, period), n
            ),
            r"it sold (.+) as much as usual in the last 14 days": lambda n: among(book.pace(self.item), n),
            r"their (.+?) is (.+)": self._is,
        }
        for pattern, reading in readings.items():
            if found := re.fullmatch(pattern, text):
                return bool(reading(*found.groups()))
        raise AssertionError(f"A shop assistant cannot check {text!r}")

    def _has_taste(self, count, label):
        bought = self.theirs["item"].drop_duplicates().isin(self.book.tastes[label]).sum()
        return among(bought, {"some": "1 or more", "none": "0"}.get(count, count))

    def _is(self, name, words):
        value = self.book.customers.loc[self.customer, name.replace(" ", "_")]
        if found := re.fullmatch(r"(at least|under) ([\d.]+)(?: \(or it is unknown\))?", words):
            return (value >= float(found[2])) == (found[1] == "at least")
        return value == words

    def is_in(self, line, band):
        """Whether they are in this band of a card's line."""
        line, _, context = line.partition(", if ")
        if context and (context == "bought before") != (len(self.ages()) > 0):
            return band in ("new to them", "bought before")
        if band in ("new to them", "bought before"):
            return False
        if trait := re.fullmatch("Purchases (with its .+)", line):
            return among(len(self.ages(f"something {trait[1]}")), band)
        if period := re.fullmatch("Sales rank, (.+)", line):
            name = f"{'a' if 'usual' in line else 'the'} {period[1]}"
            return among(self.book.place(self.item, name), band)
        values = {
            "Times bought": len(self.ages()),
            "Times bought in 90 days": sum(self.ages() <= 90),
            "Times in their last 10 visits": self.in_last_visits(),
            "Share of visits with it": self.share(),
            "Days since last bought": self.last(),
            "Pace of sales": self.book.pace(self.item),
        }
        return among(values[line], band)
