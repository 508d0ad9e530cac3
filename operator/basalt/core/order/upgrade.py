"""Taking over a follower with no frequency from a release that had no rounds.

Such a release ran it whenever all its upstreams had succeeded anew, and kept `ledger.followed` for that.
"""

from basalt.api.reasons import UPSTREAM_WAITS
from basalt.api.status.run import Run
from basalt.cadence import rounds
from basalt.core.order.memory import Released
from basalt.core.order.record import open_slots
from basalt.core.slots.cursor import Findings, Passed
from basalt.core.turn import Turn, TurnView, View


def first_rounds(view: TurnView) -> Findings:
    """Rounds begin with the latest one that the earlier release saw, or with one that is still going."""
    ledger, cadence, node = view.ledger, view.plan.cadence, view.seen.node
    if ledger.followed is not None and ledger.cadence is None and isinstance(cadence, rounds.Rounds) and node:
        going = (slot for each in node.upstreams if each.status for slot in open_slots(each.status))
        last_seen = rounds.latest(cadence, int(view.state.handover.last_seen)) or 0
        yield Passed(min((last_seen, *going)) - 1)
        yield from (Released(run, None) for run in view.status.waiting if run.reason in UPSTREAM_WAITS)


def finish(turn: Turn) -> None:
    """The upgrade is over after two rounds."""
    ledger, cadence = turn.ledger, turn.plan.cadence
    if ledger.followed is None:
        return
    has_rounds = isinstance(cadence, rounds.Rounds) and turn.seen.node and ledger.cadence and ledger.next
    had = cadence.count(int(ledger.since or 0), int(ledger.through), limit=1) if cadence and has_rounds else 0
    if had > 1 or not turn.plan.follows_only:
        ledger.followed = None


def has_had_its_run(view: View, run: Run) -> bool:
    """A follower that was out of phase ran at the first slot of a round, which must not get a second run."""
    own, node = view.plan.cadence, view.seen.node
    if view.ledger.followed is None or own is None or node is None:
        return False
    needs = {rounds.needed(own, each, int(run.scheduled_at)) for each in node.upstream_cadences or ()}
    status = view.status
    earlier = (each for each in (*status.waiting, *status.active, *status.recent_runs) if each is not run)
    return any(
        each.scheduled_at in needs and each.due_at and each.due_at <= (view.ledger.since or 0)
        for each in earlier
    )
