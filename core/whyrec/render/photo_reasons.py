"""Sentences and HTML about photos, made from the data that a `PhotoRun` returns."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from markupsafe import Markup

from whyrec.data.dataset_info import DatasetInfo
from whyrec.data.photo_data import PhotoData
from whyrec.photos.explain.regions import models_with_regions
from whyrec.photos.explain.score_details import ScoreDetails
from whyrec.photos.metrics import MIN_PHOTOS_FOR_TOP_K
from whyrec.photos.models.explainer import PhotoExplainer
from whyrec.photos.words.text_encoder import download_size
from whyrec.render import photo_gallery
from whyrec.render.markup import bullets, count, fill, join, label, note_html, only_if, sentence

_EVIDENCE_PHOTOS = 3
_NAMED_USERS = 3


def _bold_list(phrases: Sequence[str]) -> Markup:
    """Join phrases in bold, as in "a, b and c"."""
    *first, last = (fill("<b>{}</b>", phrase) for phrase in phrases)
    return fill("{} and {}", join(first, ", "), last) if first else last


def _reasons_of_kind(reasons: pd.DataFrame, kind: str) -> list[str]:
    return [reason for reason, _, its_kind, _ in reasons.to_numpy() if its_kind == kind]


def _granted_wishes(reasons: pd.DataFrame) -> list[str]:
    """Return the wishes that raise the photo's score, from a table of reasons."""
    return [reason for reason, part, kind, _ in reasons.to_numpy() if kind == "wish" and part > 0]


def pick_sentence(reasons: pd.DataFrame, model: str, user: str, item: str) -> Markup:
    """Say in one sentence why a model picks a photo of an item for a user, from a table of reasons."""
    start = fill("{} picks this photo of {} for {}", model, item, user)
    granted = _granted_wishes(reasons)
    wish = fill(" The wish for {} raises it too.", _bold_list(granted)) if granted else ""
    if phrases := _reasons_of_kind(reasons, "reason"):
        return fill("{} because, like their own photos, it shows {}.{}", start, _bold_list(phrases), wish)
    if phrases := _reasons_of_kind(reasons, "description"):
        ending = "That describes the pick, and is not the model’s reason."
        return fill("{}. Like their own photos, it shows {}. {}{}", start, _bold_list(phrases), ending, wish)
    if granted:
        return fill("{} because of the wish for {}.", start, _bold_list(granted))
    return fill("{}, for a likeness to their own photos that no phrase captures.", start)


def short_reason(reasons: pd.DataFrame, whose: str) -> Markup:
    """Say in a few words, for a card at any rank, why a photo is there. `whose` is "their" or "your"."""
    granted = _granted_wishes(reasons)
    parts = [fill("Raised by {} wish for {}.", whose, _bold_list(granted))] if granted else []
    if phrases := _reasons_of_kind(reasons, "reason"):
        parts.append(fill("Chosen for {}, as in {} photos.", _bold_list(phrases), whose))
    elif phrases := _reasons_of_kind(reasons, "description"):
        parts.append(fill("It shows {}, as {} photos do.", _bold_list(phrases), whose))
    return join(parts, " ") or Markup("No phrase captures why it has this place.")


def _phrase_row(
    data: PhotoData, words: str, figure: str, share: float, photos: Sequence[str], style: str = ""
) -> Markup:
    """Render one line of a list: a phrase, its figure, a bar of length `share`, and example photos."""
    side = only_if(share < 0, "wr-against")
    bar = fill('<i class="wr-bar {}" style="width:{}%"></i>', side, round(100 * abs(share)))
    phrase = fill("<div><p><span>{}</span><span>{}</span></p>{}</div>", sentence(words), figure, bar)
    stored = [photo for photo in photos[:_EVIDENCE_PHOTOS] if photo in data.photos]
    evidence = join(photo_gallery.picture(data, photo, True) for photo in stored)
    return fill('<li class="{}">{}<div class="wr-evidence">{}</div></li>', style, phrase, evidence)


def _signed(value: float) -> str:
    return f"{value:+.3f}".replace("-", "−")


