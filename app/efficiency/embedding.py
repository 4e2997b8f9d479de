"""What embedding a dataset's photos costs, and measuring it."""

from functools import partial
from typing import Any

import streamlit as st

from app.common import text, waiting
from whyrec import DatasetInfo, RunSummary, is_read_only, jobs
from whyrec.experiments import stored_embedding_cost
from whyrec.render import costs


def show(info: DatasetInfo, results: list[RunSummary]) -> None:
    """Show what embedding the photos cost, or offer to measure it."""
    cost = stored_embedding_cost(info)
    text.note("<b>{}</b>", costs.embedding_note(results, cost))
    if cost:
        text.note("{}", costs.embedding_sample_note(cost))
    elif info.encoder and not is_read_only():
        _offer_measurement(info)


def _offer_measurement(info: DatasetInfo) -> None:
    """Show a button that measures the cost of embedding, or that job's progress or failure."""
    measurement = jobs.MeasureEmbedding(dataset=info)
    if (job := jobs.find(measurement)) and job.active:
        waiting.follow("Embedding a sample", job)
    elif job and job.state == "failed":
        waiting.show_ended("Embedding", job, "embedding")
    else:
        about = "Embeds a sample of the photos. The first time, it downloads the encoder from the model hub."
        measure: Any = partial(jobs.submit, measurement, again=True)
        st.button("Measure it on this machine", icon=":material/speed:", on_click=measure, help=about)
