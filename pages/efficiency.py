"""The Efficiency page: a race of quality against CO2, for today's models and for each paper's."""

from app.common import page_runner
from app.common.header import Header
from app.common.selection import Kind
from app.common.url_state import visit
from app.efficiency import embedding, race, race_pickers, studies, yearly_cost
from whyrec import dataset_names, is_read_only
from whyrec.experiments import (
    FULL_INPUT_GROUP,
    PAPER_INPUT_GROUP,
    STUDIES,
    comparison_group_of,
    default_models,
    list_races,
)
from whyrec.render.formats import WORLD, grid_intensities
from whyrec.render.pictures.race import COSTS

VIEWS = {"race": "Today’s models", "tsetlin": "Tsetlin against the network", "brie": "BRIE against ELVis"}
# The kind of dataset that each paper is about.
KINDS: dict[str, Kind] = {"tsetlin": "purchases", "brie": "photos"}


def show(header: Header) -> None:
    selection = header.selection
    _follow_link(header)
    view = header.tabs(VIEWS)
    kind, group = KINDS.get(view), PAPER_INPUT_GROUP if view in KINDS else FULL_INPUT_GROUP
    default = default_models.DATASET[kind or "purchases"]
    # A paper's tab may have had to change the dataset, and coming back undoes that.
    if not kind and "view" in visit().changed:
        selection.imply("dataset", selection.remembered("raced today", dataset_names(), default))
    info = header.dataset(kind, default)
    if not kind:
        selection.remember("raced today", info.name)
    with header.controls:
        contest = race.Contest(info, group, race_pickers.choose_race(selection, info, group))
        cost = selection.choose("Quality against", "cost", COSTS, "co2")
        grids = grid_intensities()
        country = selection.choose("Electricity grid", "country", dict(zip(grids, grids)), WORLD)
        if not is_read_only():
            race_pickers.show_start_controls(selection, info, group)
    race.show(contest, grids[country], cost)
    results = contest.snapshot().results
    if results and info.kind == "photos":
        embedding.show(info, results)
    if results and (section := selection.section("A year in service", "year")):
        with section:
            yearly_cost.show(selection, info, results, country)
    if kind and (section := selection.section("The paper’s studies, repeated on this dataset", "studies")):
        with section:
            studies.show(selection, info, country)


def _follow_link(header: Header) -> None:
    """Open the tab of the study or the race that a link names, or else of the race that is running."""
    selection, tab_of = header.selection, {kind: view for view, kind in KINDS.items()}
    study = STUDIES.get(selection.peek("study"), STUDIES["training"])
    header.redirect(
        {
            "deployment": {"view": "race", "year": "yes"},
            "studies": {"view": tab_of[study.kind], "studies": "yes"},
            "machine": {"view": "race"},
        }
    )
    if selection.peek("view"):
        return
    linked = next((one for one in list_races() if one.id == selection.peek("race")), None)
    if series := linked or (None if selection.peek("dataset") else race_pickers.running_race()):
        is_today = FULL_INPUT_GROUP in map(comparison_group_of, series.configs)
        selection.imply("dataset", series.dataset.name)
        selection.imply("view", "race" if is_today else tab_of[series.dataset.kind])


page_runner.page("What did each model cost?", show, "efficiency", following=("race",))
