"""Photos as HTML. A gallery is one element, because fifty separate images redraw slowly."""

import base64
import io
import weakref
from collections.abc import Callable, Iterable
from contextlib import suppress
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path
from typing import cast

import numpy as np
from markupsafe import Markup
from PIL import Image, ImageOps

from whyrec.data.photo_data import PhotoData
from whyrec.errors import DataError
from whyrec.importers.photos.image_decoding import open_photo
from whyrec.render.markup import fill, join, label, only_if

THUMBNAIL = 200


def data_uri(image: Image.Image) -> str:
    encoded = io.BytesIO()
    image.save(encoded, "JPEG", quality=82)
    return "data:image/jpeg;base64," + base64.b64encode(encoded.getvalue()).decode()


def _inline(file: Path, square: bool) -> str:
    image = open_photo(file)
    return data_uri(ImageOps.fit(image, (THUMBNAIL, THUMBNAIL)) if square else image)


# Where a browser finds a stored photo. A report holds its own copy, and the dashboard serves the file.
address: ContextVar[Callable[[Path, bool], str]] = ContextVar("address", default=_inline)


def credit(data: PhotoData, photo: str, linked: bool = True) -> Markup:
    parts = data.credit(data.photo(photo))
    source = parts.pop("source", "")
    words = f"Photo: {', '.join(parts.values())}" if parts else only_if(source, "Photo source")
    if linked and source.startswith(("https://", "http://")):
        return fill('<a href="{}" target="_blank" rel="noopener noreferrer">{}</a>', source, words)
    return fill("{}", words)


@lru_cache(maxsize=4096)
def _about(data: "weakref.ref[PhotoData]", photo: str) -> tuple[Path | None, Markup]:
    """A photo's file, and its alt and title attributes. Looking them up would be most of a redraw."""
    held = cast(PhotoData, data())
    row = held.photo(photo)
    alt = f"{held.table['item'].iat[row]}, by {held.table['user'].iat[row]}"
    return held.file(row), fill('alt="{}" title="{}. {}"', alt, alt, credit(held, photo, linked=False))


def picture(data: PhotoData, photo: str, square: bool) -> Markup:
    """The photo, or a placeholder with its name where the dataset has no pixels."""
    file, words = _about(weakref.ref(data), photo)
    with suppress(DataError, OSError):
        if file:
            return fill('<img src="{}" {}>', address.get()(file, square), words)
    return fill('<div class="wr-blank">{}<br>(no image)</div>', photo)


def frame(image: Markup, badge: str = "", caption: str = "", marked: bool = False) -> Markup:
    return fill(
        '<figure class="wr-tile {}">{}{}{}</figure>',
        only_if(marked, "wr-marked"),
        image,
        badge and fill('<span class="wr-badge">{}</span>', badge),
        caption and fill("<figcaption>{}</figcaption>", caption),
    )


def tile(data: PhotoData, photo: str, badge: str = "", caption: str = "", marked: bool = False) -> Markup:
    return frame(picture(data, photo, square=True), badge, caption, marked)


def gallery(tiles: Iterable[Markup], cell: int = 110, heading: str = "") -> Markup:
    return fill(
        '{}<div class="wr-grid" style="--cell:{}px">{}</div>',
        heading and label(heading),
        cell,
        join(tiles),
    )


def card(
    data: PhotoData,
    photo: str,
    heading: str,
    name: str,
    detail: str = "",
    style: str = "",
    image: Markup | None = None,
) -> Markup:
    """A large view, which always carries the credit."""
    return fill(
        '<div class="wr-card {}">{}<div class="wr-body">{}<p class="wr-name">{}</p>{}'
        '<p class="wr-note">{}</p></div></div>',
        style,
        image or picture(data, photo, square=False),
        label(heading),
        name,
        detail and fill("<div>{}</div>", detail),
        credit(data, photo),
    )


def spotlight(image: Image.Image, regions: np.ndarray) -> Markup:
    """The photo, lit where a region gives more than the mean region and dimmed where it gives less."""
    lift = regions - regions.mean()
    scaled = (lift / (np.abs(lift).max() or 1)).astype(np.float32)
    smoothed = Image.fromarray(scaled).resize(image.size, Image.Resampling.BICUBIC)
    heat = np.asarray(smoothed).clip(-1, 1)[..., None]
    lit = np.asarray(image) * np.interp(heat, [-0.4, 0.4], [0.22, 1])
    warmth = 0.5 * heat.clip(0)
    blended = lit * (1 - warmth) + np.array([255, 176, 0]) * warmth
    uri = data_uri(Image.fromarray(blended.astype(np.uint8)))
    return fill('<img src="{}" alt="The regions that raised the score">', Markup(uri))
