"""Trying a chain by hand: a follower with no frequency runs once every upstream has been run by hand.

`ledger.by_hand` has each upstream's manual run that was the latest at the follower's last round. One that
has mended a slot is used up by that round.
"""

from collections.abc import Sequence

from basalt.core.annotations import MAX_VALUE
from basalt.core.order.following import is_paused
from basalt.core.order.graph import Node
from basalt.core.order.memory import OrderMemory
from basalt.core.order.upstreams import mends_an_open_round
from basalt.core.requests.manual_runs import accept_manual, manual_run
from basalt.core.turn import Turn


def _latest(upstreams: Sequence[Node]) -> dict[str, float]:
    records = ((each.name, each.record) for each in upstreams)
    return {name: record.manual_success or 0 for name, record in records if record}


def follow(turn: Turn) -> None:
    ledger, node, memory = turn.ledger, turn.seen.node, turn.memory[OrderMemory]
    a_round_is_due, memory.released = memory.released, False
    if node is None or not turn.plan.follows_only or is_paused(turn) or ledger.deferring:
        ledger.by_hand = None
        return
    latest, earlier = _latest(node.upstreams), ledger.by_hand or {}
    used = latest | {each.name: earlier[each.name] for each in node.upstreams if each.name in earlier}
    all_ran = all(latest.get(each.name, 0) > used.get(each.name, 0) for each in node.upstreams)
    if a_round_is_due:
        used |= latest
    elif all_ran and not node.fault and not mends_an_open_round(turn):
        request = f"after {', '.join(latest)}"[:MAX_VALUE]
        accept_manual(turn, manual_run(turn, request, max(latest.values())))
        used |= latest
    ledger.by_hand = used
