"""One user and one item: the pick, the reasons for it, and the full ranking."""

from typing import Any

import pandas as pd
import streamlit as st
from markupsafe import Markup

from app.common import text, waiting
from app.photos import steering
from app.photos.context import Context, heading
from whyrec.errors import DataError
from whyrec.experiments import default_models
from whyrec.importers.photos.image_decoding import open_photo
from whyrec.photos.run import PhotoRun, User
from whyrec.render import photo_gallery, photo_reasons
from whyrec.render.markup import note_html

PAGE = 24
OWN_SHOWN = 12


def show(context: Context, controls: Any) -> None:
    with controls:
        user, item, model = context.user(), context.item(), context.model()
    if not (run := context.run(model)):
        return
    data, label = run.data, run.config.model_class.label
    traits, portrait = _traits(run, user)
    turned = steering.turned(context.selection, traits)
    viewer: User = {"user": user, **turned} if any(turned.values()) else user
    ranking = run.rank(viewer, item)
    others = ranking[~ranking["own"]]
    if others.empty:
        text.lead(
            "Every photo of <b>{}</b> is <b>{}</b>’s own, so there is nothing new to show them.", item, user
        )
        _full_ranking(run, ranking, ranking, item)
        return
    top, closest = others.iloc[0], run.closest(user, others["photo"].iloc[0])
    pick = photo_gallery.card(
        data,
        top["photo"],
        f"For {user}",
        item,
        f"First of {text.count(len(others), 'photo')} by others",
        "wr-first",
    )
    if data.vocabulary:
        reasons = run.reasons(viewer, top["photo"])
        text.lead("{}", photo_reasons.why(reasons, label, user, item))
        beside = photo_reasons.reason_list(data, reasons, label) + portrait
    else:
        text.lead("{} picks this photo of <b>{}</b> for <b>{}</b>.", label, item, user)
        tiles = (photo_gallery.tile(data, photo) for photo in closest["photo"][:OWN_SHOWN])
        own = photo_gallery.gallery(tiles, 88, f"{user}’s own photos, the most like it first")
        beside = text.fill("<div>{}</div>{}", own, photo_reasons.lacking(data.info))
    # One element, because the browser's time to redraw grows with their number.
    st.html(text.fill('<div class="wr-why">{}<div class="wr-stack">{}</div></div>', pick, beside))
    if traits:
        steering.dials(context.selection, traits, turned)
    _full_ranking(run, ranking, ranking if viewer is user else run.rank(user, item), item)
    _compared(context, run, viewer, top, closest, run.typical(user, item))
    _check(context, run, user)
    _how_it_works(run, user, others if viewer is user else run.rank(user, item).query("not own"))


def _traits(run: PhotoRun, user: str) -> tuple[list[str], Markup]:
    """The phrases that set a user apart, and how the page shows them."""
    if not run.data.vocabulary:
        return [], Markup()
    try:
        table = run.describe(user)
    except DataError as too_few:
        return [], note_html("{}", too_few)
    known = int(run.ranker.fold.history_sizes[run.data.user(user)])
    return table["phrase"].tolist(), photo_reasons.trait_list(run.data, table, known, user)


def _full_ranking(run: PhotoRun, ranking: pd.DataFrame, usual: pd.DataFrame, item: str) -> None:
    """`usual` is the ranking with no phrase turned up or down."""
    place = st.container(key="ranking")
    pages = -(-len(ranking) // PAGE)
    page = st.pagination(pages, key=f"ranking-page-{item}") if pages > 1 else 1
    shown = ranking[(page - 1) * PAGE : page * PAGE]
    rises = pd.Index(usual["photo"]).get_indexer(shown["photo"]) - shown.index
    tiles = (
        photo_gallery.tile(
            run.data,
            row.photo,
            f"{row.Index + 1}{text.only_if(row.own, ' · own')}"
            + text.only_if(rise, f" {'▲' if rise > 0 else '▼'}{abs(rise)}"),
            text.sentence("".join(phrases)) if run.data.vocabulary else f"score {row.score:.3f}",
            row.own,
        )
        for row, rise, phrases in zip(shown.itertuples(), rises, run.ranker.captions(shown["photo"], 1))
    )
    place.html(heading("The full ranking") + photo_gallery.gallery(tiles, 88))


def _compared(
    context: Context, run: PhotoRun, user: User, top: pd.Series, closest: pd.DataFrame, typical: str | None
) -> None:
    data, model, photo = run.data, run.ranker.model, top["photo"]
    tiles = (
        photo_gallery.tile(data, row.photo, caption=f"likeness {row.likeness:.2f}")
        for row in closest[:4].itertuples()
    )
    shares, blend = model.shares, ""
    if len(shares) > 1:
        blend = f"Here a score is {', '.join(f'{share:.0%} {view}' for view, share in shares.items())}."
    elif shares:
        blend = f"This dataset came with ready embeddings, so {model.label} runs on subject alone."
    note = note_html(
        "Of their {} that {} knows. Likeness is a cosine, as it sees them. {}",
        text.count(len(closest), "photo"),
        model.label,
        blend,
    )
    plain = photo_gallery.card(
        data, typical or photo, "The same for everyone", "", "The most typical photo here"
    )
    alike, regions = st.columns([5, 3], gap="medium")
    alike.html(
        text.fill(
            '<div class="wr-cards" style="--cell:240px"><div>{}{}</div><div>{}'
            '<div class="wr-stack">{}{}</div></div></div>',
            heading("With no personalisation"),
            plain,
            heading("Their photos most like the pick"),
            photo_gallery.gallery(tiles, 120),
            note,
        )
    )
    with regions:
        st.html(heading("The regions that raised its score"))
        file = data.file(data.photo(photo))
        if not model.explains_regions:
            able = " and ".join(default_models.labels("photos", "explains_regions").values())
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
            ) + text.only_if(
                shares.get("meaning"), " Meaning is read from the whole photo, so its part is spread evenly."
            )
            overlay = photo_gallery.spotlight(image, parts)
            st.html(photo_gallery.card(data, photo, "Heat overlay", "", detail, "wr-whole", overlay))


def _check(context: Context, run: PhotoRun, user: str) -> None:
    st.html(heading("Check the model"))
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
            photo_gallery.tile(
                run.data, case.photo, f"{case.position:g} of {case.out_of}", case.item, marked=True
            )
            for case in cases.sort_values("position")[:PAGE].itertuples()
        )
        st.html(photo_gallery.gallery(tiles, 130))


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
