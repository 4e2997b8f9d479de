"""Sentences and HTML about photos, made from the data that a `PhotoRun` returns."""

from collections.abc import Mapping, Sequence

import pandas as pd
from markupsafe import Markup

from whyrec.data.dataset_info import DatasetInfo
from whyrec.data.photo_data import PhotoData
from whyrec.photos.embeddings import views_of
from whyrec.photos.explain.reasons import LIKENESS, NUMBERS, Reason
from whyrec.photos.explain.reasons import reasons_table as reasons_table
from whyrec.photos.explain.traits import UNNAMED_CONCEPT
from whyrec.photos.metrics import MIN_PHOTOS_FOR_TOP_K
from whyrec.photos.words.text_encoder import download_size
from whyrec.render.markup import count, fill, join, note_html, only_if, sentence
from whyrec.render.photos import photo_gallery

_EVIDENCE_PHOTOS = 3
_NAMED_USERS = 3


def _bold_list(phrases: Sequence[str]) -> Markup:
    """Join phrases in bold, as in "a, b and c"."""
    *first, last = (fill("<b>{}</b>", phrase) for phrase in phrases)
    return fill("{} and {}", join(first, ", "), last) if first else last


def _grounds(reasons: pd.DataFrame, whose: str) -> Markup:
    """Say what speaks for a photo, from a table of reasons, in words that follow "it". They may be empty."""
    wishes, shows, alike, balance = [], [], 0, 0.0
    for reason, part, kind, photos in reasons.to_numpy():
        if kind == "wish":
            # Naming what is disliked would read as if the photo showed it.
            wishes += [reason] * (part > 0 and reason.startswith("“"))
        elif reason.startswith(LIKENESS) or reason == UNNAMED_CONCEPT:
            alike, balance = min(len(photos), len(NUMBERS)), balance - part
        elif kind != "remainder":
            shows.append(reason)
            balance += part
    clauses = [fill("fits the wish for {}", _bold_list(wishes))] if wishes else []
    # The likeness is left unsaid only where the words carry more.
    if alike and (balance < 0 or not shows):
        clauses.append(fill("looks like <b>{} of {} own photos</b>", NUMBERS[alike - 1], whose))
        clauses += [fill("shows {}", _bold_list(shows))] if shows else []
    elif shows:
        clauses.append(fill("shows {}, as {} own photos do", _bold_list(shows), whose))
    return join(clauses, ", and ")


def pick_sentence(
    reasons: pd.DataFrame, model: str, user: str, item: str, place: int = 1, whose: str = "their"
) -> Markup:
    """Say why a model gives a photo of an item its place for a user, from a table of reasons."""
    grounds = _grounds(reasons, whose)
    if place == 1:
        start = fill("{} picks this photo of {} for {}", model, item, user)
    else:
        start = fill("{} makes this photo of {} number {} for {}", model, item, place, user)
    if (reasons["kind"] == "description").any():
        return fill("{}. It {}, but {} cannot say whether that is why.", start, grounds, model)
    if reasons["contribution"].sum() < 0:
        return fill("{}, below the average photo{}.", start, grounds and fill(", though it {}", grounds))
    ending = fill(" because it {}", grounds) if grounds else ", for no reason that can be shown"
    return fill("{}{}.", start, ending)


def short_reason(reasons: pd.DataFrame, whose: str) -> Markup:
    """Say in a few words, for a card at any rank, what speaks for a photo. `whose` is "their" or "your"."""
    return fill("It {}.", _grounds(reasons, whose) or "has its place for no reason that can be shown")


def _reason_row(
    data: PhotoData, reason: Reason, scale: float, whose: str, pictures: Mapping[str, Markup]
) -> Markup:
    """Render a reason with its part of the lead, a bar for that part, and the photos that show it too."""
    words = only_if(reason.kind == "wish", "wish for ") + reason.text.replace(UNNAMED_CONCEPT, "a look")
    if reason.text.startswith(LIKENESS):
        these = "this one" if len(reason.photos) == 1 else f"these {NUMBERS[len(reason.photos) - 1]}"
        words = f"like {these} of {whose} photos"
    sign = Markup()
    if reason.swatch:
        sign = fill('<i class="wr-swatch" style="background:{}"></i>', reason.swatch)
    elif reason.level is not None:
        about = f"Above {reason.level:.0%} of the photos on this measure"
        sign = fill('<i class="wr-scale" title="{}" style="--at:{}%"></i>', about, round(100 * reason.level))
    elif reason.typical:
        sign = fill(
            '<span class="wr-typical">like{}</span>',
            join(photo_gallery.picture(data, one, True) for one in reason.typical),
        )
    figure, bar = f"in {len(reason.photos)} of {whose}s", Markup()
    if reason.kind != "description":
        figure, share = _signed(reason.contribution), reason.contribution / scale
        bar = fill(
            '<i class="wr-bar {}" style="width:{}%"></i>',
            only_if(share < 0, "wr-against"),
            round(100 * abs(share)),
        )
    known = [photo for photo in reason.photos if photo in pictures or photo in data.photos][:_EVIDENCE_PHOTOS]
    evidence = join(pictures.get(photo) or photo_gallery.picture(data, photo, True) for photo in known)
    template = '<div><p><span>{}{}</span><span>{}</span></p>{}</div><div class="wr-evidence">{}</div>'
    return fill(template, sentence(words), sign, figure, bar, evidence)


