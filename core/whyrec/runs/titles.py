"""The names that people see for runs: one that says what the run is, unless they have given it another."""

from datetime import date, datetime, timedelta
from typing import Annotated

from whyrec.arguments import Expected, Id, public
from whyrec.data.dataset_info import DatasetInfo
from whyrec.data.dates import day_date
from whyrec.errors import SettingError
from whyrec.runs.config import RunConfig
from whyrec.store.datasets import open_purchases
from whyrec.store.runs import write_title

LONGEST_TITLE = 80


def default_title(config: RunConfig, device: str, created: str) -> str:
    """Name a run by what it is, such as "Card, week of 5 December" or "Tsetlin without rule S3".

    The name depends on this run alone, so it never comes to stand for another.
    """
    parts = [config.edited_model_label, *config.changed_in_words(omit=("final",))]
    if config.seed:
        parts.append(f"seed {config.seed}")
    if device == "cuda":
        parts.append("GPU")
    if config.is_final or config.updated_from:
        last = _last_sale(config.dataset)
        monday = last - timedelta(last.weekday())
        parts.append(f"week of {monday.day} {monday:%B}")
    elif not config.edits:
        made = datetime.fromisoformat(created).astimezone()
        parts.append(f"{'imported' if config.is_imported else 'trained'} {made.day} {made:%B at %H:%M}")
    return ", ".join(parts)


def _last_sale(info: DatasetInfo) -> date:
    """Return the day of a dataset's last sale, without loading it if its import noted that."""
    if info.last_sale:
        return date.fromisoformat(info.last_sale)
    return day_date(open_purchases(info).last_day).date()


@public
def rename_run(run_id: Id, title: Annotated[str, Expected("text", str)]) -> None:
    """Give a run the name that pickers and `list_runs` show. Its id stays as it is.

    Args:
        run_id: A run's `id`, as `list_runs` gives it.
        title: The new name, of at most 80 characters. An empty one brings back whyrec's own.

    Examples:
        >>> run = whyrec.train("shop", "popularity")
        >>> whyrec.rename_run(run.id, "Best sellers")
        >>> run.title
        'Best sellers'
        >>> whyrec.rename_run(run.id, "")
    """
    if len(title := " ".join(title.split())) > LONGEST_TITLE:
        raise SettingError(
            f"A run's name has at most {LONGEST_TITLE} characters, and this one has {len(title)}."
        )
    write_title(str(run_id), title)
