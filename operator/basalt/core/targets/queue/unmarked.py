"""A message to a broker that keeps no record of it."""

import math

from basalt.api.status.run import Run
from basalt.core.launch import Accepted
from basalt.core.runs import lifecycle
from basalt.core.runs.admission import will_start
from basalt.core.runs.obstacles import Obstacles
from basalt.core.runs.target import Prepared, Target
from basalt.core.targets.queue.awaited import delivered
from basalt.core.turn import Turn


class Message(Target):
    leaves_a_trace = False

    def accepted(self, turn: Turn, run: Run, receipt: Accepted) -> None:
        delivered(turn, run, receipt.at)
        if receipt.repeat:
            lifecycle.count_repeat(turn.state)

    def prepare(self, turn: Turn) -> Prepared | None:
        """Hand over the next slot's launch, if the object has nothing else going."""
        plan, slot = turn.plan, turn.ledger.next
        if slot is None or plan.cadence is None or turn.memory[Obstacles].refusals or turn.status.waiting:
            return None
        if turn.status.observed_generation != turn.definition.generation:
            return None  # The verdict on the spec is about to bring another turn.
        if not will_start(run := turn.slot_run(slot), turn):
            return None
        at, following = turn.due(run), plan.cadence.next_after(int(slot))
        until = at + min(
            following - slot if following else math.inf, plan.policy.starting_deadline or math.inf
        )
        return Prepared(run, turn.launch_of(run), at, until, following)
