"""Imported lists are read tolerantly, judged as a model is, and credited only with what they list."""

import pandas as pd
import pytest

import whyrec
from tests.support.samples import TEST_START

pytestmark = pytest.mark.usefixtures("small_shop")


@pytest.fixture
def model():
    return whyrec.train("shop", "buy-again", validation=False)


@pytest.fixture
def table(model):
    lists = model.recommend(model.data.customers.index, 100, TEST_START)
    return lists.assign(rank=lists.groupby("customer").cumcount() + 1)[["customer", "item", "rank"]]


def imported(table, name="live", **options):
    return whyrec.import_lists("shop", name, table, **{"as_of": TEST_START} | options)


def test_a_models_own_lists_score_as_it_does_in_any_form(model, table, tmp_path):
    shuffled = table.sample(frac=1, random_state=0)
    scored = shuffled.assign(rank=1 / shuffled["rank"]).set_axis(["User ID", "SKU", "Score"], axis=1)
    scored.to_csv(tmp_path / "excel.csv", index=False, sep=";", decimal=",", encoding="utf-8-sig")
    shuffled.to_csv(tmp_path / "bare.csv", index=False, header=False)
    cells = table.groupby("customer")["item"]
    forms = [
        (shuffled, {}),
        (table[["customer", "item"]], {}),
        (tmp_path / "excel.csv", {}),
        (tmp_path / "bare.csv", {"columns": {"customer": 0, "item": 1, "rank": 2}}),
        (cells.agg(" ".join).rename("prediction").reset_index(), {}),
        (cells.agg(lambda items: str(list(items))).rename("recommendations").reset_index(), {}),
    ]
    for source, options in forms:
        run = imported(source, replace=True, **options)
        assert run.metrics == pytest.approx(model.metrics) and not run.warnings
    run = whyrec.open_run(run.id)
    pd.testing.assert_frame_equal(run.evaluate(), model.evaluate())
    pd.testing.assert_frame_equal(run.audit("age"), model.audit("age"))
    assert set(run.cost.values()) == {None} and len(whyrec.list_runs()) == 2
    assert whyrec.compare(run, model).overlap == 12


def test_what_is_missing_or_unknown_is_counted_and_earns_nothing(model, table):
    customer = model.data.customers.index[model.cases["customer"][0]]
    bought = model.data.purchases_of(customer).query("date >= @TEST_START")["item"].unique()
    miss = next(item for item in model.catalogue if item not in bought)
    rows = [(customer, item) for item in ("gone", miss, miss, bought[0], None)] + [("stranger", "i01")]
    run = imported(pd.DataFrame(rows, columns=["customer", "item"]))
    assert run.cases["map@100"].tolist() == [0.5 / len(bought)] + [0] * (len(model.cases) - 1)
    assert run.recommend(customer)["item"].tolist() == [miss, bought[0]] and run.recommend("c001").empty
    assert run.imported["counts"] == {
        "rows": 6,
        "customers with a list": 1,
        "test customers": len(model.cases),
        "test customers with no list": len(model.cases) - 1,
        "test customers with a short list": 1,
        "unknown customers": 1,
        "unknown items": 1,
        "items outside the catalogue": 0,
        "rows with an empty cell": 1,
        "rows that repeat another": 1,
    }
    assert all(words in " ".join(run.warnings) for words in ("No list for", "'gone'", "'stranger'"))
    assert run.audit()["customers"].sum() == len(model.cases)
    assert "short list or none" in whyrec.compare(run, model).verdict[-1]
    assert run.left_out(customer, whyrec.Policy(exclude={"item": [miss]}))["item"].tolist() == [miss]


def test_whatever_needs_a_model_says_why_not(table):
    run = imported(table)
    assert "reasons" not in next(run.lists())
    for call in (run.reasons, run.influences, run.explain, run.counterfactuals):
        with pytest.raises(whyrec.ModelError, match="only lists that were imported"):
            call("c001", "i01")
    for call in (
        run.faithfulness,
        run.calibration,
        lambda: run.lists(voice="shopper"),
        lambda: run.recommend({}),
    ):
        with pytest.raises(whyrec.ModelError, match="only lists that were imported"):
            call()


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (None, {"as_of": None}, "Say when the lists were made"),
        (None, {"as_of": "2024-05-31"}, "after the test window began on 2024-05-30"),
        (None, {"as_of": "2024-05-30 15:00"}, "have seen the answers"),
        (None, {"name": "card"}, "one of whyrec's models"),
        (None, {"final": True}, "no setting 'final'"),
        (lambda table: table[:0], {}, "no rows"),
        (lambda table: table.assign(item="x"), {}, "No item in The table, such as 'x'"),
        (lambda table: table.assign(rank="first"), {}, "more than numbers"),
        (lambda table: table.rename(columns={"item": "thing"}), {}, "names no item column"),
    ],
)
def test_a_refusal_says_what_to_do_and_stores_nothing(table, change, options, message):
    with pytest.raises(whyrec.WhyrecError, match=message):
        imported(change(table) if change else table, **options)
    assert len(whyrec.list_runs()) == 1


def test_other_lists_of_one_name_replace_only_when_asked(table):
    first = imported(table)
    assert imported(table).id == first.id
    with pytest.raises(whyrec.DataError, match="replace=True"):
        imported(table[table["rank"] > 1])
    second = imported(table[table["rank"] > 1], replace=True)
    assert set(whyrec.list_runs().query("model == 'live'")["id"]) == {second.id}


def test_ids_that_lost_their_zeros_are_found(tmp_path):
    sales = pd.DataFrame(
        [
            (f"00{one}", f"0{item}", pd.Timestamp("2024-01-01") + pd.Timedelta(days=20 * step))
            for one in range(1, 9)
            for item in (one, 9)
            for step in range(8)
        ],
        columns=["customer", "item", "date"],
    )
    whyrec.import_purchases("zeros", sales)
    run = whyrec.import_lists(
        "zeros", "live", pd.DataFrame({"user": [3.0, 3.0], "item": [9, 3]}), as_of="2024-04-01"
    )
    assert run.recommend("003")["item"].tolist() == ["09", "03"] and "days before" in run.warnings[-1]


def test_the_command_imports_and_compares(command, table, tmp_path):
    table.to_csv(path := tmp_path / "lists.csv", index=False)
    assert "--as-of YYYY-MM-DD" in command("import", "lists", "shop", "live", path)[2]
    assert "not measured" in command("import", "lists", "shop", "live", path, "--as-of", "2024-05-30")[1]
    _, found, _ = command("compare", "shop", "live", "popularity", "--json")
    assert found["verdict"][0].startswith("Switching from live to Popularity would lose")