def reason_list(data: PhotoData, reasons: pd.DataFrame, model: str) -> Markup:
    """Render each reason with its part of the lead and the user's photos that show it, then the total."""
    rows = list(reasons.itertuples())
    if described := [row for row in rows if row.kind == "description"]:
        heading = "What it shares with their photos"
        lines = [
            _phrase_row(data, row.reason, f"in {len(row.photos)} of theirs", 0, row.photos)
            for row in described
        ]
        note = note_html("A description, not {}’s reason. Taste is the model that gives its reasons.", model)
    else:
        heading = "Why this photo"
        lead, longest = reasons["contribution"].sum(), reasons["contribution"].abs().max() or 1
        lines = []
        for row in rows:
            words = only_if(row.kind == "wish", "the wish for ") + row.reason
            style = only_if(row.kind == "remainder", "wr-rest")
            share = row.contribution / longest
            lines.append(_phrase_row(data, words, _signed(row.contribution), share, row.photos, style))
        total = _phrase_row(data, "Its lead over the average photo here", _signed(lead), 0, [], "wr-total")
        lines.append(total)
        note = note_html(
            "The parts add up to its lead in {}’s score. Beside a phrase are their own photos that show it. "
            "A model reads the phrases from the photos, and can be wrong.",
            model,
        )
    return fill('<div>{}<ul class="wr-phrases">{}</ul>{}</div>', label(heading), join(lines), note)


def user_phrase_list(data: PhotoData, phrases: pd.DataFrame, known: int, user: str) -> Markup:
    """Render the phrases that set a user's `known` photos apart, from `describe`'s table."""
    lines = [
        _phrase_row(data, row.phrase, f"{len(row.photos)} of {known}", len(row.photos) / known, row.photos)
        for row in phrases.itertuples()
    ]
    if not lines:
        return note_html("No phrase sets {}’s {} apart from everyone else’s.", user, count(known, "photo"))
    return fill('<div>{}<ul class="wr-phrases">{}</ul></div>', label(f"What sets {user} apart"), join(lines))


def phrases_note(explainer: PhotoExplainer, model: str) -> str:
    """Warn that a model's phrases only describe its picks. It is empty if they are the model's reasons."""
    warning = f"The phrases describe each pick, and are not {model}’s reasons."
    return only_if(explainer.phrase_kind == "description", warning)


def no_words_note(info: DatasetInfo) -> Markup:
    """Say why a dataset has no reasons in words, and how to add them if that is possible."""
    if info.encoder is None:
        return note_html("Reasons in words need the photos themselves, and these came with ready embeddings.")
    return note_html(
        'For reasons in words, run <code>whyrec import words "{}"</code>, and train again.', info.name
    )


def text_encoder_download(info: DatasetInfo) -> str:
    """Name what is downloaded when new words or photos are first read, if anything is."""
    size = info.text_encoder and download_size(info.text_encoder)
    return f"the text encoder ({size})" if size else ""


def similarity_note(details: ScoreDetails, known: int, model: str) -> Markup:
    """Say how the user's `known` photos are compared with a pick, and what a score is blended from."""
    shares, blend = details.shares, ""
    if len(shares) > 1:
        blend = f"Here a score is {', '.join(f'{share:.0%} {view}' for view, share in shares.items())}."
    elif shares:
        blend = f"This dataset came with ready embeddings, so {model} runs on subject alone."
    template = "Of their {} that {} knows. Likeness is a cosine, as it sees them. {}"
    return note_html(template, count(known, "photo"), model, blend)


def no_regions_reason(explainer: PhotoExplainer, model: str, data: PhotoData, photo: str) -> str:
    """Say why a photo's score cannot be split into regions. It is empty if it can."""
    if explainer.region_scorer() is None:
        able = " and ".join(other.label for other in models_with_regions())
        return f"{able} can split a score into regions. {model} cannot."
    if data.file(data.photo(photo)) is None or data.info.encoder is None:
        return "This needs the photo’s pixels and its encoder, and this dataset came with ready embeddings."
    return ""


def regions_caption(regions: np.ndarray, details: ScoreDetails) -> str:
    """Say how to read the heat overlay of a grid of region scores."""
    meaning = " Meaning is read from the whole photo, so its part is spread evenly."
    return (
        f"The {regions.size} regions add up to the score, {regions.sum():.3f}. They run from "
        f"{regions.min():+.4f} to {regions.max():+.4f}. Bright ones give more than the mean, and edges are "
        f"smoothed.{only_if(details.shares.get('meaning'), meaning)}"
    )


