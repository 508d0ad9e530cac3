"""A message to Redis, whose mark proves the launch.

Status is written after a launch, so a crash or a lost reply leaves slots that may have gone out. They stay
unconfirmed until the mark, which counts the messages, says how many did.

In a fleet each cluster has such a mark. Beside them, Redis keeps which slots any cluster has sent.
"""

import math
from dataclasses import dataclass, replace

from basalt.api.instant import stamp
from basalt.api.policy import CatchUp, ConcurrencyPolicy
from basalt.api.reasons import Outcome, Problem, Reason
from basalt.api.status import history
from basalt.api.status.run import Run, Trigger
from basalt.core.effects import ReadMark, Report
from basalt.core.launch import NO_MARK, Accepted, Mark
from basalt.core.runs import lifecycle
from basalt.core.runs.target import ASK_AGAIN, Prepared
from basalt.core.runs.unlaunched import call_unknown, give_up
from basalt.core.slots import cursor, edits
from basalt.core.slots.edits import Edits
from basalt.core.state import Memory
from basalt.core.targets.queue.awaited import call_lost, delivered
from basalt.core.targets.queue.unmarked import Message
from basalt.core.turn import Turn, View

PATIENCE = 15 * 60
"""How long unconfirmed slots wait for Redis before they are called unknown."""
MAX_RECOVERED = 100
"""How many unrecorded slots a new leader goes on to await."""
_NO_ANSWER = Problem(Reason.BACKEND_UNAVAILABLE, "Redis cannot be asked whether an earlier slot was launched")
_PASSED_OVER = Problem(Reason.SUPERSEDED, "another replica ran a later slot")


@dataclass(slots=True)
class MarkMemory(Memory):
    seen: bool = False
    """Status has been compared with the mark in this term."""
    is_stale: bool = True
    """Redis has not been asked since the handover, or since a reply was lost."""


def forget_count(turn: Turn) -> None:
    turn.ledger.pushed = None


def _messages_gained(view: View, mark: Mark, covered: list[Run]) -> int:
    """How many scheduled messages Redis has taken that status does not know of."""
    ledger, cadence = view.ledger, view.plan.cadence
    gained = len(covered) if ledger.pushed is None else max(mark.count - ledger.pushed, 0)
    if gained > len(covered) and cadence and not view.memory[Edits].unsettled:
        # If the count has grown by more than there were slots, the Secret now points at another server.
        maybe_sent = len(covered) + ((ledger.unconfirmed.count or 1) if ledger.unconfirmed else 0)
        last = int(view.status.last_schedule_time or view.definition.created)
        gained = min(gained, max(maybe_sent, cadence.count(last, max(mark.position, last), limit=gained)))
    if covered and covered[-1].scheduled_at == mark.position:
        return max(gained, 1)  # True even if Redis has lost its count.
    return gained


def _recover(turn: Turn, newest: float, count: int, is_certain: bool, at: float) -> None:
    """That many slots up to `newest` were launched and never recorded. `is_certain` says that it is one."""
    plan, slots = turn.plan, [newest] if is_certain else []
    if not plan.awaits:
        delivered(turn, turn.slot_run(newest, count), at)
        return
    # Which slots they were is a guess, as skipped ones may lie between them. The broker soon shows a wrong
    # guess to be lost, unless it cannot tell a lost message from one that a worker has.
    is_hidden = plan.action and plan.action.queue and plan.action.queue.traits.hides_running_work
    if (
        (plan.policy.concurrency_policy is ConcurrencyPolicy.ALLOW or not is_hidden)
        and plan.cadence
        and not turn.memory[Edits].unsettled
    ):
        recorded = int(turn.status.last_schedule_time or turn.definition.created)
        guessed = plan.cadence.newest(recorded, max(int(newest), recorded), min(count, MAX_RECOVERED))
        slots = [*guessed] or slots
    known = {run.run_id for run in (*turn.status.active, *turn.status.waiting)}
    runs = [run for run in map(turn.slot_run, slots) if run.run_id not in known]
    if unknown := count - len(runs):
        cadence, first = plan.cadence, int(runs[0].scheduled_at) if runs else int(newest) + 1
        before = cadence.newest(min(int(turn.definition.created), first - 1), first - 1, 1) if cadence else []
        lifecycle.start(turn, rest := turn.slot_run(before[0] if before else first - 1, unknown), at)
        call_lost(turn, rest, "the leader that launched it went before status had it")
    for run in runs:
        delivered(turn, run, at)


