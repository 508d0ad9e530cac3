"""`NotConsumed`: telling the objects that feed a queue that nobody takes Basalt's messages from it.

`QueueConsumed` is present only once a queue has been found stuck. It keeps a new leader from saying so again.
"""

from dataclasses import dataclass

from basalt.api.instant import stamp
from basalt.api.reasons import Problem, Reason
from basalt.api.status.run import Run
from basalt.core.queue_requests import Consumption, WatchQueue
from basalt.core.runs import lateness
from basalt.core.state import Memory
from basalt.core.status.conditions import if_false, remove_condition, set_condition
from basalt.core.status.readiness import QUEUE_CONSUMED
from basalt.core.turn import Turn


@dataclass(slots=True)
class Watching(Memory):
    request: WatchQueue | None = None


def watch(turn: Turn) -> None:
    """Keep one request standing, from the object's first launch on."""
    memory, status, generation = turn.memory[Watching], turn.status, turn.definition.generation
    standing = memory.request
    if (standing and standing.generation == generation and not turn.stands_by) or not status.counters.started:
        return
    if standing:
        turn.forget(standing)
        memory.request = None
    if (action := turn.plan.action) is None:
        return
    if action.queue and action.queue.marked and not turn.stands_by:
        memory.request = WatchQueue(action.queue, generation, consumed=not if_false(status, QUEUE_CONSUMED))
        turn.ask(memory.request)
    else:
        remove_condition(turn, QUEUE_CONSUMED)


def receive(turn: Turn, request: WatchQueue, answer: Consumption) -> None:
    if request != turn.memory[Watching].request:
        return
    turn.memory[Watching].request = None
    if answer.stuck_since is None:
        set_condition(turn, QUEUE_CONSUMED, True, "Consumed", "")
        return
    problem = Problem(
        Reason.NOT_CONSUMED,
        f"a message has waited in the queue since {stamp(int(answer.stuck_since))}; "
        "its workers are down or behind, or they know the queue by another name",
    )
    set_condition(turn, QUEUE_CONSUMED, False, problem.reason, problem.message)
    # The notice names the object's own latest run, since the oldest message may be another object's.
    latest = next((run for run in (*turn.status.active, *turn.status.recent_runs) if run.started_at), None)
    run = Run(latest.run_id, latest.trigger, latest.scheduled_at) if latest else None
    lateness.report(turn, run or turn.slot_run(turn.ledger.through), problem)
