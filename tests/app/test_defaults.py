from app.common import first_launch
from whyrec.jobs import queue
from whyrec.runs.config import RunConfig


def test_a_first_launch_trains_what_only_the_race_needs_last_and_in_spare_time(store, open_page):
    first_launch._queue_defaults(str(store))
    for page in ("home", "efficiency"):
        open_page(page, train=False)
    jobs = queue.list_jobs("train")
    spare = [RunConfig.from_json(job.request["recipe"]) for job in jobs if job.priority >= queue.SPARE_TIME]
    assert [config.key for config in spare] == [job.id for job in jobs[-3:]]
    assert [(one.model, one.changed["inputs"]) for one in spare] == [
        ("gbdt", "facts"),
        ("gbdt", "full"),
        ("mlp", "full"),
    ]
