"""Undoing an added file, replacing a damaged one, consent that comes later, and erasing customers."""

import os

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file

import whyrec
import whyrec.jobs.queue
from tests.support import samples
from tests.support.stores import contents, leftovers, restart, unpack
from whyrec.errors import DamagedError
from whyrec.purchases.campaigns.sending.recipients import groups_of, record_groups
from whyrec.store import paths
from whyrec.store.policies import import_stamp

GONE = "ann.gone@example.com"
SALES, _, PEOPLE = samples.shop_tables(customers=24, items=9)
SALES, PEOPLE = (table.replace("c000", GONE) for table in (SALES, PEOPLE))
PEOPLE["region"] = PEOPLE["region"].mask(PEOPLE["customer"] == GONE, "Atlantis")
PEOPLE["vip"] = PEOPLE["region"].where(PEOPLE["customer"] == GONE)
FIRST, WEEK, NEXT = (
    SALES[SALES["date"].between(*days)]
    for days in (("2024-01-01", "2024-06-14"), ("2024-06-15", "2024-06-21"), ("2024-06-22", "2024-06-30"))
)


def opened(name="mine"):
    restart()
    return whyrec.open_dataset(whyrec.dataset_info(name))


@pytest.fixture
def first(store):
    return whyrec.import_purchases("mine", FIRST, customers=PEOPLE)


def test_undoing_restores_the_data_and_the_reading_a_file_at_a_time(first, store):
    week = whyrec.append_purchases("mine", WEEK)
    whyrec.append_purchases("mine", NEXT.rename(columns={"item": "what"}), columns={"item": "what"})
    run = whyrec.train("mine", "popularity")
    assert whyrec.undo_append("mine") == week and whyrec.dataset_info("mine").reading == week.reading
    assert whyrec.undo_append("mine") == first == opened().info
    assert len(whyrec.open_run(run.id).data.purchases) == len(SALES.drop_duplicates())
    with pytest.raises(whyrec.DataError, match="none can be undone"):
        whyrec.undo_append("mine")
    whyrec.delete_run(run.id)
    assert contents(store) == {first.fingerprint}


def test_a_dry_run_and_an_empty_week_store_nothing(first, store, tmp_path):
    dry = whyrec.append_purchases("mine", WEEK, dry_run=True)
    WEEK[:0].to_csv(tmp_path / "closed.csv", index=False)
    assert whyrec.append_purchases("mine", tmp_path / "closed.csv").reading.last == ""
    assert contents(store) == {first.fingerprint}
    assert dry.reading.added["new purchases"] == len(WEEK.drop_duplicates())
    assert whyrec.append_purchases("mine", WEEK) == dry


def unsubscribed():
    return list((data := opened()).customers.index[data.unsubscribed])


@pytest.mark.parametrize(
    "columns",
    [
        {"Subscriber Status": ["Unsubscribed", "Subscribed"]},
        {"Newsletter": ["Nej", "Ja"]},
        {"Acepta marketing": ["no", "sí"]},
        {"accepts_marketing": ["yes", "yes"], "unsubscribed": ["yes", None]},
    ],
)
def test_a_no_counts_in_any_column_that_holds_consent(first, columns):
    whyrec.append_purchases("mine", WEEK[:2].assign(customer=["c001", "c002"], **columns))
    assert unsubscribed() == ["c001"]


def test_a_later_file_may_have_one_more_column_of_consent(store):
    whyrec.import_purchases("mine", FIRST.assign(accepts_marketing="yes"))
    whyrec.append_purchases("mine", WEEK[:1].assign(customer="c001", accepts_marketing="yes", opt_out="yes"))
    assert unsubscribed() == ["c001"]


def test_consent_that_comes_later_is_kept_and_the_latest_answer_counts(first):
    leaver = WEEK["customer"].iloc[-1]
    week = WEEK.assign(accepts_marketing=(WEEK["customer"] != leaver).map({True: "yes", False: "no"}))
    whyrec.append_purchases("mine", week)
    whyrec.append_purchases("mine", FIRST.assign(accepts_marketing="yes"))
    assert unsubscribed() == [leaver] and list(opened().customers) == ["age", "region", "vip"]
    whyrec.append_purchases(
        "mine", WEEK[:0], customers=pd.DataFrame({"customer": ["c001"], "Unsubscribed": "x"})
    )
    assert set(unsubscribed()) == {leaver, "c001"}
    for _ in range(3):
        whyrec.undo_append("mine")
    assert opened().counts == first.counts and set(unsubscribed()) == {leaver, "c001"}
    with pytest.raises(whyrec.DataError, match="'maybe', where a yes or a no"):
        whyrec.append_purchases("mine", WEEK.assign(accepts_marketing="maybe"))


