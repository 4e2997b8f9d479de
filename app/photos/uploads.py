"""Photos that a visitor brings. The quick worker reads them."""

from io import BytesIO

import streamlit as st
from markupsafe import Markup
from PIL import ImageOps

from app.common import text, waiting
from whyrec.data.dataset_info import DatasetInfo
from whyrec.errors import DataError
from whyrec.importers.photos.image_decoding import SUFFIXES, open_photo
from whyrec.importers.tables.size_limits import PHOTO_BYTES
from whyrec.photos.embeddings import Photos
from whyrec.render import photo_gallery, photo_reasons


def ask(info: DatasetInfo, label: str, slot: str) -> list[tuple[Markup, Photos | None]]:
    """Each uploaded photo's picture, and its embeddings once they have been read."""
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
        list(SUFFIXES),
        key=key,
        on_change=keep,
        max_upload_size=PHOTO_BYTES // 10**6,
        accept_multiple_files=True,
    )
    text.note(
        "Uploads stay on this machine. The first one downloads the image encoder{}.",
        f" and {photo_reasons.download(info)}" if photo_reasons.download(info) else "",
    )
    found = []
    for number, (name, content) in enumerate(list(kept.items())):
        try:
            image = open_photo(BytesIO(content))
        except DataError as error:
            del kept[name]
            st.warning(text.markdown(f"{name} is left out. {error}"), icon=":material/broken_image:")
            continue
        thumbnail = photo_gallery.data_uri(ImageOps.fit(image, (photo_gallery.THUMBNAIL,) * 2))
        photo = None
        if cells := waiting.cells_for(info, image, f"{slot}-{number}"):
            meaning = waiting.meaning_for(info, image, f"{slot}-{number}") if info.text_encoder else None
            if meaning is not None or not info.text_encoder:
                photo = Photos.from_outside(cells[0].mean(axis=0), cells[1].mean(axis=0), meaning)
        found.append((text.fill('<img src="{}" alt="{}">', thumbnail, name), photo))
    if found:
        st.button("Remove my photos", icon=":material/delete:", on_click=kept.clear)
    return found
