import json

import whyrec
from tests.support.pages import figures, lead, markup


def test_clauses_opens_on_the_tastes_with_the_customers_lit(open_page):
    page, run = open_page("clauses", dataset="shop", customer="c042"), whyrec.train("shop", "tsetlin")
    theirs, literals = run.tastes("c042", run.test_start), run.taste_literals
    assert f"found {len(run.tastes())} tastes" in lead(page) and f"has {len(theirs)} of them" in lead(page)
    heatmap = figures(page)[0]
    rows = heatmap["layout"]["yaxis"]["ticktext"]
    assert {row.removesuffix(" ✓") for row in rows if "✓" in row} <= {
        label if len(label) <= 26 else f"{label[:25]}…" for label in theirs["label"]
    }
    cells = heatmap["data"][0]["customdata"]
    assert sorted(cells) == sorted(literals.query("examples.isna() and taste in @cells")["taste"])
    first = str(literals["examples"].min())
    assert figures(open_page("clauses", dataset="shop", seen=first))[0]["data"] != heatmap["data"]


def test_a_link_mutes_a_taste_in_what_if(open_page):
    edits = json.dumps([{"clause": "T1"}])
    page = open_page("what_if", dataset="shop", tool="rules", edits=edits)
    assert "Mute taste T1" in markup(page) and "get another item" in markup(page)
