"""Doing a worker's part in the test's own process."""

from whyrec.jobs.queue import job_of
from whyrec.store.jobs import list_jobs


def work_off(lane):
    """Do the lane's waiting jobs here and now. Gives their typed jobs."""
    done = []
    for record in list_jobs(lane):
        if record.active:
            (job := job_of(record)).work(record, lambda event: None)
            record.save(state="done")
            done.append(job)
    return done
