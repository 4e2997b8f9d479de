import io

import numpy as np
import pandas as pd
import pytest

import whyrec
from tests.support import samples


def test_photos_from_import_to_ranking(store, tmp_path, command):
    table, embeddings = samples.gallery_tables(each=4)
    table.rename(columns={"user": "WHO"}).to_csv(tmp_path / "photos.csv", index=False)
    np.save(tmp_path / "vectors.npy", embeddings)
    imported = command(
        "import",
        "photos",
        "mine",
        tmp_path / "photos.csv",
        "--embeddings",
        tmp_path / "vectors.npy",
        "--column",
        "user=WHO",
        "--json",
    )
    assert imported[1]["counts"] == {"photos": 120, "users": 30, "items": 5}
    trained = command("train", "mine", "brie", "--set", "epochs=2", "--json")[1]
    run = whyrec.train("mine", "brie", epochs=2)
    assert (trained["id"], trained["metrics"]["recall@10"]) == (run.id, None)
    assert command("rank", "mine", "brie", "u01", "r2", "--set", "epochs=2", "--json")[1] == run.rank(
        "u01", "r2"
    ).to_dict("records")
    assert run.id in command("runs")[1]
    assert "--set epochs=" in command("tune", "mine", "brie", "--trials", 1, "--set", "d=4")[1]


def test_purchases_from_import_to_explanation(store, tmp_path, command):
    sales, items, _ = samples.shop_tables()
    sales.to_csv(tmp_path / "sales.csv", index=False)
    items.assign(name="[bold]\x1b[31m" + items["name"]).to_csv(tmp_path / "items.csv", index=False)
    assert (
        "rows merged"
        in command("import", "purchases", "mine", tmp_path / "sales.csv", "--items", tmp_path / "items.csv")[
            1
        ]
    )
    top = command("recommend", "mine", "tsetlin", "c001", "--top", 1, "--json")[1][0]
    explained = command("explain", "mine", "tsetlin", "c001", top["item"], "--json")[1]
    assert explained["base_value"] + sum(
        reason["contribution"] for reason in explained["reasons"]
    ) == pytest.approx(top["score"])
    why = command("reasons", "mine", "tsetlin", "c001", top["item"], "--json")[1]
    assert sum(line["contribution"] for line in why) == top["score"]
    level = command("reasons", "mine", "tsetlin", "c001", top["item"], "--against", top["item"], "--json")[1]
    assert [line["contribution"] for line in level] == [0]
    assert list(command("card", "mine", "--json")[1][0]) == ["line", "band", "points"]
    printed = command("recommend", "mine", "tsetlin", "c001")[1]
    assert "[bold]" in printed and "\x1b" not in printed


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("train flower brie", "Did you mean 'flowers'?"),
        ("train gallery brie --set d", "NAME=VALUE"),
        ("rank shop tsetlin a b", "Use whyrec recommend"),
        ("recommend shop popularity --all -o lists.xlsx", "'lists.csv'"),
        ("study factors --csv nowhere/table.csv", "'nowhere/table.csv'"),
        ("recommend shop popularity c01", "Did you mean"),
        ("import purchases mine nowhere.csv", "No such file"),
        ("tune gallery taste", "covers elvis, mf-elvis, brie"),
    ],
)
def test_a_mistake_is_one_line(command, words, message):
    code, _, error = command(*words.split())
    assert code == 1 and message in error and error.count("\n") == 1


def test_replacing_and_deleting_ask_first(store, tmp_path, command, monkeypatch):
    for seed in (0, 1):
        samples.shop_tables(seed, customers=20)[0].to_csv(tmp_path / f"{seed}.csv", index=False)
    command("import", "purchases", "mine", tmp_path / "0.csv")
    before = whyrec.list_datasets()
    assert "--replace" in command("import", "purchases", "mine", tmp_path / "1.csv")[2]
    assert "--yes" in command("delete", "mine")[2]

    keyboard = io.StringIO("n\nn\ny\n")
    keyboard.isatty = lambda: True
    monkeypatch.setattr("sys.stdin", keyboard)
    assert "Replace it?" in command("import", "purchases", "mine", tmp_path / "1.csv")[2]
    assert "Delete dataset 'mine'" in command("delete", "mine")[2]
    assert whyrec.list_datasets() == before
    command("delete", "mine")
    assert "mine" not in command("datasets")[1]


def test_a_race_and_a_study(store, tmp_path, command):
    whyrec.import_photos("mine", *samples.gallery_tables(users=10, each=6))
    assert "test MAUC" in (said := command("race", "mine", "centroid", "random")[1]) and "Random" in said
    rows = command(
        "study", "training", "--dataset", "mine", "--set", "epochs=1", "--csv", tmp_path / "t.csv", "--json"
    )[1]
    assert pd.read_csv(tmp_path / "t.csv")["seconds"].tolist() == pytest.approx(
        [row["seconds"] for row in rows]
    )
