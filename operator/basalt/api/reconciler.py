"""The spec of a Reconciler: when to look, where, and what to do with each stranded item."""

from pydantic import Field

from basalt.api.actions.action import Action
from basalt.api.actions.http import only_for_hooks
from basalt.api.base import PositiveDuration
from basalt.api.conflicts import Conflict, has
from basalt.api.finders.find import Find
from basalt.api.finders.for_each import Batch, batch_conflicts
from basalt.api.hooks import hooks_of
from basalt.api.names import Kind
from basalt.api.notices import NEVER_REACHED, Notices
from basalt.api.policy import JobHistory
from basalt.api.when.fields import When

_HOOK_JOBS = [f"{hook}.jobTemplate" for hook in hooks_of(Kind.RECONCILER)]


class ReconcilerSpec(When):
    """On a cadence, find stranded items and dispatch each again."""

    find: Find
    """Where to look for stranded items."""
    redispatch: Action
    """What to launch for each item. An item that stays stuck is dispatched again by a later run."""
    id_field: str | None = Field(default=None, min_length=1, max_length=128)
    """Also put the item's id in the payload, under this key."""
    batch: Batch | None = None
    """Put up to this many items of one tenant in one launch, as the tick's items."""
    max_per_run: int = Field(default=100, ge=1, le=100_000, strict=True)
    """The most items that one run takes. The next run goes on from there. Default 100."""
    timeout: PositiveDuration | None = None
    """A run is stopped after this long, and the next goes on from there. Default 15m."""
    job_history: JobHistory | None = None
    """How many finished Jobs to keep: by default 3 that succeeded and 1 that failed."""
    on_error: Action | None = None
    """An action that is told of a failing item or a failing find. Repeats of one reason give one notice an
    hour, with a count."""
    on_run: Action | None = None
    """An action that is given the result of every run."""
    notices: Notices | None = None
    """When onError first hears of failures, and the severity, runbook and labels of the notices."""

    conflicts = (
        Conflict(
            has(*(f"{field}.queue.awaitResult" for field in ("redispatch", *hooks_of(Kind.RECONCILER)))),
            "awaitResult means nothing in a Reconciler, whose next run finds what is still stuck; remove it",
        ),
        only_for_hooks("redispatch.http"),
        *batch_conflicts("batch", "idField", "redispatch."),
        NEVER_REACHED,
        Conflict(
            has("jobHistory") & ~has("redispatch.jobTemplate", *_HOOK_JOBS),
            "jobHistory needs a jobTemplate in redispatch or in a hook; remove it",
        ),
        Conflict(
            has("idField") & has("redispatch.jobTemplate"),
            "idField means nothing for a jobTemplate, which gets the id as BASALT_ITEM_ID; remove it",
        ),
    )
