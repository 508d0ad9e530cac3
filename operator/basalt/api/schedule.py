"""The spec of a Schedule: when, under what policy, and what."""

from basalt.api.actions.action import Action, ActionFields
from basalt.api.actions.http import only_for_hooks
from basalt.api.actions.queue import Queue
from basalt.api.conflicts import Conflict, exactly_one, has, is_in, is_longer, is_true
from basalt.api.cron_jobs.from_cron_job import FromCronJob
from basalt.api.drivers import DRIVERS
from basalt.api.drivers.driver import driver_is
from basalt.api.finders.for_each import SCHEDULE_CONFLICTS, ForEach
from basalt.api.hooks import hooks_of
from basalt.api.names import Kind
from basalt.api.notices import NEVER_REACHED, Notices
from basalt.api.parameters import Parameters
from basalt.api.policy import ConcurrencyPolicy, RunPolicy
from basalt.api.when import conflicts as when_conflicts
from basalt.api.when.fields import When

_HOOK_JOBS = [f"{hook}.jobTemplate" for hook in hooks_of(Kind.SCHEDULE)]
_ONE_MESSAGE = has("queue") & ~has("forEach")
_IMPLIES_AWAITING = _ONE_MESSAGE & (has("timeout") | ~is_in("concurrencyPolicy", ["Allow"], default="Allow"))
_AWAITS = is_true("queue.awaitResult") | _IMPLIES_AWAITING
_AWAITING = "awaitResult, timeout and a concurrencyPolicy other than Allow await the worker's result"
_NO_RESULT = [name for name, each in DRIVERS.items() if not each.has_result]
_COULD_AWAIT = _ONE_MESSAGE & ~driver_is(*_NO_RESULT, path="queue.driver")


class ScheduleSpec(When, RunPolicy, ActionFields):
    """One frequency, one action, and the policy for its runs."""

    from_cron_job: FromCronJob | None = None
    """Take the cadence, the policy and the jobTemplate from a CronJob. A field that is set here wins."""
    for_each: ForEach | None = None
    """Launch the action once for each row of a table. A row may have a zone and a cron of its own."""
    on_failure: Action | None = None
    """An action that is told of a failed or missed run, a slot not started after 15 minutes, and a second
    overlap skip in a row. Repeats of one reason give one notice an hour, with a count."""
    on_success: Action | None = None
    """An action for each run that succeeds. With http, it can ping a dead man's switch."""
    notices: Notices | None = None
    """When onFailure first hears of failures, and the severity, runbook and labels of the notices."""
    parameters: Parameters | None = None
    """Names and their default values, as text. Every tick has them, and a manual run may override them.
    A name is a letter and up to 62 more letters, digits, - and _. The values may have 8,192 characters in
    all."""

    conflicts = (
        when_conflicts.needs_a_frequency("fromCronJob", "forEach"),
        when_conflicts.after_stands_alone("fromCronJob"),
        when_conflicts.between_needs_many_slots("forEach"),
        *SCHEDULE_CONFLICTS,
        Conflict(
            has("fromCronJob") & has("jobTemplate", "queue", "http"),
            "fromCronJob runs the CronJob's own template; remove the action",
        ),
        Conflict(
            ~exactly_one("jobTemplate", "queue", "http", "fromCronJob"),
            "write exactly one action: jobTemplate, queue or http",
        ),
        Conflict(
            has("fromCronJob") & has("replacesCronJob"),
            "fromCronJob already takes over from its CronJob; remove replacesCronJob",
        ),
        only_for_hooks("http"),
        NEVER_REACHED,
        Conflict(
            has("queue") & is_in("concurrencyPolicy", ["Replace"]),
            "concurrencyPolicy cannot be Replace with a queue, whose workers cannot be stopped; use Wait",
        ),
        Conflict(
            _IMPLIES_AWAITING & has("queue.awaitResult") & ~is_true("queue.awaitResult"),
            "timeout and a concurrencyPolicy other than Allow await the result; remove awaitResult: false",
        ),
        Conflict(
            _AWAITS & driver_is(*_NO_RESULT, path="queue.driver"),
            f"{_AWAITING}, and drivers {' and '.join(_NO_RESULT)} have none; remove them",
        ),
        *(
            Conflict(_AWAITS & conflict.when, f"{_AWAITING}, {conflict.message}")
            for each in DRIVERS.values()
            for conflict in each.awaiting_conflicts
        ),
        Conflict(
            _ONE_MESSAGE & has("warnAfter") & ~_AWAITS,
            "warnAfter means nothing for a queue whose result is not awaited; set queue.awaitResult",
        ),
        Conflict(
            _ONE_MESSAGE & has("retry") & ~_AWAITS,
            "retry sees no failure of a queue whose result is not awaited; set queue.awaitResult",
        ),
        Conflict(
            has(*(f"{hook}.queue.awaitResult" for hook in hooks_of(Kind.SCHEDULE))),
            "awaitResult means nothing in a hook; remove it",
        ),
        Conflict(
            _COULD_AWAIT & has("finishWithin") & ~_AWAITS & ~has("queue.awaitResult"),
            "finishWithin needs queue.awaitResult: true to wait for the worker, or false not to",
        ),
        Conflict(
            has("finishWithin") & is_longer("spread", "finishWithin"),
            "spread is above finishWithin, so a slot may be late before it is due; lower spread",
        ),
        Conflict(
            _ONE_MESSAGE & has("pauseAfterFailures") & ~_AWAITS,
            "pauseAfterFailures sees no failure of a queue that is not awaited; set queue.awaitResult",
        ),
        Conflict(
            has("once") & has("pauseAfterFailures"),
            "pauseAfterFailures means nothing with once, which has no later slot; remove it",
        ),
        Conflict(
            has("podStartTimeout") & ~has("jobTemplate", "fromCronJob"),
            "podStartTimeout needs a jobTemplate; remove it",
        ),
        Conflict(
            has("stageAhead") & ~has("jobTemplate", "fromCronJob"),
            "stageAhead needs a jobTemplate; remove it",
        ),
        Conflict(
            has("jobHistory") & ~has("jobTemplate", "fromCronJob", *_HOOK_JOBS),
            "jobHistory needs a jobTemplate; remove it",
        ),
    )

    def borrows_its_frequency(self) -> bool:
        return self.from_cron_job is not None

    def leaves_slots_to_rows(self) -> bool:
        return self.for_each is not None

    @property
    def effective_queue(self) -> Queue | None:
        """The queue, with `awaitResult` set where the run policy implies it."""
        implied = self.timeout or self.concurrency_policy is not ConcurrencyPolicy.ALLOW
        if self.queue and implied and not self.for_each:
            return self.queue.model_copy(update={"await_result": True})
        return self.queue
