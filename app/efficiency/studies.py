"""The section that runs the papers' studies on a dataset, and shows what they find."""

from functools import partial

import streamlit as st

from app.common import plots, tables, text, waiting
from app.common.selection import Selection
from app.efficiency import snapshots
from whyrec import DatasetInfo, RunSummary, is_read_only, jobs
from whyrec.experiments import STUDIES, Study, TrainingSeries, score_context
from whyrec.render import study_findings
from whyrec.render.charts.studies import MODEL_LABELS, study_charts

_COLUMNS = {
    "validation_mauc": "Validation MAUC",
    "mauc": "Test MAUC",
    "map@12": "Test MAP@12",
    "d": "d",
    "kwh": "kWh",
    "co2_grams": "CO₂ (g)",
}


def show(selection: Selection, info: DatasetInfo, country: str) -> None:
    """Show a study's published claim, a button to run it, and its findings so far."""
    titles = {name: study.title for name, study in STUDIES.items() if study.kind == info.kind}
    study = STUDIES[selection.choose("Study", "study", titles, next(iter(titles)), width=480)]
    text.keep_room_for_answer()
    series = study.series(info.name)
    job, ended = snapshots.series_status(series), len(_ended_runs(series))
    text.note("<b>{}, as published:</b> {} That was on other data and hardware.", study.source, study.claim)
    live = bool(job and job.active)
    if job and job.state == "failed":
        waiting.show_ended("The study", job, "study")
    elif not live and ended < len(series.configs) and not is_read_only():
        label = f"{'Carry on with' if ended else 'Run'} this study"
        start = partial(snapshots.start_series, series)
        st.button(label, icon=":material/play_arrow:", type="primary", on_click=start)
    if job and live:
        waiting.follow("The study", job)
    text.live(partial(_show_findings, study, series, country), 3 if live else None)


def _ended_runs(series: TrainingSeries) -> list[RunSummary]:
    """Return the study's runs that have ended. A stored run counts, unless the study times its scoring."""
    found = []
    for config, result in zip(series.configs, series.results()):
        stored = not result and not series.scoring and config.stored_run_id()
        found.append(jobs.shared_run(stored) if stored else result)
    return list(filter(None, found))


def _show_findings(study: Study, series: TrainingSeries, country: str) -> None:
    """Show a study's findings so far, as a sentence, charts and a table."""
    results = _ended_runs(series)
    progress = f"{len(results)} of {text.count(len(series.configs), 'run')} done."
    if (table := study.table(results, country)).empty:
        text.lead("This study has no figures on <b>{}</b> yet. {}", series.dataset.name, progress)
        text.note("It keeps each run as it ends, so it can be stopped and carried on later.")
        return
    finding = study_findings.finding(study, table, results)
    text.lead("{} {}", finding, text.only_if(len(results) < len(series.configs), progress), terms=finding)
    with st.grid(2, min_column_width=420):
        for place, chart in enumerate(study_charts(study.name, table)):
            plots.show(chart, f"study-{place}", chart.layout.title.text)
    metering = study_findings.metering_note(study, results)
    text.note("{} Each point is one run with seed 0. {}", metering, score_context(results))
    shown = table.drop(columns="hardware").assign(model=table["model"].map(MODEL_LABELS))
    shown = shown.rename(columns=lambda name: _COLUMNS.get(name, text.sentence(name.replace("_", " "))))
    rounded = {name: st.column_config.NumberColumn(format="%.3g") for name in shown.select_dtypes(float)}
    tables.show(shown, f"study-{study.name}", table, column_config=rounded, placeholder="–")
