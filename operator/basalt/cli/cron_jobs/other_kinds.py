"""What `import` says of an object that is no CronJob, but holds one or does a CronJob's work."""

import re
from collections.abc import Iterator

from basalt.cli.manifests.objects import Finding, Manifest

_CRON_JOB_TEXT = re.compile(r"""kind["']?: *["']?CronJob\b""")


def findings(manifest: Manifest) -> Iterator[Finding]:
    kind, spec = str(manifest.body.get("kind")), manifest.body.get("spec")
    has_schedule = isinstance(spec, dict) and bool(spec.keys() & {"schedule", "schedules"})
    if kind.lower() == "cronjob" and "." not in str(manifest.body.get("apiVersion")):
        yield manifest.finding((), "write apiVersion: batch/v1 and kind: CronJob")
    elif "cron" in kind.lower() or has_schedule:
        message = "runs on a schedule, but is not imported, as it is no Kubernetes CronJob"
        yield manifest.finding((), message, warning=True)
    else:
        yield from _inside(manifest, manifest.body, ())


def _inside(manifest: Manifest, value: object, path: tuple[str | int, ...]) -> Iterator[Finding]:
    match value:
        case {"kind": "CronJob", "spec": {"schedule": _}}:
            advice = (
                "render it first: oc process --local -f FILE | basalt import -f -"
                if manifest.body.get("kind") == "Template"
                else "import it from a file of its own, or from the cluster"
            )
            yield manifest.finding(path, f"a CronJob is inside, at {_dotted(path)}; {advice}")
        case dict() | list():
            for key, each in value.items() if isinstance(value, dict) else enumerate(value):
                yield from _inside(manifest, each, (*path, key))
        case str() if "jobTemplate" in value and "schedule" in value and _CRON_JOB_TEXT.search(value):
            message = f"{_dotted(path)} holds the text of a CronJob, which is not imported"
            yield manifest.finding(path, message, warning=True)


def _dotted(path: tuple[str | int, ...]) -> str:
    return ".".join(map(str, path))
