"""Telling of a run that hangs in a place of a group across namespaces.

Whoever owns such a group cannot give its members a `warnAfter`. So a member that has none gets one, which
follows from how long its runs have taken.
"""

from basalt.api.instant import stamp
from basalt.api.reasons import Outcome, Problem, Reason
from basalt.api.status.run import Run
from basalt.core.runs import lateness
from basalt.core.turn import Turn, View

AT_LEAST = 3600
TIMES_THE_USUAL = 2


def _patience(view: View) -> float:
    successes = (run for run in view.status.recent_runs if run.outcome is Outcome.SUCCEEDED)
    taken = (run.finished_at - run.started_at for run in successes if run.started_at and run.finished_at)
    return max(TIMES_THE_USUAL * max(taken, default=0), AT_LEAST)


def report(turn: Turn) -> None:
    member = turn.seen.member
    if not (member and turn.status.active and member.spans) or turn.plan.policy.warn_after:
        return
    policies = (group.policy for group in member.limits)
    if not (policy := next((each for each in policies if each.spans and each.has_hook), None)):
        return

    def problem(run: Run) -> Problem:
        message = (
            f"run {run.run_id} has held a place in ScheduleGroup {policy.name_in(member.namespace)} "
            f"since {stamp(int(run.started_at or 0))}; set warnAfter if that is usual"
        )
        return Problem(Reason.RUNNING_LONG, message)

    lateness.report_longer_than(turn, _patience(turn), problem)
