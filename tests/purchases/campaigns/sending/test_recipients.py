import pandas as pd
import pytest

import whyrec
from tests.support import samples
from whyrec import Policy
from whyrec.purchases.campaigns.sending.recipients import in_control


def test_whoever_unsubscribes_is_in_no_file_even_of_an_earlier_run(store, tmp_path, command):
    sales, items, _ = samples.shop_tables(customers=12)
    whyrec.import_purchases("mine", sales, items)
    run, everyone = whyrec.train("mine", "buy-again"), set(sales["customer"])
    consent = pd.DataFrame({"customer": ["c001", "c002"], "accepts_marketing": ["no", "yes"]})
    whyrec.append_purchases("mine", sales[-1:], customers=consent)
    (unsubscribed := tmp_path / "unsubscribed.csv").write_text("Email Address;Customer\na@b.c;C003\n")
    command("policy", "mine", "--suppress", unsubscribed, "--suppress", "c004", "--exclude", "item=i01")
    assert command("recommend", "mine", "buy-again", "--all", "-o", output := tmp_path / "all.csv")[0] == 0
    left = everyone - {"c001", "c003", "c004"}
    assert set(pd.read_csv(output)["customer"]) == left and "i01" not in set(pd.read_csv(output)["item"])

    command("policy", "mine", "--clear")
    assert set(next(run.lists())["customer"]) == set(run.prospects("i01")["customer"]) == left
    assert set(next(run.lists(policy=Policy(suppress="c005"), wide=True))["customer"]) == left - {"c005"}
    assert set(run.recommend(["c005", "c006"], policy=Policy(suppress="c005"))["customer"]) == {"c006"}
    assert command("policy", "mine", "--unsuppress", "c004", "--json")[1]["suppress"] == ["C003"]
    assert "Unknown customer 'c0044'" in command("policy", "mine", "--suppress", "c0044")[2]
    assert "by email address" in command("policy", "mine", "--suppress", "c005@example.com")[2]
    for table in (consent, unsubscribed, str(unsubscribed)):
        with pytest.raises(whyrec.SettingError, match="one column"):
            Policy(suppress=table)


@pytest.mark.parametrize("wide", [False, True])
def test_a_file_for_nobody_still_has_its_columns(tmp_path, wide):
    run = whyrec.train("shop", "card")
    options = {"policy": Policy(suppress=run.data.customers.index), "wide": wide, "voice": "shopper"}
    columns = list(next(run.lists("c001", wide=wide)))
    for name, read in (("empty.parquet", pd.read_parquet), ("empty.csv", pd.read_csv)):
        table = read(run.write_lists(tmp_path / name, **options))
        assert table.empty and list(table) == columns


def test_the_control_group_depends_on_the_id_alone_and_never_changes():
    ids = pd.Index([f"c{number:03}" for number in range(20_000)])
    tenth, fifth = in_control(ids, 0.1), in_control(ids, 0.2)
    assert tenth.mean() == pytest.approx(0.1, abs=0.007) and fifth[tenth].all()
    assert (in_control(ids[::-7], 0.1) == tenth[::-7]).all()
    # Shops' running experiments rest on these, whatever the version of pandas.
    assert ids[tenth][:4].tolist() == ["c002", "c004", "c014", "c020"]
