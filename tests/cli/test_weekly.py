import os

import pandas as pd
import pytest

import whyrec
from tests.support import samples
from whyrec.training import weekly as weekly_runs


class Shop:
    """The dataset "mine", whose last `weeks` weeks have yet to be added. Week 0 ends `age` days ago."""

    def __init__(self, command, folder, weeks=2, age=0, customers=60):
        self.sales, self.items, _ = samples.shop_tables(customers=customers)
        self.sales["date"] += (
            pd.Timestamp.today().normalize() - pd.Timedelta(days=age) - self.sales["date"].max()
        )
        self.weeks = (self.sales["date"].max() - self.sales["date"]).dt.days // 7
        self.command, self.week, self.output = command, folder / "week.csv", folder / "lists.csv"
        whyrec.import_purchases("mine", self.sales[self.weeks >= weeks], self.items)

    def weekly(self, number, *more):
        self.sales[self.weeks == number].to_csv(self.week, index=False)
        return self.command("weekly", "mine", self.week, "-o", self.output, "--top", 5, *more)


def test_the_week_is_one_command_that_is_safe_to_repeat(store, tmp_path, command):
    shop = Shop(command, tmp_path)
    weekly, output = shop.weekly, shop.output
    assert command("policy", "mine", "--exclude", "department=toys", "--at-most", "department=3")[0] == 0
    (words := tmp_path / "words.toml").write_text('repeat = "Déjà {count} fois"', "utf-8")

    first = weekly(1, "--json")[1]
    edited = whyrec.edit_clauses(whyrec.open_run(first["run"]), whyrec.ClauseEdit("S1", 50))
    status, second, _ = weekly(0, "--templates", words, "--json")
    sent = output.read_bytes()
    assert status == 0 and second["new purchases"] > 0 and second["sent"] == 60
    assert whyrec.open_run(second["run"]).config.updated_from[0] == first["run"]
    lists = pd.read_csv(output).merge(shop.items, on="item")
    assert (
        len(lists) == 5 * 60
        and "toys" not in set(lists["department"])
        and lists["reasons"].str.contains("Déjà").any()
    )

    # Nothing that is trained or asked for meanwhile changes the model that is mailed.
    trained = whyrec.train("mine", "card", final=True)
    query = command("sql", "mine", "card", "--set", "final=true", "--set", "catalogue=all")[1]
    assert query == command("sql", "mine")[1] == whyrec.open_run(second["run"]).to_sql() + "\n"
    assert second["run"] in command("lists", "mine", "card", "-o", tmp_path / "other.csv")[1]
    assert command("lists", "mine", "popularity", "-o", tmp_path / "other.csv")[0] == 0
    again = weekly(0, "--templates", words, "--json")[1]
    assert (again["run"], again["new purchases"], output.read_bytes()) == (second["run"], 0, sent)
    shop.week.write_text("not,a\ntable,of sales\n")
    assert command("weekly", "mine", shop.week, "-o", output)[0] == 1 and output.read_bytes() == sent

    followed = whyrec.open_run(weekly(0, "--run", edited.id, "--json")[1]["run"])
    assert followed.clauses("i01").set_index("clause")["weight"]["S1"] == 50
    assert weekly(0, "--json")[1]["run"] == followed.id
    assert weekly(0, "--fresh", "--json")[1]["run"] == trained.id == weekly(0, "--json")[1]["run"]
    assert command("current", "mine", second["run"], "--json")[1]["earlier"][0] == trained.id
    assert weekly(0, "--json")[1]["run"] == second["run"]
    assert command("changes", first["run"], second["run"], "--customer", "c001", "--json")[1]["customer"]

    whyrec.undo_append("mine")
    assert whyrec.current_run("mine").id == first["run"]
    whyrec.delete_run(second["run"])
    assert "has been deleted" in weekly(0)[2] and weekly(0, "--fresh")[0] == 0
    modes = {path.stat().st_mode for path in (store / "runs" / trained.id).iterdir()}
    assert len(modes) == 1


