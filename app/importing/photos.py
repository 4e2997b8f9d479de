"""The form for a table of photos."""

from typing import Any

import streamlit as st

from app.common import remedies, text
from app.importing.files import (
    TYPES,
    Form,
    choose_encoding,
    fail,
    read_first_rows,
    show_example_table,
    show_first_rows,
)
from whyrec import DataError, jobs

_EXAMPLE = {
    "user": ["0017", "0017", "0204"],
    "item": ["place-1", "place-2", "place-1"],
    "photo": ["soup.jpg", "2026/cake.heic", "terrace.png"],
}


def show_form() -> Form | None:
    """Draw the form for photos, and return the import once it has all that it needs."""
    with st.grid(3, min_column_width=280):
        table = st.file_uploader("Table: a user, an item and a photo’s file in each row", TYPES)
        with st.container(gap="xsmall"):
            place, whole = st.container(), st.toggle("Choose a whole folder")
            many: Any = "directory" if whole else True
            images = place.file_uploader(
                "The photos, or one zip of them", ["zip", *jobs.PHOTO_SUFFIXES], many
            )
        embeddings = st.file_uploader("Ready embeddings, a row for each photo (optional)", ["npy"])
    text.note(
        "{} Without embeddings, the image encoder is downloaded from the model hub once.", jobs.UPLOAD_LIMITS
    )
    in_words = not embeddings and st.toggle(
        f"Give reasons in words. This downloads a text encoder of {jobs.TEXT_ENCODER_DOWNLOAD} "
        "once, and reads about two photos a second on each core.",
        True,
    )
    if not table:
        show_example_table(_EXAMPLE, "Other column names and separators work too, and so do title rows.")
        return None
    previews = st.container()
    with st.grid(5, min_column_width=150):
        encoding = choose_encoding()
        words = [
            st.text_input(label, word, 30).strip() or word
            for label, word in (("Call a user a", "user"), ("Call an item a", "item"))
        ]
    with previews:
        columns = _choose_columns(table, encoding)
    if not images and not embeddings:
        st.info("Add the photos, or their embeddings.", icon=":material/add_photo_alternate:")
        return None
    options: dict[str, Any] = {"encoding": encoding, "words": words, "columns": columns}
    options |= {"text_encoder": "auto" if in_words else None}
    files = {"table": table, "embeddings": embeddings}
    return Form(files, options, st.container(), list(images or ())) if columns else None


def _choose_columns(file: Any, encoding: str) -> dict[str, str] | None:
    """Show the table's first rows and a picker for each role. Return the columns once all are known."""
    try:
        head = read_first_rows(file, jobs.PHOTO_ROLES, encoding)
    except DataError as error:
        fail(remedies.error_text(error))
        return None
    show_first_rows(file, head)
    header, chosen = list(head), dict[str, Any]()
    found = {"split": ""} | jobs.guess_photo_columns(header)
    with st.grid(5, min_column_width=150):
        for role in (*jobs.PHOTO_ROLES, "split"):
            options = header if role in jobs.PHOTO_ROLES else ["", *header]
            chosen[role] = st.selectbox(
                remedies.ROLE_LABELS[role],
                options,
                options.index(found[role]) if role in found else None,
                text.distinct({name: name or "None" for name in options}).__getitem__,
                f"role-{file.file_id}-{role}",
                placeholder="Choose its column",
            )
    if None in chosen.values():
        st.warning("Some columns were not recognised. Choose them above.", icon=":material/view_column:")
        return None
    return chosen
