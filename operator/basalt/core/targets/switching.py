"""What happens when an edit points the action elsewhere."""

from basalt.core.runs import obstacles
from basalt.core.slots import timetable
from basalt.core.slots.cursor import Findings
from basalt.core.targets.queue import marked
from basalt.core.turn import Turn


def follow_action(turn: Turn) -> Findings | None:
    """Returns the slots that the last leader may have sent to the old place, if that cannot be asked."""
    ledger, state, destination = turn.ledger, turn.state, turn.plan.target
    if destination is None or destination == ledger.target or state.launching:
        return None
    why, ledger.target = turn.target.leave(turn), destination
    marked.forget_count(turn)
    obstacles.forget_refusals(turn)
    obstacles.retry_at(turn, 0)
    until = min(state.handover.last_launch, turn.now) - turn.definition.offset
    return timetable.unknown_up_to(turn, until, why) if why and state.resuming else None
