import pandas as pd

import whyrec
from tests.support.jobs import work_off
from tests.support.pages import lead
from whyrec import jobs


def test_a_block_follows_the_basket_and_every_block_can_be_downloaded(open_page):
    run = whyrec.train("shop", "popularity")
    page = open_page("recommendations", dataset="shop", view="goes_with", item="i01", basket="absent")
    assert "absent" in page.warning[0].value
    assert run.goes_with("i01")["name"][0] in lead(page)
    page.multiselect("basket").select("i03").select("i06").run()
    assert "2 more" in lead(page) and run.goes_with(["i01", "i03", "i06"])["name"][0] in lead(page)

    next(button for button in page.button if button.label == "Make the file").click().run()
    (job,) = [job for job in work_off("quick") if isinstance(job, jobs.WriteBlocks)]
    assert pd.read_csv(jobs.find(job).result)["product"].nunique() == 31
