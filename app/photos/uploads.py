"""Photos that a visitor brings. The quick worker reads them."""

from typing import Any

import streamlit as st
from markupsafe import Markup

from app.common import text, waiting
from whyrec import DataError, PhotoRun
from whyrec.render import photo_gallery, photo_reasons


def ask_for_photos(run: PhotoRun, label: str, slot: str) -> list[tuple[Markup, Any]]:
    """Draw an uploader, and return each photo's thumbnail and embeddings, which are None until ready."""
    info = run.data.info
    if info.encoder is None:
        text.note("This dataset came with ready embeddings, so there is no encoder to read an upload with.")
        return []
    # An uploader forgets its files when another view is shown, so they are moved out of it at once.
    kept: dict[str, bytes] = st.session_state.setdefault(f"{slot} photos", {})
    key = f"uploader-{slot}-{st.session_state.setdefault('uploads', 0)}"

    def keep() -> None:
        kept.update({file.name: file.getvalue() for file in st.session_state[key]})
        st.session_state["uploads"] += 1

    st.file_uploader(
        label,
        photo_gallery.UPLOAD_SUFFIXES,
        key=key,
        on_change=keep,
        max_upload_size=photo_gallery.UPLOAD_MEGABYTES,
        accept_multiple_files=True,
    )
    download = photo_reasons.text_encoder_download(info)
    also = download and f" and {download}"
    text.note("Uploads stay on this machine. The first one downloads the image encoder{}.", also)
    found = []
    for number, (name, content) in enumerate(list(kept.items())):
        try:
            image, thumbnail = photo_gallery.open_upload(name, content)
        except DataError as error:
            del kept[name]
            st.warning(text.markdown(f"{name} is left out. {error}"), icon=":material/broken_image:")
            continue
        photo = None
        if cells := waiting.cells_for(info, image, f"{slot}-{number}"):
            meaning = waiting.meaning_for(info, image, f"{slot}-{number}") if info.text_encoder else None
            if meaning is not None or not info.text_encoder:
                photo = run.new_photo(cells, meaning)
        found.append((thumbnail, photo))
    if found:
        st.button("Remove my photos", icon=":material/delete:", on_click=kept.clear)
    return found