def _signed(value: float) -> str:
    return f"{value:+.3f}".replace("-", "−")


def explanation(
    data: PhotoData,
    photo: str,
    reasons: list[Reason],
    whose: str = "their",
    pictures: Mapping[str, Markup] | None = None,
) -> Markup:
    """Render a photo above its reasons, and then their total. Pointing at a reason lights where it lies.

    `pictures` holds the images of the user's photos that are not the dataset's.
    """
    parts = [reason.contribution for reason in reasons if reason.kind != "description"]
    scale, lines, shades = max(map(abs, parts)) or 1, [], list[Markup]()
    for reason in reasons:
        opening = fill('<li class="{}">', only_if(reason.kind == "remainder", "wr-rest"))
        if reason.where is not None:
            opening = fill('<li data-light="{}" tabindex="0">', len(shades))
            shades.append(
                fill('<img data-shade="{}" src="{}" alt="">', len(shades), photo_gallery.shade(reason.where))
            )
        lines.append(fill("{}{}</li>", opening, _reason_row(data, reason, scale, whose, pictures or {})))
    total = fill(
        "<div><p><span>Lead over the average photo</span><span>{}</span></p></div>", _signed(sum(parts))
    )
    return fill(
        '<div class="wr-why"><div class="wr-stage"><div>{}{}</div>{}</div>'
        '<ul class="wr-phrases">{}<li class="wr-total">{}</li></ul></div>',
        photo_gallery.picture(data, photo, square=False),
        join(shades),
        note_html("{}", photo_gallery.credit(data, photo)),
        join(lines),
        total,
    )


def text_encoder_download(info: DatasetInfo) -> str:
    """Name what is downloaded when new words or photos are first read, if anything is."""
    size = info.text_encoder and download_size(info.text_encoder)
    return f"the text encoder ({size})" if size else ""


def owner_sentence(winners: pd.DataFrame, data: PhotoData, item: str) -> Markup:
    """Tell an item's owner which photo to put first, from `audience`'s table."""
    if winners.empty:
        return fill("Nobody else is known who could be shown the photos of <b>{}</b>.", item)
    asked, noun = int(winners["users"].map(len).sum()), data.info.user_word
    among = (
        f"your {count(asked, noun)}"
        if asked == len(data.users)
        else f"the {count(asked, noun)} that were tried"
    )
    return fill(
        "Put this photo first: it is the best one for <b>{}</b> of {}.", len(winners["users"].iloc[0]), among
    )


def group_sentence(users: Sequence[str], phrases: Sequence[str]) -> Markup:
    """Name the first few users of a group, and the phrases that set their photos apart."""
    more = len(users) - _NAMED_USERS
    names = ", ".join(users[:_NAMED_USERS]) + only_if(more > 0, f" and {more} more")
    return fill("{}{}.", names, fill(", whose photos show {}", _bold_list(phrases)) if phrases else "")


def trial_verdict(trial: pd.DataFrame, shows: Sequence[str], they_like: Sequence[str], noun: str) -> Markup:
    """Say whom a new photo would win, from `try_photo`'s table.

    `shows` are the photo's phrases, `they_like` those of the users that it wins, and `noun` means "user".
    """
    if won := trial.loc[trial["wins"], "user"].tolist():
        verdict = f"It would be the first photo for {len(won)} of {count(len(trial), noun)}."
        detail = group_sentence(won, they_like)
    else:
        verdict = f"It would be no {noun}’s first photo."
        detail = fill("It comes closest for {}, as number {}.", *trial.iloc[0][["user", "position"]])
    caption = fill("It shows {}. ", _bold_list(shows)) if shows else ""
    return fill('<div><p class="wr-name">{}</p><div>{}{}</div></div>', verdict, caption, detail)


def metrics_sentence(cases: pd.Series, k: int, noun: str) -> str:
    """Say what MAUC, recall and NDCG measure, given each one's number of cases. `noun` means "user"."""
    return (
        "MAUC is the share of other people’s photos that a held-out photo outranks, over "
        f"{count(cases['mauc'], 'case')}. Recall and NDCG cover the {cases[f'recall@{k}']:,} with "
        f"{MIN_PHOTOS_FOR_TOP_K} photos or more, both to rank and to learn from. One split; 95% intervals "
        f"resample {noun}s."
    )


def views_sentence(data: PhotoData) -> str:
    """Say what a model reads of a dataset's photos, under each kind of inputs."""
    *first, last = views_of(data)
    views = f"its {', '.join(first)} and {last}" if first else "the same"
    return (
        "The paper’s inputs are a photo’s subject: the image encoder’s embedding. Full inputs are "
        f"{views}, centred on the {data.info.item_word} and whitened."
    )
