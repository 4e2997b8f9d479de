import pytest

import whyrec


@pytest.mark.parametrize("attribute", ["buyers", "region", "age"])
def test_the_groups_make_up_the_whole(attribute):
    run = whyrec.train("shop", "buy-again")
    table = run.audit(attribute)
    assert len(table) > 1 and table["customers"].sum() == len(run.cases)
    assert (table["map@12"] * table["customers"]).sum() / len(run.cases) == pytest.approx(run.quality)
    assert table["map@12"].between(table["low"], table["high"]).all()
    assert table["small"].tolist() == (table["customers"] < 30).tolist()


def test_a_groups_figures_are_those_of_its_lists():
    run = whyrec.train("shop", "buy-again")
    tested = run.data.customers.iloc[run.cases["customer"]]
    items = run.recommend(tested.index[tested["region"] == "north"], as_of=run.test_start)["item"]
    north = run.audit("region").set_index("group").loc["north"]
    assert north["coverage"] == pytest.approx(items.nunique() / len(run.catalogue))
    assert north["best_sellers"] == pytest.approx(items.isin(run.catalogue[:4]).mean())
    with pytest.raises(whyrec.UnknownNameError, match="'region'"):
        run.audit("regio")
