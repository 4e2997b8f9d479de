"""What a model would cost in a year of service, projected from what it cost here."""

from typing import Annotated

import pandas as pd

from whyrec.arguments import Expected, Name, Number, public, where
from whyrec.errors import SettingError
from whyrec.metering.carbon import WORLD, grams_per_kwh

_CAR_GRAMS_PER_KM = 409 / 1.609344
_KETTLE_KWH = 4.186 * 80 / 3600
PROJECTION_SOURCES = (
    "A car emits 254 g a kilometre: the US EPA’s 409 g a mile for an average car, as codecarbon quotes it. "
    "Boiling a litre of water from 20 °C takes 0.093 kWh, by water’s heat capacity. Grid figures are "
    "codecarbon’s."
)


_NUMBERS = ["quality", "kwh", "request_kwh"]
RaceTable = Annotated[
    pd.DataFrame,
    Expected(
        "a race's table, as in whyrec.race(...).table",
        Annotated[pd.DataFrame, where(lambda table: {"label", "model", *_NUMBERS} <= set(table))],
    ),
]


@public
def project(
    standings: RaceTable, requests_a_day: Number, retrain_days: Number, country: Name = WORLD
) -> pd.DataFrame:
    """Project what each model of a race would use and emit in a year of service.

    Retraining includes building features. A request costs what one test case did, scored in a batch. An idle
    server is not counted, so the result is a lower bound.

    Args:
        standings: A race's `table`.
        requests_a_day: How many lists or rankings are served each day.
        retrain_days: The days between one training and the next.
        country: The country whose electricity prices the CO2.

    Returns:
        [label, model, quality, training_kwh, serving_kwh, kwh, co2_grams, car_km, litres_boiled]. A car emits
        254 g a kilometre: the US EPA's 409 g a mile, as codecarbon quotes it. Boiling a litre of water from
        20 °C takes 0.093 kWh.

    Examples:
        >>> race = whyrec.race("shop", ["popularity", "buy-again"])
        >>> year = whyrec.project(race.table, 100_000, 7, "France")
    """
    if not (requests_a_day >= 0 and retrain_days > 0):
        raise SettingError("Requests a day must be 0 or more, and the days between retraining more than 0.")
    table = standings[["label", "model", "quality"]].assign(
        training_kwh=standings["kwh"] * 365 / retrain_days,
        serving_kwh=standings["request_kwh"] * requests_a_day * 365,
    )
    kwh = table["training_kwh"] + table["serving_kwh"]
    grams = kwh * grams_per_kwh(country)
    return table.assign(
        kwh=kwh, co2_grams=grams, car_km=grams / _CAR_GRAMS_PER_KM, litres_boiled=kwh / _KETTLE_KWH
    )