def test_a_mistake_is_refused_before_anything_changes(store, tmp_path, command):
    shop = Shop(command, tmp_path, customers=12)
    before = whyrec.dataset_info("mine")
    (stock := tmp_path / "stock.csv").write_text("item,stock\ni01,1\n")
    os.utime(stock, (0, 0))
    mistakes = {
        "1 or more": ("--top", 0),
        "Did you mean 'shopper'": ("--voice", "shoper"),
        "Unknown model": ("--model", "absent"),
        "days ago": ("--stock", stock),
        "is read as input": ("-o", tmp_path / ".." / tmp_path.name / "week.csv"),
    }
    for message, words in mistakes.items():
        status, _, error = shop.weekly(1, *words)
        assert status == 1 and message in error and whyrec.dataset_info("mine") == before
    assert list(pd.read_csv(shop.week)) == ["customer", "item", "date"]
    assert shop.weekly(1, "--model", "popularity", "--top", 10**6, "--wide")[0] == 0
    assert pd.read_csv(shop.output)["item_25"].notna().any()


@pytest.mark.parametrize(("age", "week", "status"), [(8, -1, 0), (30, 0, 1), (7, 4, 1)])
def test_a_closed_week_gives_lists_and_a_missing_export_does_not(store, tmp_path, command, age, week, status):
    shop = Shop(command, tmp_path, weeks=0, age=age)
    assert shop.weekly(week, "--model", "popularity")[0] == status and shop.output.exists() == (not status)
    assert "No lists were written" in shop.weekly(week, "--model", "popularity", "--max-age", 3)[2]
    assert shop.weekly(week, "--model", "popularity", "--max-age", 60)[0] == 0


@pytest.mark.parametrize(("model", "weeks", "kept"), [("card", 4, [0, 1, 3]), ("popularity", 2, [1])])
def test_old_weekly_runs_are_pruned_unless_needed(store, tmp_path, command, monkeypatch, model, weeks, kept):
    """A line of updates needs its first run, and a scenario needs the card's second."""
    monkeypatch.setattr(weekly_runs, "KEPT_WEEKS", 1)
    shop, runs = Shop(command, tmp_path, weeks, customers=20), []
    for week in reversed(range(weeks)):
        words = "--model", model, "--set", "validation=false", "--max-age", 30, "--json"
        runs.append(whyrec.open_run(shop.weekly(week, *words)[1]["run"]))
        if len(runs) == 2:
            whyrec.save_scenario(whyrec.Scenario(runs[-1].id, "c001"))
    assert set(whyrec.list_runs()["id"]) == {
        one for week in kept for one in (runs[week].id, runs[week].twin.id)
    }


def test_imported_lists_outlast_an_append(store, tmp_path, command):
    shop = Shop(command, tmp_path, weeks=1)
    popular = whyrec.train("mine", "popularity")
    lists = popular.recommend(popular.data.customers.index, 12, popular.test_start)
    whyrec.import_lists("mine", "theirs", lists, as_of=popular.test_start)
    asked = [
        ("compare", "mine", "theirs", "buy-again", "--json"),
        ("recommend", "mine", "theirs", "c001", "--json"),
    ]
    before = [command(*words)[1] for words in asked]
    whyrec.append_purchases("mine", shop.sales[shop.weeks == 0])
    assert [command(*words)[1] for words in asked] == before


def test_the_other_commands_mirror_the_library(small_shop, tmp_path, command):
    run = whyrec.train("shop", "card")
    assert command("sql", "shop", "--dialect", "postgres")[1].strip() == run.to_sql("postgres")
    assert [row["group"] for row in command("audit", "shop", "card", "age", "--json")[1]] == list(
        run.audit("age")["group"]
    )
    assert (
        command("prospects", "shop", "card", "i01", "--json")[1][0]["customer"]
        == run.prospects("i01")["customer"][0]
    )
    assert (
        command("lists", "shop", "card", "-o", tmp_path / "l.parquet", "--exclude", "item=i01", "--wide")[0]
        == 0
    )
    merge = pd.read_parquet(tmp_path / "l.parquet")
    assert len(merge) == 60 and not merge.eq("i01").any(axis=None)
