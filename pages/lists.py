"""The Lists page: shoppers' emails under a policy, an item's prospects, and what the weeks after show."""

from app.common import page_runner
from app.common.header import Header
from app.common.purchase_pickers import open_context
from app.lists import emails, lift, model, prospects, week

VIEWS = {
    "emails": ("Emails", emails.show),
    "prospects": ("An item’s prospects", prospects.show),
    "week": ("Next week", week.show),
}


def show(header: Header) -> None:
    header.redirect({"lift": {"view": "week"}})
    view, context = header.tabs({key: name for key, (name, _) in VIEWS.items()}), open_context(header)
    if run := model.pick_run(context, header.controls):
        VIEWS[view][1](context, header.controls, run)
    if view == "week":
        lift.show(context)
    if run:
        model.show_run_note(run)


page_runner.page("Lists to send", show, "purchases")