def _why_passed_over(view: View) -> tuple[Problem, Outcome]:
    """Under `catchUp: All`, overlap is the one thing for which the last leader can have left a slot out."""
    plan = view.plan
    if (
        plan.awaits
        and plan.policy.concurrency_policy is not ConcurrencyPolicy.ALLOW
        and plan.policy.catch_up is CatchUp.ALL
    ):
        return Problem(Reason.OVERLAP, "an earlier run was still active"), Outcome.SKIPPED
    return _PASSED_OVER, Outcome.MISSED


def _reopen(turn: Turn, mark: Mark, count: int, missed: int) -> None:
    """That many slots went out after they were given up. At most `missed` of them were counted as missed."""
    lifecycle.reopen_missed(turn.state, missed := max(min(count, missed), 0))
    skipped = [
        each.slot
        for each in history.entries(turn.status)
        if (each.outcome, each.trigger, each.count) == (Outcome.SKIPPED, Trigger.SCHEDULE, 1)
        and (turn.status.last_schedule_time or 0) < each.slot <= mark.position
    ]
    for slot in skipped[: max(count - missed, 0)]:
        lifecycle.reopen(turn.state, turn.slot_run(slot).run_id, Outcome.SKIPPED)


def _follow_mark(turn: Turn, mark: Mark, at: float) -> None:
    """Give an outcome to every slot up to the mark. The newest are taken to be those that went out."""
    ledger, state, memory = turn.ledger, turn.state, turn.memory[MarkMemory]
    covered = [r for r in turn.status.waiting if r.is_first_of_a_slot and r.scheduled_at <= mark.position]
    if mark.position > ledger.through:
        # A replica whose clock is ahead has served slots that are yet to be accepted here.
        cadence = turn.plan.cadence
        ahead = cadence.newest(int(ledger.through), mark.position, 1000) if cadence else []
        covered += [turn.slot_run(slot) for slot in ahead]
        cursor.move(ledger, mark.position)
    gained = _messages_gained(turn, mark, covered)
    passed_over, older = max(len(covered) - gained, 0), max(gained - len(covered), 0)
    missed_here = turn.status.counters.missed - state.inherited_missed

    if unconfirmed := lifecycle.take_unconfirmed(state):
        if (missed := (unconfirmed.count or 1) - older) > 0:
            problem = Problem(unconfirmed.reason or Reason.SUPERSEDED, unconfirmed.message or "")
            outcome = Outcome.SKIPPED if problem.reason is Reason.OVERLAP else Outcome.MISSED
            rest = replace(
                turn.slot_run(unconfirmed.scheduled_at, missed), cancelled_by=unconfirmed.cancelled_by
            )
            give_up(turn, rest, problem, outcome, final=True)
    elif older and memory.seen:
        _reopen(turn, mark, older, turn.status.counters.missed)  # A request has landed late.
    if not memory.seen and not turn.memory[Edits].unsettled:
        # If the clock has been set back, the last leader launched slots that came after the handover.
        unexplained = older - ((unconfirmed.count or 1) if unconfirmed else 0)
        _reopen(turn, mark, unexplained, missed_here)
    if older:
        slot = min(unconfirmed.scheduled_at, mark.position) if unconfirmed else mark.position
        if covered and turn.plan.awaits and slot <= covered[-1].scheduled_at:
            slot = min(slot, covered[0].scheduled_at - 1)
        _recover(turn, slot, older, slot == mark.position, at)
        if unconfirmed and unconfirmed.cancelled and (found := turn.active_run(unconfirmed.run_id)):
            lifecycle.cancel(found, unconfirmed.cancelled_by)
    for run in covered[:passed_over]:
        give_up(turn, run, *_why_passed_over(turn), final=True)
    for run in covered[passed_over:]:
        delivered(turn, run, at)
    ledger.pushed, memory.seen = mark.count, True
    edits.settle(turn)


def _stop_asking(turn: Turn, why: str) -> None:
    if unconfirmed := lifecycle.take_unconfirmed(turn.state):
        call_unknown(turn, turn.slot_run(unconfirmed.scheduled_at, unconfirmed.count or 1), why)
    turn.ledger.pushed = None


