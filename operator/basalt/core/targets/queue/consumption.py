"""`NotConsumed`: telling the objects that feed a queue that nobody takes Basalt's messages from it."""

from basalt.api.instant import stamp
from basalt.api.reasons import Problem, Reason
from basalt.api.status.run import Run
from basalt.core.notices import hooks
from basalt.core.queue_requests import Consumption, WatchQueue
from basalt.core.status.conditions import set_condition
from basalt.core.status.recent_problems import note_problem
from basalt.core.turn import Turn

CONDITION = "QueueConsumed"
"""Present only once a queue has been found stuck. It also keeps a new leader from reporting that again."""


def watch(turn: Turn) -> None:
    """Keep one request standing, from the object's first launch on."""
    state, status, generation = turn.state, turn.status, turn.definition.generation
    standing = state.queue_watch
    if (standing and standing.generation == generation) or not status.counters.started:
        return
    if standing:
        state.asked.pop(standing, None)
        state.queue_watch = None
    if (action := turn.plan.action) is None:
        return
    if action.queue and action.queue.marked:
        stuck = any(each.type == CONDITION and each.status == "False" for each in status.conditions)
        state.queue_watch = WatchQueue(action.queue, generation, consumed=not stuck)
        turn.ask(state.queue_watch)
    else:
        status.conditions = [each for each in status.conditions if each.type != CONDITION]


def receive(turn: Turn, request: WatchQueue, answer: Consumption) -> None:
    if request != turn.state.queue_watch:
        return
    turn.state.queue_watch = None
    if answer.stuck_since is None:
        set_condition(turn, CONDITION, True, "Consumed", "")
        return
    problem = Problem(
        Reason.NOT_CONSUMED,
        f"a message has waited in the queue since {stamp(int(answer.stuck_since))}; "
        "its workers are down or behind, or they know the queue by another name",
    )
    set_condition(turn, CONDITION, False, problem.reason, problem.message)
    # The notice names the object's own latest run, since the oldest message may be another object's.
    latest = next((run for run in (*turn.status.active, *turn.status.recent_runs) if run.started_at), None)
    run = (
        Run(latest.run_id, latest.trigger, latest.scheduled_at)
        if latest
        else turn.slot_run(turn.ledger.through)
    )
    note_problem(turn, problem, run)
    hooks.tell(turn, run, problem)
