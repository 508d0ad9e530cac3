"""The Schedules that already exist, so that `import` neither doubles nor suspends one."""

from dataclasses import dataclass, field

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

    def add(self, schedule: Manifest) -> None:
        self._names.add(key := self._key(schedule))
        match schedule.body.get("spec"):
            case {"replacesCronJob": str(name)} if name != key[1]:
                self._replaced_under_another_name.add((key[0], name))

    def note(self, cron_job: Manifest) -> str | None:
        """`LEFT_OUT` or `OVERWRITES`, or None if no Schedule has to do with this CronJob."""
        key, spec = self._key(cron_job), cron_job.body.get("spec")
        if key in self._replaced_under_another_name:
            return LEFT_OUT
        if key in self._names:
            return LEFT_OUT if isinstance(spec, dict) and spec.get("suspend") is True else OVERWRITES
        return None

    def _key(self, manifest: Manifest) -> tuple[str, str]:
        metadata = manifest.metadata
        return str(metadata.get("namespace") or self.default_namespace), str(metadata.get("name"))
