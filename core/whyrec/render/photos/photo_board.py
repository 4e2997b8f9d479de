"""The Photos page's board as HTML: own photos, ranked rows, and the chosen photo's reasons.

A button's `data-action` says what a press asks for, and its `data-value` of what.
"""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd
from markupsafe import Markup

from whyrec.data.photo_data import PhotoData
from whyrec.photos.explain.reasons import Reason
from whyrec.render.markup import fill, join, only_if
from whyrec.render.photos import photo_gallery, photo_reasons

_INFLUENCES = 3


def _button(
    action: str, value: str, inside: Any, name: str, pressed: bool | None = None, more: Any = ""
) -> Markup:
    """Render a button, whose `name` is what a screen reader says. `pressed` makes it a switch."""
    state = "" if pressed is None else fill(' aria-pressed="{}"', str(pressed).lower())
    template = '<button type="button" data-action="{}" data-value="{}" aria-label="{}"{} {}>{}</button>'
    return fill(template, action, value, name, state, more, inside)


def _link(action: str, words: str) -> Markup:
    return _button(action, "", words, words, more=Markup('class="wr-link"'))


def _section(title: str, about: str, body: Markup) -> Markup:
    return fill('<div><p class="wr-label">{} <small>{}</small></p>{}</div>', title, about, body)


def _scrolling(style: str, parts: Iterable[Markup], identity: Iterable[str]) -> Markup:
    """Render a list that scrolls, and stays where it is for as long as its `identity` is the same."""
    key = zlib.crc32("".join(identity).encode())
    return fill('<div class="{}" data-scroll="{}" tabindex="0">{}</div>', style, key, join(parts))


def board(own: Markup, middle: Markup, chosen: Markup, liking: bool) -> Markup:
    """Lay out the three columns. The first is wider where its photos are there for `liking`."""
    template = '<div class="wr-board {}">{}<div class="wr-middle">{}</div>{}</div>'
    return fill(template, only_if(liking, "wr-liking"), own, middle, chosen)


def empty_board(own: Markup, wishes: Markup) -> Markup:
    """Lay out the photos to like, beside the room where a ranking will be."""
    template = '<div class="wr-board wr-liking">{}<div class="wr-empty"><div>{}{}</div></div></div>'
    return fill(template, own, "Click a photo that you like, and your ranking appears here.", wishes)


def own_photos(data: PhotoData, user: str, photos: Sequence[str], total: int) -> Markup:
    """Render some of the `total` photos by which a model knows a user."""
    tiles = _scrolling("wr-own", (photo_gallery.tile(data, photo) for photo in photos), photos)
    return _section(
        "Their photos", f"{total:,}", tiles if photos else fill("{} has none to learn from.", user)
    )


def upload(id_: str, picture: Markup) -> Markup:
    """Render an uploaded photo as a button that removes it."""
    return _button("remove", id_, photo_gallery.frame(picture, "✕ Remove", marked=True), "Remove this photo")


def photos_to_like(
    data: PhotoData, photos: Sequence[str], liked: Sequence[str], uploads: Mapping[str, Markup]
) -> Markup:
    """Render a newcomer's uploads, and then photos that a press likes or takes back."""
    tiles = [upload(*entry) for entry in uploads.items()]
    for number, photo in enumerate(photos, 1):
        tile = photo_gallery.tile(data, photo, "♥ Liked" if photo in liked else "♡")
        tiles.append(_button("like", photo, tile, f"Like photo {number}", photo in liked))
    return _section(
        "Like photos", "", _scrolling("wr-own", tiles, photos) + _link("shuffle", "Show other photos")
    )


