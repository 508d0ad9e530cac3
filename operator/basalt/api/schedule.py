"""The spec of a Schedule: when, under what policy, and what."""

from basalt.api import when_conflicts
from basalt.api.action import Action, ActionFields
from basalt.api.conflicts import Conflict, exactly_one, has, is_in
from basalt.api.from_cron_job import FromCronJob
from basalt.api.hooks import hooks_of
from basalt.api.http import only_for_hooks
from basalt.api.names import Kind
from basalt.api.parameters import Parameters
from basalt.api.policy import RunPolicy
from basalt.api.when import When

_HOOK_JOBS = [f"{hook}.jobTemplate" for hook in hooks_of(Kind.SCHEDULE)]


class ScheduleSpec(When, RunPolicy, ActionFields):
    """One frequency, one action, and the policy for its runs."""

    from_cron_job: FromCronJob | None = None
    """Take the cadence, the policy and the jobTemplate from a CronJob. A field that is set here wins."""
    on_failure: Action | None = None
    """An action that is told of a failed or missed run, a slot not started after 15 minutes, and a second
    overlap skip in a row. Repeats of one reason give one notice an hour, with a count."""
    on_success: Action | None = None
    """An action for each run that succeeds. With http, it can ping a dead man's switch."""
    parameters: Parameters | None = None
    """Names and their default values, as text. Every tick has them, and a manual run may override them."""

    conflicts = (
        when_conflicts.needs_a_frequency("fromCronJob"),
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
        Conflict(
            has("queue") & ~is_in("concurrencyPolicy", ["Allow"], default="Allow"),
            "concurrencyPolicy must be Allow with a queue, whose workers own concurrency; remove it",
        ),
        Conflict(
            has("queue") & has("timeout"),
            "timeout means nothing for a queue, whose run ends when the broker has the message; remove it",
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
