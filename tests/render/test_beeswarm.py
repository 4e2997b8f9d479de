import numpy as np

from whyrec.purchases.explain.attribution import Attribution
from whyrec.purchases.features.attributes import Attribute
from whyrec.purchases.features.readable.basket import days_since_bought
from whyrec.purchases.features.readable.threshold_features import NEVER
from whyrec.render.charts.shapley import beeswarm


def test_the_few_who_bought_a_product_are_coloured_high_and_a_missing_value_is_not_coloured():
    attributes = [days_since_bought("Bought “Mug”", "“Mug”"), Attribute("Age", "customer")]
    table = np.column_stack([[3, *[NEVER] * 49], [np.nan, 20, *[60] * 48]]).astype(float)
    result = Attribution(attributes, table, np.ones((50, 2)), 0, True, 50)
    missing, coloured = beeswarm(result, [f"c{n}" for n in range(50)], np.arange(2), "").data
    assert list(coloured.marker.color) == [1, *[0] * 49, 0, *[1] * 48]
    assert list(missing.customdata) == ["c0"]
