"""Taking over a follower with no frequency from a release that had no rounds.

Such a release ran it whenever all its upstreams had succeeded anew, and kept `ledger.followed` for that.
"""

from basalt.api.reasons import UPSTREAM_WAITS
from basalt.api.status.run import Run
from basalt.cadence import rounds
from basalt.core.order.record import open_slots
from basalt.core.runs import lifecycle
from basalt.core.slots import cursor
from basalt.core.turn import Turn, View


def begin(turn: Turn) -> None:
    """Rounds begin with the latest one that the earlier release saw, or with one that is still going."""
    ledger, cadence, node = turn.ledger, turn.plan.cadence, turn.seen.node
    if not isinstance(cadence, rounds.Rounds) or node is None:
        ledger.followed = ledger.followed if turn.plan.follows_only else None
    elif ledger.cadence is None:
        going = (slot for each in node.upstreams if each.status for slot in open_slots(each.status))
        last_seen = rounds.latest(cadence, int(turn.state.handover.last_seen)) or 0
        cursor.move_past(turn, min((last_seen, *going)) - 1)
        for run in turn.status.waiting:
            if run.reason in UPSTREAM_WAITS:
                lifecycle.make_due(run, None)
    elif ledger.next and cadence.count(int(ledger.since or 0), int(ledger.through), limit=1) > 1:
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
