"""Removing finished Jobs, once nothing depends on them as the record of a slot."""

import math
from collections import Counter

from basalt.api.hooks import Hook
from basalt.api.policy import JobHistory
from basalt.api.reasons import Outcome, Reason
from basalt.core.effects import DeleteJob
from basalt.core.identity import sequence_of
from basalt.core.launch import Origin
from basalt.core.state import open_ids
from basalt.core.turn import Turn, View
from basalt.core.workloads.jobs import Job

_DEFAULT_HISTORY = JobHistory()
MIN_AGE = 61
"""A Job is kept this long, so that a deposed leader's late request for it still finds the name taken."""
ITEMS_AT_ONCE = 16
"""How many of the item Jobs that are next to go are looked at. Each deletion brings another turn."""


def _is_recorded(view: View, job: Job, unfinished: set[str]) -> bool:
    run_id = job.run_id.rpartition("-")[0] if job.origin is Origin.ITEM else job.run_id
    sequence = sequence_of(run_id)
    accepted = job.scheduled_at <= view.state.saved.through if sequence is None else view.is_saved(sequence)
    return accepted and run_id not in unfinished


def prune(turn: Turn) -> None:
    """Apply `jobHistory`, to runs and to hooks apart, and the template's `ttlSecondsAfterFinished`."""
    ended = [job for job in turn.seen.jobs.values() if (job.outcome or job.stopped) and not job.gone]
    if not ended or turn.plan.fault:
        return
    unfinished = {*turn.state.saved.open, *open_ids(turn.definition.owner, turn.status)}
    history, kept = (turn.plan.policy.job_history or _DEFAULT_HISTORY), Counter[tuple[bool, Outcome | None]]()
    for job in sorted(ended, key=lambda job: (job.finished or 0, job.scheduled_at), reverse=True):
        expires = math.inf if job.ttl is None else (job.finished or 0) + job.ttl
        group = (isinstance(job.origin, Hook), job.outcome)
        replaced = job.stopped and job.stopped[0] is Reason.REPLACED and job.outcome is not Outcome.SUCCEEDED
        limit = history.succeeded if job.outcome is Outcome.SUCCEEDED else history.failed
        if replaced or job.outcome is None or kept[group] >= limit:
            expires = 0
        else:
            kept[group] += 1
        _delete_at(turn, job, expires, unfinished)


def prune_items(turn: Turn) -> None:
    """The same for a Reconciler's item Jobs, at a cost that does not grow with their number."""
    items, history = turn.seen.item_jobs, (turn.plan.policy.job_history or _DEFAULT_HISTORY)
    if not items or turn.plan.fault:
        return
    unfinished = {*turn.state.saved.open, *open_ids(turn.definition.owner, turn.status)}
    for outcome, limit in (Outcome.SUCCEEDED, history.succeeded), (Outcome.FAILED, history.failed):
        ended = items.ended[outcome]
        for job in items.first(ended, min(max(len(ended) - limit, 0), ITEMS_AT_ONCE)):
            if not items.is_unreported(job):
                _delete_at(turn, job, 0, unfinished)
    for job in items.first(items.expiring, ITEMS_AT_ONCE):
        if not items.is_unreported(job):
            _delete_at(turn, job, (job.finished or 0) + (job.ttl or 0), unfinished)


def _delete_at(turn: Turn, job: Job, expires: float, unfinished: set[str]) -> None:
    launched = max(job.created, job.scheduled_at + turn.definition.offset if job.staged else 0)
    if _is_recorded(turn, job, unfinished) and not turn.wait_until(max(expires, launched + MIN_AGE)):
        turn.ask(DeleteJob(job.name, job.uid))