def _first_numbers(vector: np.ndarray) -> str:
    return f"({', '.join(f'{number:.3f}' for number in vector[:3])}, …)"


def scoring_steps(details: ScoreDetails, model: str, user: str, best: float, worst: float) -> Markup:
    """List the steps from the pick's embedding to its score, `best`. The last photo scores `worst`."""
    steps = [
        f"An image encoder describes each photo by {len(details.embedding):,} numbers. The pick’s are "
        f"{_first_numbers(details.embedding)}.",
        f"{model}: {details.summary}",
    ]
    if details.factors:
        profile, vector = details.factors
        products = " + ".join(f"({left:.3f} × {right:.3f})" for left, right in zip(profile[:2], vector[:2]))
        steps += [
            f"It turns the pick into {len(vector)} numbers, {_first_numbers(vector)}, and {user} into "
            f"{len(profile)} more, {_first_numbers(profile)}.",
            f"The score is their dot product: {products} + … = {best:.3f}.",
        ]
    steps.append(
        f"The pick scores {best:.3f} and the last photo {worst:.3f}. The best one that is not their own is "
        "shown."
    )
    return bullets(steps, "ol")


def shortlist_sentence(shortlist: pd.DataFrame, data: PhotoData, item: str) -> Markup:
    """Say how many users an item's one best photo serves, and how many its whole shortlist does."""
    if shortlist.empty:
        return fill("Nobody else is known who could be shown the photos of <b>{}</b>.", item)
    first, last, noun = shortlist.iloc[0], shortlist.iloc[-1], data.info.user_word
    together = fill(", and {} photos serve <b>{}</b>", len(shortlist), f"{last['served']:.0%}")
    return fill(
        "The one best photo of {} serves <b>{}</b> of {}s{}. For the average {} that one is number "
        "{} of {}, where a personal choice gives each their number 1.",
        item,
        f"{first['served']:.0%}",
        noun,
        only_if(len(shortlist) > 1, together),
        noun,
        f"{first['position']:.0f}",
        f"{len(data.item_rows(data.item(item))):,}",
    )


def group_sentence(users: Sequence[str], phrases: Sequence[str]) -> Markup:
    """Name the first few users of a group, and the phrases that set their photos apart."""
    more = len(users) - _NAMED_USERS
    names = ", ".join(users[:_NAMED_USERS]) + only_if(more > 0, f" and {more} more")
    return fill("{}{}.", names, fill(", whose photos show {}", _bold_list(phrases)) if phrases else "")


def trial_card(
    picture: Markup, trial: pd.DataFrame, shows: Sequence[str], they_like: Sequence[str], noun: str
) -> Markup:
    """Show whom a new photo would win, from `try_photo`'s table.

    `shows` are the photo's phrases, `they_like` those of the users that it wins, and `noun` means "user".
    """
    if won := trial.loc[trial["wins"], "user"].tolist():
        verdict = f"It would be the first photo for {len(won)} of {count(len(trial), noun)}."
        detail = group_sentence(won, they_like)
    else:
        verdict = f"It would be no {noun}’s first photo."
        detail = fill("It comes closest for {}, as number {}.", *trial.iloc[0][["user", "position"]])
    caption = fill("It shows {}. ", _bold_list(shows)) if shows else ""
    template = '<div class="wr-candidate">{}<div><p class="wr-name">{}</p><div>{}{}</div></div></div>'
    return fill(template, photo_gallery.frame(picture, marked=True), verdict, caption, detail)


def metrics_sentence(cases: pd.Series, k: int, noun: str) -> str:
    """Say what MAUC, recall and NDCG measure, given each one's number of cases. `noun` means "user"."""
    return (
        "MAUC is the share of other people’s photos that a held-out photo outranks, over "
        f"{count(cases['mauc'], 'case')}. Recall and NDCG cover the {cases[f'recall@{k}']:,} with "
        f"{MIN_PHOTOS_FOR_TOP_K} photos or more, both to rank and to learn from. One split; 95% intervals "
        f"resample {noun}s."
    )
