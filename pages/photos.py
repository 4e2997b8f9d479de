"""The Photos page: which photo of an item to show to a user, and why."""

from app.common import page_runner, text
from app.common.header import Header
from app.photos import known_user, newcomer, owner, scores
from app.photos.context import Context
from whyrec.experiments import default_models


def show(header: Header) -> None:
    info = header.dataset("photos", default_models.DATASET["photos"])
    context = Context(header.selection, info)
    views = {
        "ranking": ("Ranking", known_user.show),
        "you": (f"Be the {text.markdown(info.user_word)}", newcomer.show),
        "owner": (f"For the {text.markdown(info.item_word)}", owner.show),
        "scores": ("Scores", scores.show),
    }
    ranking = {"view": "ranking"}
    header.redirect({"feed": ranking | {"item": context.every_item}, "models": ranking, "users": ranking})
    view = header.tabs({key: name for key, (name, _) in views.items()})
    views[view][1](context, header.controls)


page_runner.page("Which photo to show?", show, "photos")
