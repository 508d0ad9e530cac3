"""`notices.afterFailures`: which bad slots are worth a notice.

A problem that has no place in a row of bad slots is always worth one. A run that is overdue or long may never
end, and the Job of an item fails after its run has succeeded, so no count of slots would ever reach them.
"""

from basalt.api.reasons import Outcome
from basalt.api.status.ledger import Ledger
from basalt.api.status.summary import RecentProblem, Status
from basalt.core.definition import Plan


def of(plan: Plan, default: int = 1) -> int:
    return (plan.notices and plan.notices.after_failures) or default


def is_reached(threshold: int, in_a_row: int | None, outcome: Outcome | None, ledger: Ledger | None) -> bool:
    """One overlap skip alone is never worth a notice."""
    if outcome is Outcome.SKIPPED and threshold == 1:
        return ledger is not None and ledger.skips > 1
    return in_a_row is None or in_a_row >= threshold


def holds_back(threshold: int, problem: RecentProblem, status: Status) -> bool:
    """Whether a problem that lasts is still below it, with the bad slots of any kind that came after it."""
    so_far = (status.ledger and status.ledger.bad_slots) or 0
    return problem.in_a_row is not None and max(problem.in_a_row, so_far) < threshold


def with_those_held_back(threshold: int, in_a_row: int | None, count: int) -> int:
    """The first notice also counts the bad slots that led up to it."""
    return in_a_row if in_a_row and 0 < in_a_row - count < threshold else count
