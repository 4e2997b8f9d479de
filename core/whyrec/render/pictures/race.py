"""A race as a picture: each model's quality against what it has cost so far, beside the standings."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from markupsafe import Markup

from whyrec.experiments import comparison
from whyrec.metering.recorder import Event, history_table
from whyrec.render.charts.theme import model_colour
from whyrec.render.markup import GRAMS, KWH, SECONDS, amount, fill, join, only_if
from whyrec.render.pictures import plot_area
from whyrec.render.pictures.plot_area import SIDE, Axis, percent
from whyrec.runs.config import RunConfig
from whyrec.runs.run import HEADLINE, RunSummary, is_measured

# What quality can be drawn against.
COSTS = {"co2": "CO₂", "time": "Time", "energy": "Energy"}
# So far apart, in positions, two lanes' badges can both be read.
_BADGE_WIDTH, _BADGE_HEIGHT = 15, 35


@dataclass(frozen=True)
class Lane:
    """One model in a race: the history of each of its repeats, whole or so far, and those that have ended."""

    model: str
    label: str
    histories: list[pd.DataFrame]
    results: list[RunSummary]

    @property
    def is_baseline(self) -> bool:
        """Whether it learns nothing, and so is drawn as a level line."""
        return bool(self.results) and not self.results[0].trained

    @property
    def state(self) -> str:
        """Its mean test score, or else what it is doing."""
        if not self.results:
            return "training" if self.histories else "to come"
        quality = np.mean([result.quality for result in self.results])
        return "no cases" if np.isnan(quality) else f"{quality:.3f}"

    def name(self, most_ranked: int) -> Markup:
        """Return its label, with a note if it ranks fewer items than the most that any lane does."""
        ranked = self.results[0].config.items_ranked if self.results else most_ranked
        note = fill("<br><small>ranks only {} items</small>", f"{ranked:,}") if ranked < most_ranked else ""
        return fill("<span>{}{}</span>", self.label, note)

    def spent(self, column: str) -> float:
        """Return the mean "seconds" or "kwh" of its ended runs, or else what it has spent so far."""
        ended = [result.cost[column] for result in self.results]
        return pd.Series(ended or [history[column].max() for history in self.histories], dtype=float).mean()


def lanes(
    results: Sequence[RunSummary], pending: Sequence[tuple[RunConfig, Sequence[Event]]] = ()
) -> list[Lane]:
    """Gather ended runs, best first, and then `pending` ones with their events so far, into lanes."""
    found = {}
    for repeats in comparison.group_repeats(results):
        # An edited run has its original's history, which says nothing of the edit.
        histories = [_whole_history(result) for result in repeats.results if not result.config.edits]
        found[repeats.label] = Lane(repeats.first.model, repeats.label, histories, repeats.results)
    for config, events in pending:
        lane = found.setdefault(config.label, Lane(config.model, config.label, [], []))
        lane.histories.extend([history_table(events)] if events else [])
    return list(found.values())


def _whole_history(result: RunSummary) -> pd.DataFrame:
    """Return a run's history, ending at its whole cost."""
    end = pd.DataFrame([{name: result.cost[name] for name in ("seconds", "kwh")}], dtype=float)
    return pd.concat([result.history, end], ignore_index=True)


