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
from whyrec.importers.photos.image_decoding import SUFFIXES, open_photo
from whyrec.importers.tables.size_limits import PHOTO_BYTES
from whyrec.render.markup import fill, join, label, only_if

# What an uploader of photos accepts.
UPLOAD_SUFFIXES, UPLOAD_MEGABYTES = list(SUFFIXES), PHOTO_BYTES // 10**6
_THUMBNAIL = 200


def _data_uri(image: Image.Image, kind: str = "jpeg") -> str:
    encoded = io.BytesIO()
    image.save(encoded, kind, quality=82)
    return f"data:image/{kind};base64," + base64.b64encode(encoded.getvalue()).decode()


def _embed_file(file: Path, square: bool) -> str:
    """Return a data URI of a photo's file, cropped to a thumbnail if `square`."""
    image = open_photo(file)
    return _data_uri(ImageOps.fit(image, (_THUMBNAIL, _THUMBNAIL)) if square else image)


# Where a browser finds a stored photo. A report holds its own copy, and the dashboard serves the file.
address: ContextVar[Callable[[Path, bool], str]] = ContextVar("address", default=_embed_file)


def credit(data: PhotoData, photo: str, linked: bool = True) -> Markup:
    """Render a photo's author and licence, linked to its source if `linked`."""
    parts = data.credit(data.photo(photo))
    source = parts.pop("source", "")
    words = f"Photo: {', '.join(parts.values())}" if parts else only_if(source, "Photo source")
    if linked and source.startswith(("https://", "http://")):
        return fill('<a href="{}" target="_blank" rel="noopener noreferrer">{}</a>', source, words)
    return fill("{}", words)


@lru_cache(maxsize=4096)
def _file_and_attributes(data: "weakref.ref[PhotoData]", photo: str) -> tuple[Path | None, Markup]:
    """Return a photo's file, and its alt and title attributes. Uncached, this is most of a redraw."""
    held = cast(PhotoData, data())
    row = held.photo(photo)
    alt = f"{held.table['item'].iat[row]}, by {held.table['user'].iat[row]}"
    return held.file(row), fill('alt="{}" title="{}. {}"', alt, alt, credit(held, photo, linked=False))


def picture(data: PhotoData, photo: str, square: bool) -> Markup:
    """Render a photo as an <img>, or as a placeholder with its name where it has no pixels."""
    file, words = _file_and_attributes(weakref.ref(data), photo)
    with suppress(DataError, OSError):
        if file:
            return fill('<img src="{}" {}>', address.get()(file, square), words)
    return fill('<div class="wr-blank">{}<br>(no image)</div>', photo)


def stored_image(data: PhotoData, photo: str) -> Image.Image:
    """Open the image of one of a dataset's photos, which must have pixels."""
    return open_photo(cast(Path, data.file(data.photo(photo))))


def open_upload(name: str, content: bytes) -> tuple[Image.Image, Markup]:
    """Decode an uploaded file, and return its image with an <img> of its thumbnail."""
    image = open_photo(io.BytesIO(content))
    thumbnail = _data_uri(ImageOps.fit(image, (_THUMBNAIL, _THUMBNAIL)))
    return image, fill('<img src="{}" alt="{}">', thumbnail, name)


def frame(image: Markup, badge: str = "", caption: str = "", marked: bool = False) -> Markup:
    """Wrap an image in a tile, with a badge, a caption and a highlight if wanted."""
    over = badge and fill('<span class="wr-badge">{}</span>', badge)
    under = caption and fill("<figcaption>{}</figcaption>", caption)
    return fill(
        '<figure class="wr-tile {}">{}{}{}</figure>', only_if(marked, "wr-marked"), image, over, under
    )


def tile(data: PhotoData, photo: str, badge: str = "", caption: str = "", marked: bool = False) -> Markup:
    """Render one of a dataset's photos as a square tile."""
    return frame(picture(data, photo, square=True), badge, caption, marked)


def gallery(tiles: Iterable[Markup], cell: int = 110, heading: str = "") -> Markup:
    """Lay tiles or cards out in a grid whose cells are at least `cell` pixels wide."""
    title = heading and label(heading)
    return fill('{}<div class="wr-grid" style="--cell:{}px">{}</div>', title, cell, join(tiles))


def card(
    data: PhotoData,
    photo: str,
    heading: str,
    name: str,
    detail: str = "",
    style: str = "",
) -> Markup:
    """Render a photo large, with a heading, a name and its credit."""
    image = picture(data, photo, square=False)
    words = fill(
        '{}<p class="wr-name">{}</p>{}', label(heading), name, detail and fill("<div>{}</div>", detail)
    )
    body = fill('<div class="wr-body">{}<p class="wr-note">{}</p></div>', words, credit(data, photo))
    return fill('<div class="wr-card {}">{}{}</div>', style, image, body)


def shade(where: np.ndarray) -> str:
    """Return a data URI of a veil for a photo, which is clear where the grid is 1 and dark where it is 0."""
    smooth = Image.fromarray(where.astype(np.float32)).resize((32, 32), Image.Resampling.BICUBIC)
    opacity = Image.fromarray((210 * (1 - np.asarray(smooth).clip(0, 1))).astype(np.uint8))
    return _data_uri(Image.merge("LA", [Image.new("L", opacity.size), opacity]), "png")
