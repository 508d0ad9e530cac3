"""A slot that was launched is never called missed.

Status is written after a launch, so a crash or a lost reply leaves slots that may have gone out. Jobs are
listed before any such slot is given up. For Redis the slots stay unconfirmed until its mark, which counts
the messages, says how many went out. Anything else cannot be checked, and is `Unknown`.
"""

from basalt.api.reasons import Problem, Reason
from basalt.api.status import Outcome, Run, Trigger
from basalt.core import accounts
from basalt.core.definition import Target
from basalt.core.effects import ReadMark
from basalt.core.launch import Mark
from basalt.core.state import Turn

PATIENCE = 15 * 60
"""How long unconfirmed slots wait for Redis before they are called unknown."""


def doubted_until(turn: Turn) -> float:
    """Slots up to here may have been launched by whoever had the object before."""
    if turn.aims_at(Target.JOB) or turn.aims_at(Target.SWEEP):
        return 0
    # Asking Redis is cheap, so nothing is staked on the other replica's clock.
    handover = turn.state.handover
    return (handover.at if turn.aims_at(Target.REDIS) else handover.last_launch) - turn.definition.offset


def in_doubt(turn: Turn, run: Run) -> bool:
    if turn.aims_at(Target.JOB) or turn.aims_at(Target.SWEEP):
        return False
    scheduled = run.trigger is Trigger.SCHEDULE
    return run.run_id in turn.state.doubtful or (scheduled and run.scheduled_at <= doubted_until(turn))


def call_unknown(turn: Turn, run: Run, why: str) -> None:
    accounts.end(turn, run, Outcome.UNKNOWN, Problem(Reason.REPLY_LOST, f"may have been launched: {why}"))


def give_up(turn: Turn, run: Run, reason: Reason, message: str) -> None:
    """A slot, or the `run.count` slots up to it, will not be launched."""
    problem = Problem(reason, f"{message}; last refusal: {run.message}" if run.message else message)
    if not in_doubt(turn, run):
        accounts.end(turn, run, Outcome.MISSED, problem)
    elif not turn.aims_at(Target.REDIS):
        call_unknown(turn, run, f"no reply was recorded, and {problem.message}")
    else:
        if run in turn.status.waiting:
            turn.status.waiting.remove(run)
        turn.state.doubtful -= {run.run_id}
        earlier = turn.ledger.unconfirmed
        run.count = (run.count or 1) + ((earlier.count or 1) if earlier else 0)
        run.finished_at = earlier.finished_at if earlier else turn.now
        run.reason, run.message = problem.reason, problem.message
        turn.ledger.unconfirmed = run
        turn.touch()


def _standing_for(turn: Turn, slot: float, count: int) -> Run:
    run = turn.slot_run(slot)
    run.count = count if count > 1 else None
    return run


def _most_unaccounted(turn: Turn, mark: Mark, waiting: int, limit: int) -> int:
    """A count that has grown by more than this is another server's, to which a Secret now points."""
    cadence, unconfirmed = turn.plan.cadence, turn.ledger.unconfirmed
    in_doubt = waiting + ((unconfirmed.count or 1) if unconfirmed else 0)
    last = int(turn.status.last_schedule_time or turn.definition.created)
    return max(in_doubt, cadence.count(last, max(mark.position, last)) if cadence else limit)


def absorb(turn: Turn, mark: Mark, at: float) -> None:
    """Square the books with Redis: its mark says how far it has got, and how many messages it has taken."""
    ledger, counters = turn.ledger, turn.status.counters
    covered = [
        r for r in turn.status.waiting if r.trigger is Trigger.SCHEDULE and r.scheduled_at <= mark.position
    ]
    if mark.position > ledger.through:
        # A replica whose clock is ahead has served slots that are yet to be accepted here.
        cadence = turn.plan.cadence
        ahead = cadence.newest(int(ledger.through), mark.position, 1000) if cadence else []
        covered += [turn.slot_run(slot) for slot in ahead]
        ledger.through = mark.position
    surplus = len(covered) if ledger.pushed is None else max(mark.count - ledger.pushed, 0)
    if surplus > len(covered) and not turn.state.edited:
        surplus = min(surplus, _most_unaccounted(turn, mark, len(covered), surplus))
    if covered and covered[-1].scheduled_at == mark.position:
        surplus = max(surplus, 1)  # True even if Redis has lost its count.
    passed_over = max(len(covered) - surplus, 0)
    surplus -= len(covered) - passed_over

    unconfirmed, ledger.unconfirmed = ledger.unconfirmed, None
    if unconfirmed:
        assert unconfirmed.reason is not None
        if (missed := (unconfirmed.count or 1) - surplus) > 0:
            problem = Problem(unconfirmed.reason, unconfirmed.message or "")
            accounts.end(turn, _standing_for(turn, unconfirmed.scheduled_at, missed), Outcome.MISSED, problem)
    elif turn.state.mark_seen:
        counters.missed -= min(surplus, counters.missed)  # A request that was given up has landed after all.
    if surplus:
        slot = min(unconfirmed.scheduled_at, mark.position) if unconfirmed else mark.position
        accounts.deliver(turn, _standing_for(turn, slot, surplus), at)
    for run in covered[:passed_over]:
        accounts.end(
            turn, run, Outcome.MISSED, Problem(Reason.SUPERSEDED, "another replica ran a later slot")
        )
    for run in covered[passed_over:]:
        accounts.deliver(turn, run, at)
    ledger.pushed, turn.state.mark_seen, turn.state.edited = mark.count, True, False


def give_up_on_redis(turn: Turn, why: str) -> None:
    if unconfirmed := turn.ledger.unconfirmed:
        turn.ledger.unconfirmed = None
        call_unknown(turn, _standing_for(turn, unconfirmed.scheduled_at, unconfirmed.count or 1), why)
    turn.ledger.pushed = None


def confirm(turn: Turn) -> None:
    """Ask Redis about unconfirmed slots, unless a launch is about to bring the answer."""
    unconfirmed = turn.ledger.unconfirmed
    if unconfirmed is None:
        return
    if turn.reached(max(unconfirmed.finished_at or 0, turn.state.handover.at) + PATIENCE):
        give_up_on_redis(turn, "Redis could not be asked for 15 minutes")
    elif turn.plan.action and not turn.state.launching and not turn.status.waiting:
        turn.ask(ReadMark(turn.plan.action))
