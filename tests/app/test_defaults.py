from app.common import first_launch
from whyrec import jobs


def test_a_first_launch_trains_only_what_the_first_screens_need(store, open_page):
    first_launch._queue_defaults(str(store))
    for page in ("home", "photos", "recommendations", "clauses", "shap", "what_if", "efficiency", "lists"):
        open_page(page, train=False)
    assert {status.job.config.label.split(" (")[0] for status in jobs.unfinished(jobs.Train)} == {
        "Taste",
        "BRIE, full inputs",
        "Tsetlin",
        "Buy again",
        "Card",
        "Card, final",
    }
