import pandas as pd

import whyrec
from tests.support import samples


def test_the_week_is_one_command_that_is_safe_to_repeat(store, tmp_path, command):
    sales, items, _ = samples.shop_tables(customers=60)
    weeks = (sales["date"].max() - sales["date"]).dt.days // 7
    whyrec.import_purchases("mine", sales[weeks > 1], items)
    assert command("policy", "mine", "--exclude", "department=toys", "--at-most", "department=3")[0] == 0
    (words := tmp_path / "words.toml").write_text('repeat = "Déjà {count} fois"', "utf-8")
    week, output = tmp_path / "week.csv", tmp_path / "lists.csv"

    def weekly(number, *more):
        sales[weeks == number].to_csv(week, index=False)
        return command("weekly", "mine", week, "-o", output, "--top", 5, "--templates", words, *more)

    first = weekly(1, "--json")[1]
    edited = whyrec.edit_clauses(whyrec.open_run(first["run"]), whyrec.ClauseEdit("S1", 50))
    status, second, _ = weekly(0, "--json")
    sent = output.read_bytes()
    assert status == 0 and second["new purchases"] > 0
    assert whyrec.open_run(second["run"]).config.updated_from[0] == first["run"]
    lists = pd.read_csv(output).merge(items, on="item")
    assert (
        len(lists) == 5 * 60
        and "toys" not in set(lists["department"])
        and lists["reasons"].str.contains("Déjà").any()
    )

    again = weekly(0, "--json")[1]
    assert (again["run"], again["new purchases"], output.read_bytes()) == (second["run"], 0, sent)
    status, _, error = weekly(0, "--max-age", 7)
    assert status == 1 and "No lists were written" in error
    week.write_text("not,a\ntable,of sales\n")
    assert command("weekly", "mine", week, "-o", output)[0] == 1 and output.read_bytes() == sent

    followed = whyrec.open_run(weekly(0, "--run", edited.id, "--json")[1]["run"])
    assert followed.clauses("i01").set_index("clause")["weight"]["S1"] == 50
    fresh = weekly(0, "--fresh", "--json")[1]["run"]
    assert fresh != second["run"] and weekly(0, "--json")[1]["run"] == fresh
    assert command("changes", first["run"], second["run"], "--customer", "c001", "--json")[1]["customer"]


def test_the_other_commands_mirror_the_library(tmp_path, command):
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
    assert len(merge) == 160 and not merge.eq("i01").any(axis=None)