@pytest.mark.parametrize(("file", "damaged"), [("added-purchases.parquet", 0), ("layout.json", 1)])
def test_a_damaged_week_is_replaced_by_adding_it_again(first, store, file, damaged):
    infos = [whyrec.append_purchases("mine", week) for week in (WEEK, NEXT)]
    (store / "datasets" / infos[damaged].fingerprint / file).write_bytes(b"{}")
    restart()
    with pytest.raises(DamagedError, match=f"added file {damaged + 1} of 2 is damaged"):
        whyrec.append_purchases("mine", FIRST)
    assert whyrec.append_purchases("mine", (WEEK, NEXT)[damaged]).counts == infos[1].counts == opened().counts


def test_only_a_failed_checksum_is_called_damaged(first, monkeypatch):
    for error in (OSError(24, "Too many open files"), ImportError("No engine")):
        monkeypatch.setattr(pd, "read_parquet", lambda *_, error=error: (_ for _ in ()).throw(error))
        with pytest.raises(whyrec.StoreError, match=error.args[-1]) as raised:
            opened()
        assert "damaged" not in str(raised.value).rpartition("/")[2]
        assert not isinstance(raised.value, DamagedError)


def test_every_file_is_flushed_before_its_rename(store, monkeypatch):
    flushed, unflushed = set(), []

    def checked(rename):
        def run(source, target):
            entries = [source, *source.rglob("*")]
            if "drafts" not in target.parts:
                unflushed.extend(path for path in entries if path.stat().st_ino not in flushed)
            return rename(source, target)

        return run

    monkeypatch.setattr(os, "fsync", lambda handle: flushed.add(os.fstat(handle).st_ino))
    for name in ("rename", "replace"):
        monkeypatch.setattr(type(store), name, checked(getattr(type(store), name)))
    whyrec.import_purchases("mine", FIRST)
    whyrec.append_purchases("mine", WEEK)
    assert not unflushed and {(store / name).stat().st_ino for name in ("names", "datasets")} <= flushed


def mentions(store, *words):
    """The files whose decoded content has one of `words`, in any letter case."""
    found = []
    for path in filter(lambda path: path.is_file(), store.rglob("*")):
        text = path.read_bytes().decode("latin-1")
        if path.suffix == ".parquet":
            table = pd.read_parquet(path)
            text += table.to_csv() + str(
                [list(column.cat.categories) for _, column in table.select_dtypes("category").items()]
            )
        elif path.suffix == ".safetensors":
            text += "".join(array.tobytes().decode("latin-1") for array in load_file(path).values())
        found += [str(path.relative_to(store))] * any(word.lower() in text.lower() for word in words)
    return found


def answers(run_id):
    run = whyrec.open_run(run_id)
    cases = run.cases.assign(customer=run.data.customers.index[run.cases["customer"]]).set_index("customer")
    found = [list(run.catalogue), cases["map@12"].drop(GONE, errors="ignore").to_dict()]
    return [*found, run.recommend("c002")["item"].tolist()]


def test_an_erased_customer_is_in_no_file_and_runs_keep_their_meaning(first, store, monkeypatch):
    monkeypatch.setattr(whyrec.jobs.queue, "ensure_worker", lambda lane: None)
    theirs = pd.DataFrame(
        {"customer": GONE, "item": ["only-theirs", "i01"], "date": pd.Timestamp("2024-06-15")}
    )
    whyrec.append_purchases(
        "mine", pd.concat([theirs.assign(qty=[1, -1]), WEEK.assign(qty=1)]).assign(opt_in="yes")
    )
    whyrec.append_purchases("mine", pd.concat([NEXT, NEXT[-1:].assign(item="newer")]).assign(qty=1))
    run = whyrec.train("mine", "tsetlin-paper", clauses=4, epochs=1, history=1, validation=False)
    lists = whyrec.import_lists("mine", "production", SALES[["customer", "item"]], as_of=run.test_start)
    kept, _ = (whyrec.save_scenario(whyrec.Scenario(run.id, who)) for who in ("c001", GONE))
    whyrec.race("mine", ["popularity"])
    record_groups(opened(), whyrec.Policy(control=0.2))
    whyrec.save_policy("mine", whyrec.Policy(suppress=[GONE, f"+{GONE}", "c003"]))
    stamp = import_stamp(whyrec.dataset_info("mine"))
    whyrec.jobs.submit(whyrec.jobs.AttributeValues(run=run, customers=[GONE], item="i01", as_of=None))
    before, data = [answers(one.id) for one in (run, lists)], opened()
    assert {path.split("/")[0] for path in mentions(store, GONE)} >= {
        "datasets",
        "runs",
        "scenarios",
        "groups",
        "policies",
    }

    done = whyrec.erase_customers("mine", [GONE.title(), "nobody"])

    assert (done.customers, done.purchases, done.unknown) == (1, len(data.purchases_of(GONE)), ["nobody"])
    assert mentions(store, GONE, "Atlantis") == [] and not list(store.glob("jobs/*/*/job.json"))
    assert groups_of(data, None)[GONE] == "suppressed"
    after = opened()
    assert whyrec.open_policy("mine").suppress == ("c003",) and import_stamp(after.info) == stamp
    assert after.counts == after.info.counts and after.counts["customers"] == data.counts["customers"] - 1
    assert list(after.customers["region"].array.codes) == list(
        data.customers["region"].drop(GONE).array.codes
    )
    assert [answers(one.id)[:2] for one in (run, lists)] == [one[:2] for one in before]
    assert answers(lists.id) == before[1] and len(whyrec.open_run(run.id).recommend("c001"))
    assert whyrec.open_scenario(kept).customer == "c001" and set(whyrec.list_runs()["problem"]) == {""}
    with pytest.raises(whyrec.StoreError, match="erased meanwhile"):
        whyrec.remove_item(run, run.catalogue[0])

    # No later file brings them back, nor does the same content under another name.
    assert whyrec.append_purchases("mine", SALES.assign(qty=1), customers=PEOPLE).left_out[
        "of erased customers"
    ]
    assert whyrec.undo_append("mine").counts == opened().counts and mentions(store, GONE) == []
    whyrec.import_purchases("other", FIRST, customers=PEOPLE)
    assert GONE in opened("other").customers.index and GONE not in opened().customers.index
    for name in ("mine", "other"):
        whyrec.delete_dataset(name)
    assert leftovers(store) == []


