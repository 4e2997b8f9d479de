import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import duckdb
import pandas as pd
import psycopg
import pytest

import whyrec
from tests.support import samples
from whyrec.purchases.campaigns.sql.query import to_sql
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
    items = items.rename(columns={"department": 'the "de*/partment"'})[1:]
    items.loc[items.index[:3], 'the "de*/partment"'] = ["other", "other", None]
    sales["date"] += pd.to_timedelta(sales.index % 20, "h")
    whyrec.import_purchases("quoted", sales, items, customers)
    return {"purchases": sales, "items": items, "customers": customers}


@contextmanager
def postgres():
    programs = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), *filter(None, [shutil.which("initdb")])]
    if not programs:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed")
    control = Path(programs[0]).with_name("pg_ctl")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        # The server refuses to run as root.
        user = "nobody" if os.name == "posix" and not os.geteuid() else None
        if user:
            shutil.chown(folder, user)

        def run(*words):
            subprocess.run(
                [*words, "-D", f"{folder}/data"], user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL
            )

        run(programs[0], "-U", "shop", "-A", "trust", "-E", "UTF8", "--no-sync")
        run(control, "start", "-w", "-o", f"-h 127.0.0.1 -p {port} -k {folder} -c jit=off")
        try:
            with psycopg.connect(
                host="127.0.0.1", port=port, user="shop", dbname="postgres", autocommit=True
            ) as connection:
                yield connection
        finally:
            run(control, "stop", "-m", "immediate")


@pytest.fixture(scope="module", params=["duckdb", "postgres"])
def warehouse(request, tables):
    """The dialect, and a function from a query to its rows."""
    if request.param == "duckdb":
        connection = duckdb.connect()
        for name, table in tables.items():
            connection.register(name, table)
        yield "duckdb", lambda query: connection.execute(query).fetchall()
        return
    with postgres() as connection:
        connection.execute("CREATE TABLE purchases (customer text, item text, date timestamp)")
        connection.execute(
            'CREATE TABLE items (item text, name text, "the ""de*/partment""" text, price numeric)'
        )
        connection.execute("CREATE TABLE customers (customer text, region text, age integer)")
        for name, table in tables.items():
            with connection.cursor().copy(f"COPY {name} FROM STDIN") as copy:
                for row in table.astype(object).where(table.notna(), None).itertuples(index=False):
                    copy.write_row(row)
        connection.execute("ANALYZE")
        yield "postgres", lambda query: connection.execute(query).fetchall()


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
    assert "CASE" in run.to_sql("bigquery")
    with pytest.raises(whyrec.UnknownNameError, match="'postgres'"):
        run.to_sql("postgress")
    with pytest.raises(whyrec.SettingError, match="Use 'card'"):
        whyrec.train("shop", "popularity").to_sql()
