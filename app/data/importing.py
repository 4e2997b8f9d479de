"""Bringing in a user's own files: a preview to confirm, then a summary of what was kept."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any

import pandas as pd
import streamlit as st

from app import text, waiting
from app.state.selection import Selection
from whyrec import DataError
from whyrec.data.info import DatasetInfo, Kind
from whyrec.data.library import dataset_info, dataset_names
from whyrec.data.reading import limits
from whyrec.data.reading.images import SUFFIXES
from whyrec.data.reading.photos import PHOTO_ROLES
from whyrec.data.reading.purchases import OPTIONAL_ROLES, SALES_ROLES
from whyrec.data.reading.roles import match_roles, preview
from whyrec.data.reading.sources import PARQUET, WORKBOOKS, Upload
from whyrec.experiments import lineup
from whyrec.jobs import queue
from whyrec.runs.recipe import Recipe
from whyrec.tasks.uploads import request_import

_TABLES = [".csv", ".tsv", ".txt", ".gz", *WORKBOOKS, *PARQUET]
_ENCODINGS = {
    "utf-8": "UTF-8",
    "cp1252": "Windows, Western",
    "cp1250": "Windows, Central European",
    "cp1251": "Windows, Cyrillic",
    "utf-16": "UTF-16 (Excel’s Unicode text)",
    "cp932": "Shift JIS",
    "gb18030": "GB 18030",
}
_DATE_ORDERS = {"Tell from the dates": None, "Day first": True, "Month first": False}
_EXAMPLES = {
    "purchases": {
        "customer": ["0017", "0017", "0204"],
        "item": ["MUG-1", "TEA-4", "MUG-1"],
        "date": ["2026-03-02", "2026-04-19", "2026-04-20"],
        "quantity": ["2", "1", "6"],
    },
    "photos": {
        "user": ["0017", "0017", "0204"],
        "item": ["place-1", "place-2", "place-1"],
        "photo": ["soup.jpg", "2026/cake.heic", "terrace.png"],
    },
}
# Where the library's messages name an argument, the page has a control.
_ADVICE = {
    r"Pass dayfirst=.*": "Choose the order of dates, and import again.",
    r"or name its encoding.*": "or choose its text encoding.",
    r"Name it with columns=.*": "Choose its column.",
    r"Images are looked for.*": "Upload the photos that the table names.",
}


def _fail(message: str) -> None:
    for pattern, advice in _ADVICE.items():
        message = re.sub(pattern, advice, message)
    st.error(text.markdown(message), icon=":material/error:")


def _upload(file: Any) -> Upload:
    return Upload(file.name, file.getvalue())


@st.cache_data(show_spinner="Reading the first rows", max_entries=20, scope="session")
def _preview(file_id: str, required: tuple[str, ...], encoding: str, _file: Any) -> pd.DataFrame:
    limits.check_upload(upload := _upload(_file))
    return preview(upload, required, encoding)


def _confirm(
    file: Any, required: Sequence[str], optional: Sequence[str], encoding: str
) -> dict[str, str] | None:
    """Each role's column, as recognised or corrected. None until the required ones are known."""
    try:
        head = _preview(file.file_id, tuple(required), encoding, file)
    except DataError as error:
        _fail(str(error))
        return None
    header, chosen = list(head), dict[str, Any]()
    found = match_roles(header, [*required, *optional], {})
    st.html(text.label(f"The first rows of {file.name}"))
    st.dataframe(head, hide_index=True)
    with st.grid(5, min_column_width=150):
        for role in (*required, *optional):
            options = header if role in required else ["", *header]
            labels = text.distinct({name: name or "None" for name in options})
            chosen[role] = st.selectbox(
                text.sentence(role.replace("_", " ")) + ("" if role in required else " (optional)"),
                options,
                options.index(found.get(role, "")) if found.get(role, "") in options else None,
                labels.__getitem__,
                f"role-{file.file_id}-{role}",
                placeholder="Choose its column",
            )
    if None in chosen.values():
        st.warning("Some columns were not recognised. Choose them above.", icon=":material/view_column:")
        return None
    return chosen


def show(selection: Selection) -> None:
    job = (
        queue.follow("import", job_id)
        if re.fullmatch(r"\w+", job_id := st.query_params.get("job", ""))
        else None
    )
    if job and job.state == "done" and job.request["name"] in dataset_names():
        _summary(dataset_info(job.request["name"]))
        return
    text.lead(
        "Bring your own export. It stays on this machine, and you see how it is read before it is stored."
    )
    kinds = {"purchases": "Purchases", "photos": "Photos"}
    kind: Any = selection.switch("It holds", "kind", kinds)
    form = _purchases() if kind == "purchases" else _photos()
    if job and job.active:
        waiting.follow(f"Importing {job.request['name']}", job)
    elif form:
        _submit(kind, *form)
    if job and job.state == "failed":
        _fail(f"{job.error} Nothing was stored.")


def _example(kind: Kind) -> None:
    st.html(text.label("A table can look like this"))
    st.dataframe(pd.DataFrame(_EXAMPLES[kind]), hide_index=True, width=560)
    text.note("Other column names, separators and date spellings work too, and so do title rows.")


def _encoding() -> str:
    return st.selectbox("Text encoding", list(_ENCODINGS), format_func=_ENCODINGS.__getitem__)


Form = tuple[dict[str, Any], list[Any], dict[str, Any]]


