"""What embedding a dataset's photos costs, and measuring it."""

from functools import partial
from typing import Any

import streamlit as st
from whyrec.jobs.requests import embedding_job, request_embedding_cost

from app.common import text, waiting
from whyrec.data.dataset_info import DatasetInfo
from whyrec.experiments.embedding_cost import embedding_cost
from whyrec.render import costs
from whyrec.runs.run import RunSummary
from whyrec.store.read_only import is_read_only


def show(info: DatasetInfo, results: list[RunSummary]) -> None:
    cost = embedding_cost(info)
    text.note("<b>{}</b>", costs.embedding_note(results, cost))
    if cost:
        text.note("{}", costs.embedding_sample_note(cost))
    elif info.encoder and not is_read_only():
        _offer(info)


def _offer(info: DatasetInfo) -> None:
    measure: Any = partial(request_embedding_cost, info)
    if (job := embedding_job(info)) and job.active:
        waiting.follow("Embedding a sample", job)
    elif job and job.state == "failed":
        waiting.show_ended("Embedding", job, "embedding", measure)
    else:
        about = "Embeds a sample of the photos. The first time, it downloads the encoder from the model hub."
        st.button("Measure it on this machine", icon=":material/speed:", on_click=measure, help=about)