def ranking_row(
    data: PhotoData,
    model: str,
    about: str,
    shown: pd.DataFrame,
    rises: Sequence[int],
    row: int,
    chosen: str | None,
    left: int,
) -> Markup:
    """Render the start of a ranking as buttons, each with its place and its rise. `left` more follow them.

    The photos of a feed, whose table has an `item`, are named by it.
    """
    photos, tiles = shown["photo"].tolist(), []
    items = shown["item"].tolist() if "item" in shown else [""] * len(photos)
    for place, (photo, item, rise) in enumerate(zip(photos, items, rises), 1):
        badge = f"{place}{only_if(rise, ' ▲' if rise > 0 else ' ▼')}{abs(rise) or ''}"
        tile, name = photo_gallery.tile(data, photo, badge, item), f"Number {place} for {model}"
        tiles.append(_button("pick", photo, tile, name, photo == chosen, fill('data-row="{}"', row)))
    if left:
        tiles.append(
            _button("longer", "", f"{left:,} more", f"{left:,} more", more=Markup('class="wr-more"'))
        )
    return _section(model, about, _scrolling("wr-row", tiles, [model, *photos[:3]]))


def influence(
    data: PhotoData,
    table: pd.DataFrame,
    lead: float,
    model: str,
    whose: str,
    pictures: Mapping[str, Markup],
    in_feed: bool,
) -> Markup:
    """Render the own photos that did most for the chosen one's `lead`, from `PhotoRun.influence`'s table."""
    parts = []
    for photo, place, without, change in table[:_INFLUENCES].to_numpy():
        if without > place:
            words = fill("Without it, this one falls from {} to <b>{}</b>", place, without)
        elif without == place and -lead < change < -0.01 * lead:
            words = fill(
                "Without it, this one stays at {}, with {} less lead", place, f"{-change / lead:.0%}"
            )
        else:
            continue
        picture = pictures.get(photo) or photo_gallery.picture(data, photo, True)
        parts.append(fill("<div>{}<span>{}</span></div>", photo_gallery.frame(picture), words))
    about = only_if(in_feed, f"places within its {data.info.item_word}")
    body = fill('<div class="wr-influence">{}</div>', join(parts))
    return _section(f"Which of {whose} photos led {model} to it", about, body) if parts else Markup()


def phrase_chips(phrases: Sequence[str], more: Sequence[str], less: Sequence[str]) -> Markup:
    """Render each phrase with the buttons that turn it up and down."""
    chips = (
        fill(
            '<span class="wr-chip">{}{}{}</span>',
            phrase,
            _button("more", phrase, "+", f"More {phrase}", phrase in more),
            _button("less", phrase, "−", f"Less {phrase}", phrase in less),
        )
        for phrase in phrases
    )
    body = fill('<div class="wr-chips">{}</div>', join(chips))
    return _section("What if they wanted more, or less?", "", body) if phrases else Markup()


def wish_chips(readings: Mapping[str, Mapping[str, Sequence[str]]]) -> Markup:
    """Render how each typed wish was read, from `PhotoRun.read_wish`, with a button that takes it back."""
    chips = []
    for typed, reading in readings.items():
        ways = (("more", reading["likes"]), ("less", reading["dislikes"]))
        read = join((fill("{} <b>{}</b>", way, words) for way, parts in ways for words in parts), ", ")
        remove = _button("unwish", typed, "✕", f"Remove the wish {typed}")
        chips.append(
            fill('<span class="wr-chip"><span>“{}”: {}</span>{}</span>', typed, read or "no wish", remove)
        )
    body = fill('<div class="wr-chips">{}</div>', join(chips))
    return _section("How your wishes were read", "", body) if chips else Markup()


def detail(
    data: PhotoData,
    photo: str,
    heading: str,
    reasons: list[Reason],
    whose: str,
    pictures: Mapping[str, Markup],
    can_light: bool,
) -> Markup:
    """Render the chosen photo with its reasons. `can_light` offers to find where each lies."""
    is_lit = any(reason.where is not None for reason in reasons)
    title = fill(
        '<p class="wr-label">{} <small>{}</small></p>',
        heading,
        only_if(is_lit, "point at a reason to see where"),
    )
    offer = only_if(can_light, _link("light", "Find where each reason lies in the photo"))
    why = photo_reasons.explanation(data, photo, reasons, whose, pictures)
    return fill('<div class="wr-detail">{}{}{}</div>', title, why, offer)
