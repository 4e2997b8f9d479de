"""Every item with its best photo, for a known user or for the visitor."""

from io import BytesIO
from typing import Any

import numpy as np
import streamlit as st
from PIL import ImageOps

from app import text, waiting
from app.photos.context import Context
from app.state.selection import Selection
from whyrec.data.photo_data import PhotoData
from whyrec.data.reading.images import SUFFIXES, open_photo
from whyrec.data.reading.limits import PHOTO_BYTES
from whyrec.errors import DataError
from whyrec.photos.models.base import Photos
from whyrec.runs.photo_run import PhotoRun, User
from whyrec.views import pictures

PAGE = 12
OFFERED = 12


def show(context: Context, controls: Any) -> None:
    with controls:
        user, model = context.user(), context.model()
    if run := context.run(model):
        text.lead(
            "Every {}, with the photo that speaks most to <b>{}</b>. The best match comes first.",
            context.info.item_word,
            user,
        )
        _feed(run, user, 250)


def _feed(run: PhotoRun, user: User, cell: int) -> None:
    with st.spinner("Scoring every photo"):
        feed = run.feed(user)
    place, pages = st.container(key="feed"), -(-len(feed) // PAGE)
    page = st.pagination(pages, key="feed-page") if pages > 1 else 1
    cards = (
        pictures.card(
            run.data,
            row.photo,
            f"{row.Index + 1} · score {row.score:.3f}",
            row.item,
            style=text.only_if(row.Index == 0, "wr-first"),
        )
        for row in feed[(page - 1) * PAGE : page * PAGE].itertuples()
    )
    place.html(pictures.gallery(cards, cell))


def show_newcomer(context: Context, controls: Any) -> None:
    with controls:
        model = context.model()
    if not (run := context.run(model)):
        return
    data, info = run.data, context.info
    text.lead(
        "Like a few photos, or upload your own. Every {} re-ranks at once, with no retraining.",
        info.item_word,
    )
    choosing, results = st.columns([2, 3], gap="large")
    with choosing:
        liked = _likes(context.selection, data)
        uploads = _uploads(data)
    with results:
        if liked or uploads:
            st.html(text.label(f"Your feed, from {text.count(len(liked) + len(uploads), 'photo')}"))
            _feed(run, [*liked, *uploads], 190)
        else:
            st.info("Like at least one photo to see your feed.", icon=":material/favorite:")


def _likes(selection: Selection, data: PhotoData) -> list[str]:
    """The liked photos, which sit in the URL. One is liked to begin with, so that there is a feed to see."""
    deal = st.session_state.setdefault("deal", 0)
    offered = data.photos[
        np.random.default_rng(deal).choice(len(data.photos), min(OFFERED, len(data.photos)), replace=False)
    ].tolist()
    linked = selection.many("like", belongs_to=["dataset"])
    # An empty value says that they have taken back every like.
    liked = [photo for photo in dict.fromkeys(linked or offered[:1]) if photo in data.photos]
    selection.imply("like", *liked or [""])

    def flip(photo: str) -> None:
        others = [one for one in liked if one != photo]
        selection.set("like", *(others if photo in liked else [*others, photo]) or [""])

    with st.grid(4, min_column_width=90, gap="xsmall") as grid:
        for photo in [*(photo for photo in liked if photo not in offered), *offered]:
            with grid.cell(), st.container(gap="xxsmall"):
                on = photo in liked
                st.html(pictures.tile(data, photo, marked=on))
                st.button(
                    "Liked" if on else "Like",
                    key=f"like-{data.photo(photo)}",
                    icon=":material/favorite:",
                    type="primary" if on else "secondary",
                    width="stretch",
                    size="small",
                    on_click=flip,
                    args=(photo,),
                )
    st.button(
        "Show other photos",
        icon=":material/shuffle:",
        on_click=lambda: st.session_state.update(deal=deal + 1),
    )
    return liked


def _uploads(data: PhotoData) -> list[Photos]:
    if data.info.encoder is None:
        text.note("This dataset came with ready embeddings, so there is no encoder to read an upload with.")
        return []
    # An uploader forgets its files when another view is shown, so they are moved out of it at once.
    kept: dict[str, bytes] = st.session_state.setdefault("own photos", {})
    key = f"uploader-{st.session_state.setdefault('uploads', 0)}"

    def keep() -> None:
        kept.update({file.name: file.getvalue() for file in st.session_state[key]})
        st.session_state["uploads"] += 1

    st.file_uploader(
        "Your own photos",
        list(SUFFIXES),
        key=key,
        on_change=keep,
        max_upload_size=PHOTO_BYTES // 10**6,
        accept_multiple_files=True,
        help="They stay on this machine. The image encoder is downloaded from the model hub the first time.",
    )
    photos, tiles = [], []
    for number, (name, content) in enumerate(list(kept.items())):
        try:
            image = open_photo(BytesIO(content))
        except DataError as error:
            del kept[name]
            st.warning(text.markdown(f"{name} is left out. {error}"), icon=":material/broken_image:")
            continue
        thumbnail = pictures.data_uri(ImageOps.fit(image, (pictures.THUMBNAIL,) * 2))
        tiles.append(pictures.frame(text.fill('<img src="{}" alt="{}">', thumbnail, name), marked=True))
        if cells := waiting.cells_for(data.info, image, f"upload-{number}"):
            subject, style = cells
            photos.append(Photos.from_outside(subject.mean(axis=0), style.mean(axis=0)))
    if tiles:
        st.html(pictures.gallery(tiles, 90))
        st.button("Remove my photos", icon=":material/delete:", on_click=kept.clear)
    return photos
