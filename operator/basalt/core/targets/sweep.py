"""A Reconciler's sweep. It is in status before it begins, so a new leader simply does it again.

A sweep applies its own timeout, so that it can say how far it got.
"""

from dataclasses import replace

from basalt.api.reasons import NEEDS_A_PERSON, Outcome, Problem
from basalt.api.status.run import Run
from basalt.core.effects import Abandon
from basalt.core.identity import digest
from basalt.core.launch import Origin, Sweep, Swept
from basalt.core.runs import lifecycle
from basalt.core.runs.obstacles import recheck_soon, stall
from basalt.core.runs.target import Target
from basalt.core.runs.unlaunched import reply_lost
from basalt.core.targets.job.errands import stuck_item
from basalt.core.turn import Turn, View
from basalt.core.workloads.item_jobs import Busy


def _order(turn: Turn, run: Run) -> Sweep:
    plan, ledger = turn.plan, turn.ledger
    assert plan.find is not None and plan.policy.timeout is not None
    if ledger.finder != (finder := digest(plan.find.model_dump_json(exclude_defaults=True))):
        ledger.finder, ledger.resume = finder, None
    busy = Busy(turn.seen.item_jobs, run.run_id, turn.now)
    launch = replace(turn.launch_of(run), origin=Origin.ITEM, id_field=plan.id_field, timeout=None)
    return Sweep(launch, plan.find, plan.max_per_run, ledger.resume, plan.policy.timeout, busy, plan.batch)


def receive(turn: Turn, sweep: Sweep, swept: Swept) -> None:
    if (run := turn.active_run(sweep.launch.run_id)) is None:
        return
    if swept.result.reason is None and (stuck := stuck_item(turn)):
        swept = replace(swept, result=replace(swept.result, reason=stuck.reason, error=stuck.message))
    lifecycle.set_result(run, swept.result)
    turn.ledger.resume = swept.resume
    if swept.result.reason is None:
        lifecycle.end(turn, run, Outcome.SUCCEEDED)
        recheck_soon(turn)
        return
    problem = Problem(swept.result.reason, swept.result.error or "")
    if problem.reason in NEEDS_A_PERSON:
        stall(turn, problem)
    lifecycle.end(turn, run, Outcome.FAILED, problem, item=swept.item)


class Sweeping(Target):
    records_first = True
    catches_up = False

    def launch(self, turn: Turn, run: Run) -> None:
        lifecycle.number(turn, run)
        lifecycle.start(turn, run, turn.now)
        self.follow(turn, run)

    def follow(self, turn: Turn, run: Run) -> None:
        if run.run_id in turn.state.calls:
            return
        if turn.plan.find is None:
            lifecycle.end(
                turn, run, Outcome.UNKNOWN, reply_lost("its leader went, and the action has changed since")
            )
        elif turn.is_saved(run.sequence):
            lifecycle.attend(turn.state, run)
            turn.effects.append(_order(turn, run))

    def stop(self, turn: Turn, run: Run, problem: Problem) -> None:
        turn.effects.append(Abandon(run.run_id))
        lifecycle.end(turn, run, Outcome.FAILED, problem)

    def maybe_sent_until(self, view: View) -> float:
        return 0

    def may_have_been_sent(self, view: View, run: Run) -> bool:
        return False
