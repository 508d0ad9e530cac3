"""`basalt/cancel`. A run is marked in status, and the mark is acted on until the run has ended."""

from basalt.api.reasons import Outcome, Problem, Reason
from basalt.api.requests import ALL, split
from basalt.api.status.run import Requester, Run, Trigger
from basalt.cadence.errors import quoted
from basalt.core.annotations import Annotation
from basalt.core.runs import lifecycle
from basalt.core.runs.unlaunched import give_up
from basalt.core.turn import Turn, View

CANCELLED = Problem(Reason.CANCELLED, "cancelled on request")


def _due(view: View, run: Run) -> float:
    return run.last_try.started_at if run.last_try else view.due(run)


def mark(turn: Turn, request: Annotation, who: Requester) -> str:
    """Mark the runs that a request names, and say which those were. Raises ValueError if it names none."""
    status, (what, _) = turn.status, split(request.value)
    runs = [run for run in (*status.active, *status.waiting) if what == ALL or run.has_had(what)]
    if what != ALL and not runs:
        raise ValueError(
            f"no active or waiting run has the id {quoted(what)}; write all/<token> for every run"
        )
    # A request that has waited for a leader is not meant for the slots that have come since.
    if what == ALL and request.at and request.at + 1 < turn.state.handover.at:
        runs = [run for run in runs if _due(turn, run) < request.at + 1]
    for run in runs:
        lifecycle.cancel(run, who.in_words if who != Requester() else None)
    done = f"run {runs[0].run_id} is cancelled" if len(runs) == 1 else f"{len(runs)} runs are cancelled"
    if what == ALL and (backfill := status.backfill) and backfill.through is not None:
        accepted = sum(run.trigger is Trigger.BACKFILL for run in (*status.active, *status.waiting))
        backfill.refused = f"it was cancelled with {backfill.total - backfill.finished} slots to go"
        backfill.through, backfill.total = None, backfill.finished + accepted
        return f"{done}, and the backfill has ended"
    return done if runs else "no run was active or waiting"


def carry_out(turn: Turn) -> None:
    """A run whose launch is under way is dealt with once that has been answered."""
    for run in [run for run in turn.status.active if run.cancelled]:
        turn.rules.target_of_run(turn, run).stop(turn, run, CANCELLED)
    for run in [run for run in turn.status.waiting if run.cancelled and run is not turn.state.launching]:
        give_up(turn, run, CANCELLED, Outcome.CANCELLED)