def _cancelled_in_doubt(view: View) -> list[Run]:
    """The numbered runs that wait for the mark to say whether they were cancelled, or given up, in time."""
    waiting = view.status.waiting if view.state.maybe_sent else ()
    stopped = (run for run in waiting if run.sequence and (run.cancelled or run.finished_at))
    return [run for run in stopped if run.run_id in view.state.maybe_sent]


def _how_stopped(run: Run) -> str:
    return "it was cancelled" if run.cancelled else "its tries were over"


def _has_gone_out(run: Run, mark: Mark) -> bool:
    positions = {Trigger.MANUAL: mark.manual, Trigger.BACKFILL: mark.backfill}
    highest = mark.retry if run.attempt else positions.get(run.trigger, 0)
    return run.sequence is not None and run.sequence <= highest


def _settle_cancelled(turn: Turn, mark: Mark) -> None:
    for run in _cancelled_in_doubt(turn):
        lifecycle.set_given_up_at(run, None)
        if mark == NO_MARK:
            call_unknown(turn, run, f"{_how_stopped(run)}, and its broker keeps no record that can be asked")
        elif _has_gone_out(run, mark):
            delivered(turn, run, turn.now)
        else:
            lifecycle.clear_doubt(turn.state, run)


def _would_hide_a_fate(view: View, run: Run) -> bool:
    """The mark keeps only the highest number. So a launch waits until status has the fate of earlier runs."""
    if any(each.trigger is run.trigger for each in _cancelled_in_doubt(view)):
        return True
    return any(
        each.trigger is run.trigger and each.started_at is None and each.run_id in view.state.saved.open
        for each in view.status.recent_runs
    )


def _find_awaited(turn: Turn, mark: Mark) -> None:
    """Make active the waiting runs that turn out to have been launched, before another can overlap them."""
    turn.memory[MarkMemory].is_stale = False
    for run in [run for run in turn.status.waiting if run.run_id in turn.state.maybe_sent]:
        if _has_gone_out(run, mark):
            delivered(turn, run, turn.now)
    if not turn.ledger.unconfirmed and mark.count > (turn.ledger.pushed or 0):
        _follow_mark(turn, mark, turn.now)


def _may_have_run_while_halted(view: View) -> bool:
    """An object that a new leader finds halted may have been resumed for a while that no status recorded.

    One that stands by may have served slots before an `until` in the past was set.
    """
    duty = view.ledger.duty
    if not (view.definition.halted or (view.stands_by and duty and duty.begun)):
        return False
    inherited = (
        view.memory[MarkMemory].is_stale and view.state.saved.through > 0 and view.ledger.pushed is not None
    )
    return inherited and view.now < view.state.handover.at + PATIENCE


def _count_while_halted(turn: Turn, mark: Mark) -> None:
    turn.memory[MarkMemory].is_stale = False
    if not turn.ledger.unconfirmed and mark.count > (turn.ledger.pushed or 0):
        cursor.move(turn.ledger, mark.position)  # The other slots were not due.
        _follow_mark(turn, mark, turn.now)


def receive(turn: Turn, request: ReadMark, mark: Mark) -> float | None:
    if request.action == turn.plan.action and not turn.state.launching:
        _settle_cancelled(turn, mark)
        if _may_have_run_while_halted(turn):
            _count_while_halted(turn, mark)
        if turn.plan.awaits:
            _find_awaited(turn, mark)
    if turn.ledger.unconfirmed and request.action == turn.plan.action:
        # A launch since the question makes the answer stale. With awaitResult, launches wait for it.
        is_newest = turn.plan.awaits or mark.count >= (turn.ledger.pushed or 0)
        current = is_newest and not turn.state.launching
        if mark == NO_MARK:
            _stop_asking(turn, "its broker keeps no record that can be asked")
        elif current or not mark.count:
            _follow_mark(turn, mark, turn.now)
    return ASK_AGAIN if turn.ledger.unconfirmed else None


