"""Wording the remedies in errors and warnings as the controls of the import forms."""

from typing import Any

from whyrec import WhyrecError

# The label of the control that chooses each role's column.
ROLE_LABELS = {
    "customer": "Customer",
    "item": "Item",
    "date": "Date",
    "item_name": "Item name",
    "quantity": "Quantity",
    "quantity_returned": "Quantity returned",
    "price": "Price",
    "status": "Status",
    "order": "Order",
    "email": "Guests’ email",
    "customer_name": "Guests’ name",
    "size": "Size",
    "consent": "Consent to marketing",
    "items_id": "Id in the items table",
    "name": "Name in the items table",
    "customers_id": "Id in the customers table",
    "user": "User",
    "photo": "Photo",
    "split": "Split",
}
_CONTROLS = {
    "as_of": "give the day under “Made on”",
    "charges": "switch on “Every line is a product”",
    "dayfirst": "choose the “Order of dates”",
    "encoding": "choose its “Text encoding”",
    "guests": "switch on “Every id is one customer”",
    "images": "upload those that it names",
    "keep": "choose them under “Statuses that are purchases”",
    "keep_outliers": "switch on “Keep outlying dates”",
    "lines": "upload it under “Order lines”",
    "replace": "tick “Replace its data”",
}


def as_control(argument: str, value: Any) -> str:
    """Word a remedy for the forms that import purchases and photos, such as "set “Days in a window” to 7"."""
    if argument == "columns":
        role, column = next(iter(value.items()))
        if isinstance(column, int):
            return "choose each column by its position"
        choice = "its column" if column is None else repr(column) if column else "None"
        return f"choose {choice} under “{ROLE_LABELS[role]}”"
    if argument == "dayfirst" and value is not None:
        return "choose “Day first”" if value else "choose “Month first”"
    if argument == "charges" and value:
        return "name them under “Lines that are no products”"
    if argument == "guests" and value:
        return f"type {value} under “Id that guests share”"
    if argument == "window":
        return f"set “Days in a window” to {value}"
    return _CONTROLS[argument]


def as_lists_control(argument: str, value: Any) -> str:
    """Word a remedy for the form that imports another recommender's lists."""
    if argument == "columns":
        return f"choose the {next(iter(value))} under “Columns”"
    return "tick “Replace them”" if argument == "replace" else as_control(argument, value)


def error_text(error: WhyrecError) -> str:
    """Return an error's message, with its remedies worded as the page's controls."""
    return error.message.worded(as_control)
