"""Grams of CO2 for a kWh, from the figures that codecarbon ships."""

import json
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from whyrec.errors import unknown

WORLD = "World average"


@cache
def grid_intensities() -> dict[str, float]:
    """Return the grams of CO2-equivalent for each kWh, by country, with the world average first."""
    # The files are read directly, because importing codecarbon would hold up a page.
    package = find_spec("codecarbon")
    assert package is not None and package.origin is not None
    tables = Path(package.origin).parent / "data" / "private_infra"
    world = json.loads((tables / "carbon_intensity_per_source.json").read_bytes())["world_average"]
    mixes = json.loads((tables / "global_energy_mix.json").read_bytes()).values()
    countries = {mix["country_name"]: mix["carbon_intensity"] for mix in mixes if mix.get("carbon_intensity")}
    return {WORLD: world} | dict(sorted(countries.items()))


def grams_per_kwh(country: str) -> float:
    """Return the grams of CO2-equivalent for a kWh of a country's electricity. Raise if it is unknown."""
    by_name = {name.casefold(): grams for name, grams in grid_intensities().items()}
    if str(country).casefold() not in by_name:
        raise unknown("country", country, grid_intensities())
    return by_name[country.casefold()]