class MarkedMessage(Message):
    keeps_order = True
    backlog_goes_first = True
    leaves_a_trace = True

    def launch(self, turn: Turn, run: Run) -> None:
        """The run waits while an earlier slot does, and while the mark may yet reveal an active run."""
        if run.is_first_of_a_slot and any(
            each.is_first_of_a_slot and each.scheduled_at < run.scheduled_at for each in turn.status.waiting
        ):
            return  # The mark would move past that slot.
        if run.sequence and _would_hide_a_fate(turn, run):
            return
        if turn.plan.action and self._asks_first(turn, run):
            question = ReadMark(turn.plan.action)
            has_failed = turn.state.asked.get(question, math.inf) < math.inf
            if has_failed and turn.plan.awaits:
                lifecycle.hold_up(turn, run, _NO_ANSWER)
            if turn.plan.awaits or not has_failed:
                turn.ask(question)
                return
        super().launch(turn, run)

    def prepare(self, turn: Turn) -> Prepared | None:
        return None if self._asks_first(turn) else super().prepare(turn)

    def _asks_first(self, view: View, run: Run | None = None) -> bool:
        """A slot's launch moves the mark, whose position tells which unconfirmed slot went out last."""
        if view.plan.awaits:
            return self._may_hide_a_run(view, run)
        unconfirmed = view.ledger.unconfirmed
        return (
            unconfirmed is not None and (unconfirmed.count or 1) > 1 and (not run or run.is_first_of_a_slot)
        )

    def _may_hide_a_run(self, view: View, but: Run | None) -> bool:
        memory, others = view.memory[MarkMemory], (each for each in view.status.waiting if each is not but)
        # The last leader may have acted on an edit, and launched a slot that no status has ever expected.
        unexpected = view.memory[Edits].unsettled and not memory.seen
        return view.ledger.unconfirmed is not None or (
            memory.is_stale and (unexpected or any(self.may_have_been_sent(view, each) for each in others))
        )

    def note_lost_reply(self, turn: Turn, run: Run) -> None:
        super().note_lost_reply(turn, run)
        turn.memory[MarkMemory].is_stale = True

    def accepted(self, turn: Turn, run: Run, receipt: Accepted) -> None:
        if receipt.mark is None and turn.ledger.pushed and run.trigger is Trigger.SCHEDULE:
            turn.ledger.pushed = None  # A Secret now points at a broker that keeps no mark.
        if receipt.mark is None or not run.is_first_of_a_slot:
            super().accepted(turn, run, receipt)
            return
        _follow_mark(turn, receipt.mark, receipt.at)
        if receipt.foreign:
            cursor.Foreign(run).apply(turn)
            message = f"another cluster of the fleet has sent the slot {stamp(run.scheduled_at)}"
            turn.effects.append(Report("SentByAnotherCluster", message, warning=False))
        if receipt.repeat:
            lifecycle.count_repeat(turn.state)

    def maybe_sent_until(self, view: View) -> float:
        """Every slot before the handover. Asking Redis is cheap, and another clock may be wrong."""
        return view.state.handover.at - view.definition.offset

    def give_up_unconfirmed(self, turn: Turn, run: Run, problem: Problem) -> None:
        if run.is_first_of_a_slot:
            lifecycle.set_aside(turn, run, problem)
            return
        # A run that has a number stays waiting until `_settle_cancelled`.
        lifecycle.set_given_up_at(run, since := run.finished_at or turn.now)
        if not turn.wait_until(max(since, turn.state.handover.at) + PATIENCE):
            call_unknown(turn, run, f"{_how_stopped(run)}, and Redis could not be asked for 15 minutes")
        elif turn.plan.action and not turn.state.launching:
            turn.ask(ReadMark(turn.plan.action))

    def leave(self, turn: Turn) -> str:
        """The mark stays behind in the old queue, so what may have gone there is not sent to the new one."""
        why = "the action was pointed elsewhere before the old queue could be asked"
        for run in [run for run in turn.status.waiting if run.run_id in turn.state.maybe_sent]:
            call_unknown(turn, run, why)
        _stop_asking(turn, why)
        return why

    def clean_up(self, turn: Turn) -> None:
        """Ask Redis about unconfirmed slots, unless a launch is about to bring the answer."""
        if (unconfirmed := turn.ledger.unconfirmed) is None:
            if turn.plan.action and _may_have_run_while_halted(turn):
                turn.ask(ReadMark(turn.plan.action))
            return
        if not turn.wait_until(max(unconfirmed.finished_at or 0, turn.state.handover.at) + PATIENCE):
            _stop_asking(turn, "Redis could not be asked for 15 minutes")
            turn.wait_until(turn.now + 0.001)  # A run may have been waiting for the answer.
        elif turn.plan.action and not turn.state.launching:
            turn.ask(ReadMark(turn.plan.action))
