import json

import pandas as pd

import whyrec
from app.lists import policy_form
from tests.support import samples, stores
from tests.support.jobs import work_off
from tests.support.pages import figures, lead, markup, press, view
from whyrec import jobs


def test_a_policy_changes_the_emails_the_link_and_the_file(open_page):
    page = open_page("lists", dataset="shop")
    assert markup(page).count('class="wr-mail"') == 5 and "held-out twin" in markup(page)
    page.multiselect("policy-kinds").select("department: toys").run()
    page.number_input("policy-new").set_value(2).run()
    assert "costs" in lead(page) and "its department, “toys”, is excluded" in markup(page)
    assert "95% interval" in lead(page) and "returning customers" in lead(page)
    assert json.loads(view(page)["policy"])["exclude"] == {"department": ["toys"]}
    assert lead(open_page("lists", **view(page))) == lead(page)

    press(page, "Make the file")
    (job,) = [job for job in work_off("quick") if isinstance(job, jobs.WriteLists)]
    sent = pd.read_csv(jobs.find(job).result)
    assert len(sent) == 6 * 160 and not sent["item"].isin(["i02", "i05"]).any()
    assert page.run().get("download_button")[0].label.startswith("Download")


def test_a_policy_that_cannot_be_met_leaves_its_controls_in_place(open_page):
    page = open_page("lists", dataset="shop", policy="[not json")
    assert "cannot be read" in page.warning[0].value
    page.number_input("policy-new").set_value(9).run()
    assert "cannot be met" in page.error[0].value
    assert not page.number_input("policy-new").set_value(1).run().error


def test_prospects_lead_with_their_answer(open_page):
    page = open_page("lists", dataset="shop", view="prospects")
    assert "persuade" in lead(page) and len(figures(page)) == 1


def test_an_added_week_is_followed_by_what_changed(store, open_page):
    sales, items, _ = samples.shop_tables(customers=60)
    late = sales["date"] > sales["date"].max() - pd.Timedelta(days=7)
    whyrec.import_purchases("mine", sales[~late], items)
    assert "Add a later export" in lead(open_page("lists", dataset="mine", view="week"))
    whyrec.append_purchases("mine", sales[late])
    page = open_page("lists", train=False, dataset="mine", view="week")
    assert [type(job) for job in work_off("train")] == [jobs.Update]
    assert f"{len(sales[late].drop_duplicates())} new purchases" in lead(page.run())
    assert "Their purchases" in page.dataframe[-1].value


def test_the_page_sends_the_current_run_and_measures_its_lift(store, open_page):
    sales, items, _ = samples.shop_tables(customers=60)
    late = sales["date"] > sales["date"].max() - pd.Timedelta(days=14)
    whyrec.import_purchases("mine", sales[~late], items)
    whyrec.set_current_run(run := whyrec.train("mine", "buy-again", final=True))
    page = open_page("lists", dataset="mine", view="week")
    assert "could show a lift of about" in markup(page)
    press(page, "Hold out 10% from now on")

    page = open_page("lists", dataset="mine")
    page.text_area[0].set_value("c001\nc002")
    press(page, "Leave out")
    assert "held out and 2 opted out" in lead(page)
    press(page, "Make the file")
    (job,) = work_off("quick")
    assert job.run.id == run.id and "No lists have been sent" in markup(
        open_page("lists", dataset="mine", view="week")
    )
    job.note_download()
    whyrec.append_purchases("mine", sales[late])
    page = open_page("lists", dataset="mine", view="week")
    assert "made no clear difference to revenue" in markup(page) and page.dataframe[-1].value["Held out"].size
    whyrec.delete_dataset("mine")
    assert not stores.leftovers(store)


def test_a_search_finds_any_item_and_a_link_does_not_outlive_its_dataset(store, open_page, monkeypatch):
    monkeypatch.setattr(policy_form, "_LISTED", 5)
    tables = samples.shop_tables(customers=20)
    whyrec.import_purchases("mine", *tables)
    page = open_page("lists", dataset="mine", sender="popularity")
    page.multiselect("policy-items").set_value(["thing 29"]).run()
    assert json.loads(view(page)["policy"])["exclude"] == {"item": ["i29"]}

    whyrec.delete_dataset("mine")
    whyrec.import_purchases("mine", *tables)
    page = open_page("lists", **view(page))
    assert not page.multiselect("policy-items").value and "policy" not in view(page)