def test_an_erasure_leaves_a_dataset_of_identical_files_whole(first, store):
    assert whyrec.import_purchases("other", FIRST, customers=PEOPLE).fingerprint == first.fingerprint
    week = whyrec.append_purchases("mine", WEEK)
    mine, other = (whyrec.train(name, "popularity", validation=False) for name in ("mine", "other"))
    theirs = other.recommend(GONE)

    assert whyrec.erase_customers("mine", GONE).customers == 1

    assert opened("other").counts == first.counts and whyrec.open_run(other.id).recommend(GONE).equals(theirs)
    assert whyrec.open_run(other.id).cases.equals(other.cases)
    assert whyrec.append_purchases("other", WEEK).counts == week.counts == opened("other").counts
    assert GONE not in whyrec.open_run(mine.id).data.customers.index
    whyrec.erase_customers("other", GONE)
    assert mentions(store, GONE) == []
    whyrec.delete_dataset("other")
    assert opened().counts["customers"] == week.counts["customers"] - 1 and len(contents(store)) == 2


def test_an_erasure_that_was_killed_is_finished_at_the_next_start(first, store, monkeypatch):
    with monkeypatch.context() as killed:
        killed.setattr(paths, "_discard", lambda store, draft: None)
        whyrec.erase_customers("mine", GONE)
    assert GONE not in opened().customers.index and mentions(store, GONE) == []


def test_a_store_of_the_last_release_takes_an_append_its_undoing_and_an_erasure(store):
    unpack("store-5f9fc15", store)
    before = opened("shop")
    sale = before.purchases_by_id(before.purchases.index[-1:])
    assert (
        whyrec.append_purchases("shop", sale.assign(quantity=-1)).reading.added["purchases taken back"] == 1
    )
    assert whyrec.undo_append("shop") == before.info
    whyrec.erase_customers("shop", "c002")
    assert mentions(store, "c002") == [] and set(whyrec.list_runs()["problem"]) == {""}
    for run_id in whyrec.list_runs().query("dataset == 'shop'")["id"]:
        assert whyrec.open_run(run_id).cases["customer"].max() < before.counts["customers"] - 1


def test_the_commands_mirror_the_library(first, tmp_path, command):
    WEEK.to_csv(week := tmp_path / "week.csv", index=False)
    dry, real = (command("append", "mine", week, "--json", *flag)[1] for flag in (["--dry-run"], []))
    assert dry["new purchases"] == real["new purchases"] == len(WEEK.drop_duplicates())
    assert command("undo-append", "mine", "--json")[1]["purchases"] == first.counts["purchases"]
    assert "Pass --yes" in command("erase-customers", "mine", GONE)[2]
    (ids := tmp_path / "ids.txt").write_text("c001\r\n\r\nc002\r\n", "utf-8-sig")
    assert command("erase-customers", "mine", GONE, "--file", ids, "--yes", "--json")[1]["customers"] == 3


def test_a_models_own_files_go_if_they_hold_an_erased_id(first, store, plugged):
    class Remembering:
        def fit(self, purchases, items):
            self.ids, self.items = sorted(set(purchases["customer"])), len(items)

        def score(self, purchases, customers):
            return np.ones((len(customers), self.items))

        def save(self, folder):
            (folder / "ids.txt").write_text(" ".join(self.ids))

        @classmethod
        def load(cls, folder):
            return cls()

    whyrec.register_model("remembering", Remembering)
    run = whyrec.train("mine", "remembering", validation=False)
    assert whyrec.erase_customers("mine", GONE).retrain == [run.id] and mentions(store, GONE) == []
    assert whyrec.open_run(run.id).metrics == run.metrics
    assert whyrec.open_run(run.id).unavailable
