"""Photos that a visitor brings. The quick worker reads them."""

from typing import Any, NamedTuple
from uuid import uuid4

import streamlit as st
from markupsafe import Markup
from PIL import Image

from app.common import text, waiting
from whyrec import DataError, PhotoRun
from whyrec.render.photos import photo_gallery, photo_reasons


class Upload(NamedTuple):
    """An uploaded photo, with its thumbnail and its embeddings, which are None until they are ready."""

    id: str
    picture: Markup
    photo: Any


def _kept(slot: str) -> dict[str, tuple[Image.Image, Markup]]:
    """Return this visitor's uploaded images and thumbnails, by an id, since two files may share a name."""
    return st.session_state.setdefault(f"{slot} photos", {})


def remove(slot: str, upload: str) -> None:
    _kept(slot).pop(upload, None)


def ask_for_photos(run: PhotoRun, label: str, slot: str) -> list[Upload]:
    """Draw an uploader, and return all that it has been given."""
    info = run.data.info
    if info.encoder is None:
        text.note("This dataset came with ready embeddings, so there is no encoder to read an upload with.")
        return []
    key = f"uploader-{slot}-{st.session_state.setdefault('uploads', 0)}"
    refused: list[str] = st.session_state.setdefault("refused photos", [])

    # An uploader forgets its files when another view is shown, so they are moved out of it at once.
    def keep() -> None:
        refused.clear()
        for file in st.session_state[key]:
            try:
                _kept(slot)[uuid4().hex] = photo_gallery.open_upload(file.name, file.getvalue())
            except DataError as error:
                refused.append(f"{file.name} is left out. {error}")
        st.session_state["uploads"] += 1

    download = photo_reasons.text_encoder_download(info)
    st.file_uploader(
        label,
        photo_gallery.UPLOAD_SUFFIXES,
        key=key,
        on_change=keep,
        max_upload_size=photo_gallery.UPLOAD_MEGABYTES,
        accept_multiple_files=True,
    )
    for message in refused:
        st.warning(text.markdown(message), icon=":material/broken_image:")
    also = download and f" and {download}"
    text.note(
        "JPEG, PNG, WebP or HEIC. Uploads stay on this machine. The first one downloads the image encoder{}.",
        also,
    )
    return [Upload(id_, picture, _embed(run, image, id_)) for id_, (image, picture) in _kept(slot).items()]


def _embed(run: PhotoRun, image: Image.Image, slot: str) -> Any:
    """Return an image as a photo that the run can read, or None while the encoders work on it."""
    info = run.data.info
    if not (cells := waiting.cells_for(info, image, slot)):
        return None
    words = waiting.meaning_for(info, image, slot) if info.text_encoder else ()
    return None if words is None else run.new_photo(cells, *words)