def _purchases() -> Form | None:
    with st.grid(3, min_column_width=280):
        files = {
            "table": st.file_uploader("Sales: a customer, an item and a date in each row", _TABLES),
            "items": st.file_uploader("Items and their attributes (optional)", _TABLES),
            "customers": st.file_uploader("Customers and their attributes (optional)", _TABLES),
        }
    text.note(limits.SUMMARY)
    if not files["table"]:
        _example("purchases")
        return None
    previews = st.container()
    with st.grid(5, min_column_width=150):
        encoding = _encoding()
        dayfirst = _DATE_ORDERS[st.selectbox("Order of dates, as in 01/02/2024", list(_DATE_ORDERS))]
        about = "The last window is the test. Left empty, it is 30 days, or a quarter of a shorter history."
        window = st.number_input("Days in a window", 1, 3650, None, placeholder="Automatic", help=about)
        history = st.number_input("Latest purchases to read", 1, 100, 10, help="The paper’s input has 10.")
    with previews:
        columns = _confirm(files["table"], SALES_ROLES, OPTIONAL_ROLES, encoding)
        for role, optional in (("item", ("name",)), ("customer", ())):
            if file := files[f"{role}s"]:
                side = _confirm(file, (role,), optional, encoding)
                columns = side and columns and columns | {f"{role}s_id": side.pop(role)} | side
    options = {"encoding": encoding, "dayfirst": dayfirst, "window": window or "auto", "history": history}
    return (files, [], options | {"columns": columns}) if columns else None


def _photos() -> Form | None:
    with st.grid(3, min_column_width=280):
        table = st.file_uploader("Table: a user, an item and a photo’s file in each row", _TABLES)
        with st.container(gap="xsmall"):
            place, whole = st.container(), st.toggle("Choose a whole folder")
            many: Any = "directory" if whole else True
            images = place.file_uploader("The photos, or one zip of them", ["zip", *SUFFIXES], many)
        embeddings = st.file_uploader("Ready embeddings, a row for each photo (optional)", ["npy"])
    text.note(
        "{} Without embeddings, the image encoder is downloaded from the model hub once.", limits.SUMMARY
    )
    if not table:
        _example("photos")
        return None
    previews = st.container()
    with st.grid(5, min_column_width=150):
        encoding = _encoding()
        words = [
            st.text_input(label, word, 30).strip() or word
            for label, word in (("Call a user a", "user"), ("Call an item a", "item"))
        ]
    with previews:
        columns = _confirm(table, PHOTO_ROLES, ("split",), encoding)
    if not images and not embeddings:
        st.info("Add the photos, or their embeddings.", icon=":material/add_photo_alternate:")
        return None
    options = {"encoding": encoding, "words": words, "columns": columns}
    return ({"table": table, "embeddings": embeddings}, list(images or ()), options) if columns else None


def _submit(kind: Kind, files: dict[str, Any], images: list[Any], options: dict[str, Any]) -> None:
    stem = PurePosixPath(files["table"].name).name.split(".")[0]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Name", re.sub(r"^\W+|[^\w .-]", "", stem)[:64] or "mine", 64, width=260).strip()
        taken = name in dataset_names()
        replace = taken and st.checkbox("This name exists. Replace its data", key=f"replace-{name}")
        pressed = st.button(
            "Import", type="primary", icon=":material/upload:", disabled=taken and not replace
        )
    if pressed:
        uploads = {argument: _upload(file) for argument, file in files.items() if file}
        try:
            job = request_import(kind, name, uploads, list(map(_upload, images)), replace=replace, **options)
        except DataError as error:
            _fail(str(error))
        else:
            st.query_params["job"] = job.id
            st.rerun()


def account(info: DatasetInfo) -> None:
    """What an import kept, and what it left out and why."""
    kept = {name.capitalize(): count for name, count in info.counts.items()}
    kept |= {text.sentence(what): count for what, count in info.notes.items()}
    kept |= {"Days in a window": info.settings["window"]} if "window" in info.settings else {}
    left_out = {f"Rows {reason}": count for reason, count in info.left_out.items()} or {"Nothing": 0}
    cards = (
        text.panel(
            heading, "", text.rows((what, f"{count:,}" if count else "") for what, count in lines.items())
        )
        for heading, lines in (("Kept", kept), ("Left out", left_out))
    )
    st.html(text.cards(cards, 320))


def _summary(info: DatasetInfo) -> None:
    text.lead("<b>{}</b> is stored.", info.name)
    account(info)
    if info.caveat:
        st.warning(text.markdown(info.caveat), icon=":material/warning:")
    else:
        # Pages about this kind of data now open on it.
        Selection(info.kind).remember("dataset", info.name)
        waiting.run_for(Recipe.of(info.name, lineup.MODEL[info.kind]))
    page, words = (
        ("photos", "Explore the photos") if info.kind == "photos" else ("recommendations", "Read the reasons")
    )
    other = "photos" if info.kind == "purchases" else "purchases"
    links = (
        (page, f"**{words}**", {"dataset": info.name}),
        ("data", "Make a report", {"view": "report", info.kind: info.name, other: "-"}),
        ("data", "Import another", {"view": "import"}),
    )
    with st.container(horizontal=True):
        # A dataset with a caveat has no model to show.
        for target, label, query in links[-1:] if info.caveat else links:
            st.page_link(
                f"../pages/{target}.py", label=label, icon=":material/arrow_forward:", query_params=query
            )
