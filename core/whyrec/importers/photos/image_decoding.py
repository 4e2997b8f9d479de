"""Opening a photo as its viewer would see it."""

import io
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image, ImageCms, ImageOps
from pillow_heif import register_heif_opener

from whyrec.errors import DataError
from whyrec.importers.tables.size_limits import PIXELS

# The longest side of the copy that a dataset keeps.
STORED_SIDE = 640
SUFFIXES = ("jpg", "jpeg", "png", "webp", "heic", "heif")
# Pillow hands some other formats to outside programs, which a stranger's file must not reach.
_FORMATS = ("JPEG", "PNG", "WEBP", "HEIF", "AVIF", "GIF", "BMP", "TIFF")

register_heif_opener()
# Pillow's own limit would refuse a phone's 200 megapixels.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, PIXELS)


class PhotoTooLargeError(DataError):
    """A photo with more pixels or bytes than whyrec opens."""


def open_photo(source: str | Path | IO[bytes] | Image.Image) -> Image.Image:
    """Open a photo as upright sRGB of at most `STORED_SIDE`, with any transparency laid on white.

    It may be rotated, CMYK or grey. The result has none of its metadata.
    """
    name = Path(source).name if isinstance(source, str | Path) else "The file"
    try:
        image = source if isinstance(source, Image.Image) else Image.open(source, formats=_FORMATS)
        if image.width * image.height > PIXELS:
            raise Image.DecompressionBombError
        if image is not source:
            image.draft(None, (2 * STORED_SIDE, 2 * STORED_SIDE))
        image = ImageOps.exif_transpose(image)
        profile = image.info.get("icc_profile")
        if image.mode.startswith("I;16"):
            # A conversion would clip 16-bit grey to white.
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        image = _convert_to_srgb(image, profile) if profile else image.convert("RGBA")
    except Image.DecompressionBombError:
        raise PhotoTooLargeError(f"{name} has over {PIXELS // 10**6} megapixels. Scale it down.") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise DataError(f"{name} cannot be read as an image. Use a whole JPEG, PNG, WebP or HEIC.") from error
    image.thumbnail((STORED_SIDE, STORED_SIDE))
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")


def _convert_to_srgb(image: Image.Image, profile: bytes) -> Image.Image:
    """Convert an image to sRGB with alpha. A damaged or unfitting profile is ignored, as viewers do."""
    plain = image.convert("RGBA")
    colours = image.convert({"CMYK": "CMYK", "L": "L", "LA": "L"}.get(image.mode, "RGB"))
    try:
        srgb = ImageCms.createProfile("sRGB")
        converted = ImageCms.profileToProfile(colours, io.BytesIO(profile), srgb, outputMode="RGB")
    except ImageCms.PyCMSError:
        return plain
    assert converted is not None
    converted.putalpha(plain.getchannel("A"))
    return converted
