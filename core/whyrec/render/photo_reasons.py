"""Why a photo, as sentences and HTML."""

from collections.abc import Sequence

import pandas as pd
from markupsafe import Markup

from whyrec.data.dataset_info import DatasetInfo
from whyrec.data.photo_data import PhotoData
from whyrec.photos.words.text_encoder import download_size
from whyrec.render import photo_gallery
from whyrec.render.markup import count, fill, join, label, note_html, only_if, sentence

_EVIDENCE = 3


def listed(phrases: Sequence[str]) -> Markup:
    *first, last = (fill("<b>{}</b>", phrase) for phrase in phrases)
    return fill("{} and {}", join(first, ", "), last) if first else last


def _of_kind(reasons: pd.DataFrame, kind: str) -> list[str]:
    return [reason for reason, _, its_kind, _ in reasons.to_numpy() if its_kind == kind]


def _granted(reasons: pd.DataFrame) -> list[str]:
    return [reason for reason, part, kind, _ in reasons.to_numpy() if kind == "wish" and part > 0]


def why(reasons: pd.DataFrame, model: str, user: str, item: str) -> Markup:
    """The sentence that a person could repeat."""
    start = fill("{} picks this photo of {} for {}", model, item, user)
    wish = fill(" The wish for {} raises it too.", listed(granted)) if (granted := _granted(reasons)) else ""
    if phrases := _of_kind(reasons, "reason"):
        return fill("{} because, like their own photos, it shows {}.{}", start, listed(phrases), wish)
    if phrases := _of_kind(reasons, "description"):
        ending = "That describes the pick, and is not the model’s reason."
        return fill("{}. Like their own photos, it shows {}. {}{}", start, listed(phrases), ending, wish)
    if granted:
        return fill("{} because of the wish for {}.", start, listed(granted))
    return fill("{}, for a likeness to their own photos that no phrase captures.", start)


def briefly(reasons: pd.DataFrame, whose: str) -> Markup:
    """The same for a card, whatever its place. `whose` is "their" or "your"."""
    parts = (
        [fill("Raised by {} wish for {}.", whose, listed(granted))] if (granted := _granted(reasons)) else []
    )
    if phrases := _of_kind(reasons, "reason"):
        parts.append(fill("Chosen for {}, as in {} photos.", listed(phrases), whose))
    elif phrases := _of_kind(reasons, "description"):
        parts.append(fill("It shows {}, as {} photos do.", listed(phrases), whose))
    return join(parts, " ") or Markup("No phrase captures why it has this place.")


def _line(
    data: PhotoData, words: str, figure: str, share: float, photos: Sequence[str], style: str = ""
) -> Markup:
    return fill(
        '<li class="{}"><div><p><span>{}</span><span>{}</span></p>{}</div>'
        '<div class="wr-evidence">{}</div></li>',
        style,
        sentence(words),
        figure,
        fill(
            '<i class="wr-bar {}" style="width:{}%"></i>',
            only_if(share < 0, "wr-against"),
            round(100 * abs(share)),
        ),
        join(
            photo_gallery.picture(data, photo, True) for photo in photos[:_EVIDENCE] if photo in data.photos
        ),
    )


def _signed(value: float) -> str:
    return f"{value:+.3f}".replace("-", "−")


def reason_list(data: PhotoData, reasons: pd.DataFrame, model: str) -> Markup:
    """Each phrase with its part of the lead and the user's photos that show it, then the remainder."""
    is_description = bool(_of_kind(reasons, "description"))
    lead, longest = reasons["contribution"].sum(), reasons["contribution"].abs().max() or 1
    lines = [
        _line(data, row.reason, f"in {len(row.photos)} of theirs", 0, row.photos)
        if row.kind == "description"
        else _line(
            data,
            only_if(row.kind == "wish", "the wish for ") + row.reason,
            _signed(row.contribution),
            row.contribution / longest,
            row.photos,
            only_if(row.kind == "remainder", "wr-rest"),
        )
        for row in reasons.itertuples()
        if not is_description or row.kind == "description"
    ]
    if is_description:
        heading = "What it shares with their photos"
        note = note_html("A description, not {}’s reason. Taste is the model that gives its reasons.", model)
    else:
        heading = "Why this photo"
        lines.append(_line(data, "Its lead over the average photo here", _signed(lead), 0, [], "wr-total"))
        note = note_html(
            "The parts add up to its lead in {}’s score. Beside a phrase are their own photos that show it. "
            "A model reads the phrases from the photos, and can be wrong.",
            model,
        )
    return fill('<div>{}<ul class="wr-phrases">{}</ul>{}</div>', label(heading), join(lines), note)


def trait_list(data: PhotoData, traits: pd.DataFrame, known: int, user: str) -> Markup:
    """What sets a user's photos apart. The model knows so many of them."""
    lines = [
        _line(data, row.phrase, f"{len(row.photos)} of {known}", len(row.photos) / known, row.photos)
        for row in traits.itertuples()
    ]
    if not lines:
        return note_html("No phrase sets {}’s {} apart from everyone else’s.", user, count(known, "photo"))
    return fill('<div>{}<ul class="wr-phrases">{}</ul></div>', label(f"What sets {user} apart"), join(lines))


def download(info: DatasetInfo) -> str:
    """What reading new words or photos first fetches, if anything."""
    size = info.text_encoder and download_size(info.text_encoder)
    return f"the text encoder ({size})" if size else ""


def lacking(info: DatasetInfo) -> Markup:
    """For a run whose dataset has no words."""
    if info.encoder is None:
        return note_html("Reasons in words need the photos themselves, and these came with ready embeddings.")
    return note_html(
        'For reasons in words, run <code>whyrec import words "{}"</code>, and train again.', info.name
    )
