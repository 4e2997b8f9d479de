"""Plain measures of a photo's light, colour and sharpness, which need no encoder. No model reads them."""

import numpy as np
from PIL import Image

from whyrec.data.photo_data import COLOURS, MEASURES

# Every photo is measured at one size, so that sharpness does not depend on the file's.
SIDE = 128


def measure_pixels(image: Image.Image) -> dict[str, np.ndarray]:
    """Return each of `MEASURES` for each pixel, [SIDE, SIDE]. A colour's is a mask."""
    small = image.resize((SIDE, SIDE), Image.Resampling.BILINEAR)
    red, green, blue = np.asarray(small, np.float32).transpose(2, 0, 1) / 255
    hue, saturation, value = np.asarray(small.convert("HSV"), np.float32).transpose(2, 0, 1) / 255
    light, degrees = 0.299 * red + 0.587 * green + 0.114 * blue, 360 * hue

    def hues(start: int, stop: int, least_saturation: float, least_value: float) -> np.ndarray:
        within = (degrees - start) % 360 < (stop - start) % 360
        return within & (saturation > least_saturation) & (value > least_value)

    colours = {
        "red": hues(345, 12, 0.55, 0.3),
        "orange": hues(14, 38, 0.6, 0.7),
        "yellow": hues(41, 64, 0.5, 0.62),
        "green": hues(70, 170, 0.25, 0.18),
        "blue": hues(190, 250, 0.25, 0.35),
        "purple": hues(252, 292, 0.2, 0.25),
        "pink": hues(302, 345, 0.2, 0.55) | (hues(345, 5, 0.2, 0.75) & (saturation <= 0.55)),
        "brown": hues(12, 38, 0.35, 0.18) & (value < 0.62),
        "white": (saturation < 0.1) & (value > 0.82),
        "black": value < 0.12,
    }
    return {
        "brightness": light,
        "contrast": np.abs(light - light.mean()),
        "colourfulness": saturation * value,
        "warmth": red - blue,
        "sharpness": np.hypot(*np.gradient(light)),
        **{name: colours[name] for name in COLOURS},
    }


def measure_photo(image: Image.Image) -> list[float]:
    """Return the mean of each of `MEASURES` over a photo. A colour's is its share of the photo."""
    pixels = measure_pixels(image)
    return [float(pixels[name].mean()) for name in MEASURES]
