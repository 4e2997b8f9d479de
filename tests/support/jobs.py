"""Submitting jobs, and doing a worker's part in the test's own process."""

from whyrec import jobs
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


def training(config, priority=None, again=False):
    """The status of a configuration's training, which is submitted if need be."""
    return jobs.submit(jobs.Train(config=config), priority, again)
