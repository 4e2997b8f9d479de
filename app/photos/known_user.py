"""The Ranking view: the photos for one of the dataset's users, whose phrases can be turned up or down."""

from contextlib import suppress
from functools import partial
from typing import Any

from markupsafe import Markup

from app.common.selection import Selection
from app.photos.context import Context
from app.photos.rankings import Person, Rankings, runs_to_compare
from whyrec import DataError
from whyrec.render.photos import photo_board

OWN_SHOWN, PHRASES_SHOWN = 24, 4
# Turning a phrase should move a user's ranking, and leave it theirs.
_TURNED_WEIGHT = 0.5


def show(context: Context, controls: Any) -> None:
    """Draw the Ranking view, with its pickers in `controls`."""
    with controls:
        user, item, model = context.user(), context.item_or_all(), context.model()
    selection, data = context.selection, context.data
    known = set(data.vocabulary.table["phrase"]) if data.vocabulary else set()
    turned = {
        way: [phrase for phrase in selection.many(way, ["dataset", "user"]) if phrase in known]
        for way in ("more", "less")
    }
    if not (runs := runs_to_compare(context, model)):
        return
    person = Person(user, "their", user)
    if any(turned.values()):
        likes, dislikes = (dict.fromkeys(phrases, _TURNED_WEIGHT) for phrases in turned.values())
        person = Person(user, "their", {"user": user, "likes": likes, "dislikes": dislikes}, user)
    rankings = Rankings(context, runs, person, item)

    steering = Markup()
    if known:
        offered = [reason.text for reason in rankings.reasons if reason.text in known]
        # With very few photos, nothing sets them apart.
        with suppress(DataError):
            offered += runs[0].describe(user)["phrase"].tolist()
        offered += runs[0].captions([rankings.photo])[0] if rankings.photo else []
        phrases = sorted({*list(dict.fromkeys(offered))[:PHRASES_SHOWN], *turned["more"], *turned["less"]})
        steering = photo_board.phrase_chips(phrases, turned["more"], turned["less"])
    own = runs[0].closest(user, rankings.photo or data.photos[0])["photo"].tolist()
    actions = {way: partial(_turn, selection, turned, way) for way in turned}
    rankings.show(photo_board.own_photos(data, user, own[:OWN_SHOWN], len(own)), steering, actions)


def _turn(selection: Selection, turned: dict[str, list[str]], way: str, phrase: str, _: str) -> None:
    """Turn a phrase one way, or back if it is turned that way already. The new first photo is then shown."""
    for key, phrases in turned.items():
        is_added = key == way and phrase not in phrases
        selection.set(key, *(one for one in phrases if one != phrase), *[phrase] * is_added)
    selection.set("photo")
