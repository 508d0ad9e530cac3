"""`forEach`, which gives a Schedule's slots to the rows of a table, and `batch`."""

from typing import Annotated

from pydantic import Field

from basalt.api.conflicts import Condition, Conflict, has, is_in, is_true
from basalt.api.finders.find import Find

DEFAULT_JOBS = 10
DEFAULT_CALLS = 32

Batch = Annotated[int, Field(ge=1, le=1000, strict=True)]


class ForEach(Find):
    """Launch the action once for each row of a table. Write exactly one of postgres and http. A row has an
    id, and may have a tenant_id, a time_zone, a cron, a since and a payload."""

    id_field: str | None = Field(default=None, min_length=1, max_length=128)
    """Also put the row's id in the payload, under this key."""
    batch: Batch | None = None
    """Put up to this many rows of one tenant in one launch, as the tick's items."""
    parallelism: int | None = Field(default=None, ge=1, le=256, strict=True)
    """The most Jobs or calls under way at once. The defaults are 10 Jobs and 32 calls."""


def batch_conflicts(batch: str, id_field: str, action: str) -> tuple[Conflict, ...]:
    """The arguments are paths. `action` is what the paths of the action's fields begin with."""
    bodiless = is_in(f"{action}http.method", ["GET"]) | is_in(f"{action}http.format", ["raw"])
    return (
        Conflict(
            has(batch) & has(f"{action}jobTemplate"),
            "batch does not go with a jobTemplate, as each item has a Job of its own; remove it",
        ),
        Conflict(
            has(batch) & has(id_field),
            "batch does not go with idField, as the ids are in the tick's items; remove one of them",
        ),
        Conflict(
            has(batch) & bodiless,
            "batch needs the tick in the body, so it does not go with method GET or format raw; remove it",
        ),
    )


def _beside_for_each(condition: Condition, message: str) -> Conflict:
    return Conflict(has("forEach") & condition, message)


SCHEDULE_CONFLICTS = (
    *batch_conflicts("forEach.batch", "forEach.idField", ""),
    Conflict(
        has("forEach.idField") & has("jobTemplate"),
        "idField means nothing for a jobTemplate, which gets the id as BASALT_ITEM_ID; remove it",
    ),
    Conflict(
        has("forEach.parallelism") & has("queue"),
        "parallelism bounds Jobs and calls, and means nothing for a queue; use spread to pace its messages",
    ),
    _beside_for_each(
        has("fromCronJob", "replacesCronJob", "stageAhead"),
        "forEach does not go with fromCronJob, replacesCronJob or stageAhead; remove them",
    ),
    _beside_for_each(
        is_true("queue.awaitResult"), "forEach does not await the results of a queue; remove awaitResult"
    ),
    _beside_for_each(
        ~is_in("concurrencyPolicy", ["Allow"], default="Allow")
        & ~(is_in("concurrencyPolicy", ["Forbid"]) & has("jobTemplate")),
        "with forEach, concurrencyPolicy is Allow, or Forbid with a jobTemplate; write one of those",
    ),
)
