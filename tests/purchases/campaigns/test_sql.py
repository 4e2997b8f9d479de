import pandas as pd
import pytest

import whyrec
from tests.support import databases, samples
from whyrec.purchases.campaigns.sql.query import DIALECTS, to_sql
from whyrec.purchases.features.readable.threshold_features import NEVER
from whyrec.tsetlin.rules import Rules

ODD = 'O\'Neil "x" \\ */ -- %s; '


@pytest.fixture(scope="module")
def tables():
    """Raw rows with a day's repeats, quotes wherever text can stand, and an unlisted item."""
    sales, items, customers = samples.shop_tables()
    for table in (sales, items, customers):
        for name in {"customer", "item", "name", "department", "region"} & set(table):
            table[name] = ODD + table[name]
    # MySQL would take each of these pairs for one id.
    twins = {ODD + "c001": ODD + "C000", ODD + "i04": ODD + "í03"}
    sales, items, customers = (table.replace(twins) for table in (sales, items, customers))
    items = items.rename(columns={"department": 'the "de*/partment"'})[1:]
    items.loc[items.index[:3], 'the "de*/partment"'] = ["other", "other", None]
    sales["date"] += pd.to_timedelta(sales.index % 20, "h")
    whyrec.import_purchases("quoted", sales, items, customers)
    return {"purchases": sales, "items": items, "customers": customers}


@pytest.fixture(scope="module", params=DIALECTS)
def warehouse(request, tables):
    """The dialect, and a function from a query to its rows."""
    with databases.holding(request.param, tables) as ask:
        yield request.param, ask


def assert_equal_scores(rows, model, day):
    from whyrec.purchases.features.histories import Histories

    data = model.features.data
    scores = model.score(
        model.features.inputs(Histories.before(data, pd.RangeIndex(len(data.customers)).to_numpy(), day))
    )
    expected = pd.DataFrame(scores, data.customers.index, data.items.index[model.features.catalogue]).stack()
    assert expected.nunique() > 5
    assert {(customer, item): float(score) for customer, item, score in rows} == expected.to_dict()
    assert len(rows) == len(expected)


@pytest.mark.parametrize("as_of", [None, "2024-01-25", "2024-05-01", "2024-08-01"])
@pytest.mark.parametrize(
    ("model", "settings"), [("card", {"catalogue": "all"}), ("tsetlin", {"catalogue": 20})]
)
def test_the_query_scores_as_the_library_does(warehouse, model, settings, as_of):
    dialect, ask = warehouse
    run = whyrec.train("quoted", model, validation=False, **settings)
    assert_equal_scores(ask(run.to_sql(dialect, as_of)), run.recommender.model, run.recommender.day(as_of))


@pytest.mark.parametrize("as_of", [None, "2024-02-03"])
def test_every_condition_that_a_rule_could_have_is_translated(warehouse, as_of):
    dialect, ask = warehouse
    run = whyrec.train("quoted", "tsetlin", validation=False, catalogue=20)
    model, features = run.recommender.model, run.recommender.features
    facts, size, basket = len(features.fact_encoding), len(features.profile_encoding), features.basket
    shared = {(literal,): 1 + literal for literal in range(0, facts)} | {(1, facts + 4): 0.5}
    about_them = range(basket.feature(0, 90, size))
    own = {(literal + size * negated,): 1 + literal + negated for literal in about_them for negated in (0, 1)}
    own |= {
        (size + basket.feature(kind, NEVER, size),): 7 + kind
        for kind in range(len(basket.products), basket.antecedent_count)
    }
    own |= {(size + basket.feature(3, 90, size),): 100, (size + basket.feature(4, NEVER, size),): 200}
    arrays = Rules.from_lists([shared], facts).to_arrays("shared") | Rules.from_lists([own], size).to_arrays(
        "own"
    )
    every = type(model)(model.settings, arrays | {"owners": pd.Index([2]).to_numpy()}, features)
    assert_equal_scores(ask(to_sql(every, dialect, as_of)), every, run.recommender.day(as_of))


def test_each_line_of_the_card_has_its_comment(tables):
    run = whyrec.train("quoted", "card", validation=False, catalogue="all")
    query = run.to_sql()
    assert all(
        f"/* {line}." in query for line in run.card()["line"].map(lambda line: line.replace("*/", "* /"))
    )
    with pytest.raises(whyrec.UnknownNameError, match="'duckdb', 'mysql', 'postgres', 'sqlite'"):
        run.to_sql("bigquery")
    with pytest.raises(whyrec.UnknownNameError, match="'postgres'"):
        run.to_sql("postgress")
    with pytest.raises(whyrec.SettingError, match="Use 'card'"):
        whyrec.train("shop", "popularity").to_sql()
