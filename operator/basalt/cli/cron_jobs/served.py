"""The Schedules that already exist, so that `import` neither doubles nor suspends one."""

from dataclasses import dataclass, field

from basalt.cli.cron_jobs.links import cron_job_name
from basalt.cli.manifests.objects import Manifest

LEFT_OUT = (
    "Left out: the CronJob already has a Schedule. Importing it again would suspend that Schedule, "
    "or add a second one."
)
OVERWRITES = "A Schedule of this name exists. Applying the output overwrites it."


@dataclass(slots=True)
class Schedules:
    default_namespace: str
    _names: set[tuple[str, str]] = field(default_factory=set)
    _replaced_under_another_name: set[tuple[str, str]] = field(default_factory=set)
    _kept: set[tuple[str, str]] = field(default_factory=set)

    def add(self, schedule: Manifest) -> None:
        self._names.add(key := schedule.key(self.default_namespace))
        if name := cron_job_name(schedule):
            self._kept.add((key[0], name))
        match schedule.body.get("spec"):
            case {"replacesCronJob": str(name)} if name != key[1]:
                self._replaced_under_another_name.add((key[0], name))

    def keep(self, cron_job: Manifest) -> bool:
        """Whether one of them names this CronJob in `fromCronJob`."""
        return cron_job.key(self.default_namespace) in self._kept

    def note(self, cron_job: Manifest) -> str | None:
        """`LEFT_OUT` or `OVERWRITES`, or None if no Schedule has to do with this CronJob."""
        key, spec = cron_job.key(self.default_namespace), cron_job.body.get("spec")
        if key in self._kept or key in self._replaced_under_another_name:
            return LEFT_OUT
        if key in self._names:
            return LEFT_OUT if isinstance(spec, dict) and spec.get("suspend") is True else OVERWRITES
        return None
