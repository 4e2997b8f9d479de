"""One user and one item: the pick, the reasons for it, and the full ranking."""

from typing import Any

import pandas as pd
import streamlit as st
from markupsafe import Markup

from app import text, waiting
from app.photos.context import Context
from whyrec.data.reading.images import open_photo
from whyrec.experiments import lineup
from whyrec.runs.photo_run import PhotoRun
from whyrec.views import pictures
from whyrec.views.markup import note_html

PAGE = 24
OWN_SHOWN = 12


def show(context: Context, controls: Any) -> None:
    with controls:
        user, item, model = context.user(), context.item(), context.model()
    if not (run := context.run(model)):
        return
    data, label = run.data, run.recipe.model_class.label
    ranking = run.rank(user, item)
    others = ranking[~ranking["own"]]
    if others.empty:
        text.lead(
            "Every photo of <b>{}</b> is <b>{}</b>’s own, so there is nothing new to show them.", item, user
        )
        _full_ranking(run, ranking, item)
        return
    top, typical = others.iloc[0], run.typical(user, item)
    closest = run.closest(user, top["photo"])
    text.lead(
        "Of {} that others took of <b>{}</b>, {} picks the first one below for <b>{}</b>.",
        text.count(len(others), "photo"),
        item,
        label,
        user,
    )
    plain_score = ranking.loc[ranking["photo"] == typical, "score"].iloc[0]
    cards = [
        pictures.card(
            data, top["photo"], f"For {user}", item, f"{label}’s pick, score {top['score']:.3f}", "wr-first"
        ),
        pictures.card(
            data, typical, "With no personalisation", item, f"The most typical photo, score {plain_score:.3f}"
        ),
    ]
    tiles = (pictures.tile(data, photo) for photo in closest["photo"][:OWN_SHOWN])
    own = pictures.gallery(tiles, 88, f"{user}’s own photos")
    known = note_html(
        "The model knows them by {}. Those most like the pick come first.", text.count(len(closest), "photo")
    )
    # One element, because the browser's time to redraw grows with their number.
    template = '<div class="wr-split">{}<div class="wr-stack"><div>{}</div>{}</div></div>'
    st.html(text.fill(template, text.cards(cards, 240), own, known))

    _full_ranking(run, ranking, item)
    if len(closest):
        _why(context, run, user, top, closest)
    _check(context, run, user)
    _how_it_works(run, user, others)


def _heading(words: str) -> Markup:
    return text.fill('<h3 class="wr-heading">{}</h3>', words)


def _full_ranking(run: PhotoRun, ranking: pd.DataFrame, item: str) -> None:
    place = st.container(key="ranking")
    pages = -(-len(ranking) // PAGE)
    page = st.pagination(pages, key=f"ranking-page-{item}") if pages > 1 else 1
    tiles = (
        pictures.tile(
            run.data,
            row.photo,
            f"{row.Index + 1} · own" if row.own else str(row.Index + 1),
            f"{row.score:.3f}",
            row.own,
        )
        for row in ranking[(page - 1) * PAGE : page * PAGE].itertuples()
    )
    place.html(_heading("The full ranking") + pictures.gallery(tiles, 88))


def _why(context: Context, run: PhotoRun, user: str, top: pd.Series, closest: pd.DataFrame) -> None:
    data, model, photo = run.data, run.ranker.model, top["photo"]
    tiles = (
        pictures.tile(data, row.photo, caption=f"likeness {row.likeness:.2f}")
        for row in closest[:3].itertuples()
    )
    shares, blend = model.shares, ""
    if "style" in shares:
        blend = f"Here a score is {shares['style']:.0%} style and {shares['subject']:.0%} subject."
    elif shares:
        blend = f"This dataset came with ready embeddings, so {model.label} runs on subject alone."
    note = note_html(
        "Their own photos that it is closest to. Likeness is a cosine, as {} sees them. {}",
        model.label,
        blend,
    )
    alike, regions = st.columns(2, gap="medium")
    alike.html(
        text.fill(
            '{}<div class="wr-stack">{}{}</div>',
            _heading("Why this photo"),
            pictures.gallery(tiles, 150),
            note,
        )
    )
    with regions:
        st.html(_heading("The regions that raised its score"))
        file = data.file(data.photo(photo))
        if not model.explains_regions:
            able = " and ".join(lineup.labels("photos", "explains_regions").values())
            text.note("{} can split a score into regions. {} cannot.", able, model.label)
        elif file is None or data.info.encoder is None:
            text.note(
                "This needs the photo’s pixels and its encoder, and this dataset came with ready embeddings."
            )
        elif not context.selection.toggle("Show the regions", "regions"):
            text.note("This runs the image encoder, which is downloaded from the model hub the first time.")
        elif cells := waiting.cells_for(data.info, image := open_photo(file), "regions"):
            parts = run.regions(user, photo, cells)
            detail = (
                f"The {parts.size} regions add up to the score, {parts.sum():.3f}. They run from "
                f"{parts.min():+.4f} to {parts.max():+.4f}. Bright ones give more than the mean, and edges "
                "are smoothed."
            )
            overlay = pictures.spotlight(image, parts)
            st.html(pictures.card(data, photo, "Heat overlay", "", detail, "wr-whole", overlay))


def _check(context: Context, run: PhotoRun, user: str) -> None:
    st.html(_heading("Check the model"))
    if not context.selection.toggle("Reveal where their held-out photos landed", "check"):
        text.note(
            "Some of their photos were hidden from training. A good model ranks those high among other "
            "people’s."
        )
    elif (cases := run.held_out(user)).empty:
        text.note(
            "{} has no held-out photo. That takes photos of two {}s or more.", user, context.info.item_word
        )
    else:
        text.lead(
            "Their {} outranked <b>{}</b> of other people’s, on average. Chance is 50%.",
            text.count(len(cases), "hidden photo"),
            f"{cases['auc'].mean():.0%}",
        )
        tiles = (
            pictures.tile(run.data, case.photo, f"{case.position:g} of {case.out_of}", case.item, marked=True)
            for case in cases.sort_values("position")[:PAGE].itertuples()
        )
        st.html(pictures.gallery(tiles, 130))


def _how_it_works(run: PhotoRun, user: str, others: pd.DataFrame) -> None:
    panel = st.expander("How it works", icon=":material/school:", key="photos-how", on_change="rerun")
    if not panel.open:
        return
    data, model = run.data, run.ranker.model
    best, worst = others.iloc[0], others.iloc[-1]
    vector = run.ranker.vectors(pd.Index([data.photo(best["photo"])]).to_numpy())[0]

    def start(numbers: Any) -> str:
        return f"({', '.join(f'{number:.3f}' for number in numbers[:3])}, …)"

    steps = [
        f"An image encoder describes each photo by {data.subject.shape[1]:,} numbers. The pick’s are "
        f"{start(data.subject[data.photo(best['photo'])])}.",
        f"{model.label}: {model.summary}",
    ]
    if model.is_dot_product:
        profile = run.ranker.profile(data.user(user))
        products = " + ".join(f"({left:.3f} × {right:.3f})" for left, right in zip(profile[:2], vector[:2]))
        steps += [
            f"It turns the pick into {len(vector)} numbers, {start(vector)}, and {user} into {len(profile)} "
            f"more, {start(profile)}.",
            f"The score is their dot product: {products} + … = {best['score']:.3f}.",
        ]
    steps.append(
        f"The pick scores {best['score']:.3f} and the last photo {worst['score']:.3f}. The best one that is "
        "not their own is shown."
    )
    panel.html(text.bullets(steps, "ol"))