def race_picture(
    racing: Sequence[Lane], kind: str, grams_per_kwh: float, cost: str = "co2", replay: bool = True
) -> Markup:
    """Draw some lanes of one contest, on a dataset of one `kind`, against one of `COSTS`."""
    (_, metric), ended = HEADLINE[kind], [result for lane in racing for result in lane.results]
    column, price, units = {
        "co2": ("kwh", grams_per_kwh, GRAMS),
        "time": ("seconds", 1.0, SECONDS),
        "energy": ("kwh", 1.0, KWH),
    }[cost]
    spent = [price * lane.spent(column) for lane in racing]
    most = np.nanmax([0, *spent, *(price * one[column].max() for lane in racing for one in lane.histories)])
    size, unit = next((pair for pair in units if most >= 3 * pair[0]), units[-1])
    across = Axis(0, 1.03 * most / size or 1)
    qualities = [value for lane in racing for one in lane.histories for value in one["quality"].dropna()]
    # The axis spans a tenth of the best score or more, so that noise does not look like a lead.
    up = Axis.around([*qualities, 0.9 * max(qualities)] if qualities else [0, 1], 0.1)
    down = Axis(up.stop, up.start)

    paths, badges, points, taken = [], [], [], list[tuple[int, int]]()
    for place, lane in enumerate(racing, 1):
        for repeat, history in enumerate(lane.histories):
            if (curve := history.dropna(subset=[column, "quality"])).empty:
                continue
            x = across.at(price / size * np.r_[curve[column], history[column].max()])
            y = down.at(np.r_[curve["quality"], curve["quality"].iloc[-1]])
            paths += _lane_paths(lane, x, y, any(one.model == lane.model for one in racing[: place - 1]))
            notes = (
                f"{metric} {row.quality:.3f}, after {amount(price * getattr(row, column), units)}"
                for row in curve.itertuples()
            )
            points += [(*at, lane.label, note) for *at, note in zip(x, y, notes)]
            if not repeat:
                badges.append(_moving_badge(lane, place, x, y, taken))

    spending = COSTS[cost] + only_if(cost != "time" and not is_measured(ended), ", estimated")
    title = f"Validation {metric} against {COSTS[cost] if cost == 'co2' else cost}"
    area = fill(
        '<div class="wr-area" data-points="{}">{}{}{}{}</div>',
        plot_area.hover_points(*zip(*points)) if points else "[[],[],[]]",
        plot_area.grid_lines(across, "left"),
        plot_area.grid_lines(down, "top") if qualities else "",
        plot_area.drawing(paths, title),
        join(badges) or fill('<p class="wr-note">{}</p>', _why_no_curve(racing)),
    )
    rows = (
        fill(
            _STANDING,
            across.at(np.nan_to_num(paid) / size),
            _badge(lane, place),
            lane.name(max((result.config.items_ranked for result in ended), default=0)),
            lane.state,
            "" if not lane.histories and not lane.results else amount(paid, units),
        )
        for place, (lane, paid) in enumerate(zip(racing, spent), 1)
    )
    return fill(
        _RACE,
        json.dumps([across.stop / SIDE, unit]),
        plot_area.titled(title, area, f"{spending} ({unit})"),
        metric,
        spending,
        join(rows),
        _REPLAY if replay and badges else "",
        _KEY,
    )


def _why_no_curve(racing: Sequence[Lane]) -> str:
    if not all(lane.results for lane in racing):
        return "A curve starts at a model’s first score."
    return only_if(
        racing, "There is no curve. A final or edited run has none, and this cost may be unmeasured."
    )


def _lane_paths(lane: Lane, x: np.ndarray, y: np.ndarray, is_variant: bool) -> list[Markup]:
    """Draw a curve through all but the last position, and a dotted line on to that, or else a level line.

    A model's later variants have its colour, and a broken line.
    """
    colour = model_colour(lane.model)
    if lane.is_baseline:
        return [plot_area.line([0, SIDE], y[-2:], colour, 1, "6 4")]
    tail = plot_area.line(x[-2:], y[-2:], colour, 2, "1 5")
    marks = [plot_area.dots(x[:-1], y[:-1], colour, 6)] if len(x) < 30 else []
    return [plot_area.line(x[:-1], y[:-1], colour, 2.5, "10 5" if is_variant else "none"), *marks, tail]


def _badge(lane: Lane, place: int) -> Markup:
    """Return the numbered badge that ties a curve to its row of the standings."""
    return fill('<b class="wr-runner" style="--colour:{}">{}</b>', model_colour(lane.model), place)


def _moving_badge(
    lane: Lane, place: int, x: np.ndarray, y: np.ndarray, taken: list[tuple[int, int]]
) -> Markup:
    """Put a lane's badge at the end of its curve, or just before it if another has `taken` that spot."""
    left, top = int(x[-1]), int(y[-1])
    if any(abs(left - one) < _BADGE_WIDTH and abs(top - other) < _BADGE_HEIGHT for one, other in taken):
        left = max(0, left - _BADGE_WIDTH)
    taken.append((left, top))
    course = json.dumps([[*x[x < left].tolist(), left], [*y[x < left].tolist(), top]])
    badge = '<span data-course="{}" style="left:{};top:{}">{}</span>'
    return fill(badge, course, percent(left), percent(top), _badge(lane, place))


_RACE = (
    '<div class="wr-race" data-scale="{}">{}<div class="wr-standings"><table>'
    "<tr><th>Model</th><th>Test {}</th><th>{}</th></tr>{}</table>{}{}</div></div>"
)
_STANDING = '<tr data-finish="{}"><td>{}{}</td><td>{}</td><td>{}</td></tr>'
_REPLAY = Markup(
    '<p class="wr-replay"><button type="button" data-replay>▶ Replay</button><span class="wr-note">'
    "Nothing trains. They ran in turn, and a replay starts them together.</span></p>"
)
_KEY = Markup(
    '<p class="wr-note">A curve is a trial on validation data, and its dotted end is the final fit. '
    "The table scores that fit on other data, so the figures and their order can differ. "
    "A level line is a model that learns nothing.</p>"
)
