from app.common import first_launch
from whyrec import jobs


def test_a_first_launch_trains_what_only_the_race_needs_last_and_in_spare_time(store, open_page):
    first_launch._queue_defaults(str(store))
    for page in ("home", "efficiency"):
        open_page(page, train=False)
    queued = jobs.unfinished(jobs.Train)
    spare = [status.job.config for status in queued if status.priority >= jobs.SPARE_TIME]
    assert [config.key for config in spare] == [status.id for status in queued[-3:]]
    assert [(one.model, one.changed["inputs"]) for one in spare] == [
        ("gbdt", "facts"),
        ("gbdt", "full"),
        ("mlp", "full"),
    ]
