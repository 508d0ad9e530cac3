"""How a Schedule's Job differs from a CronJob's, for the templates that can tell."""

import re
from collections.abc import Iterator

from basalt.api.names import Kind

FOR_ALL = (
    "For all: a Job's name does not end in the slot's minute, and its owner is no CronJob. A tool that finds "
    f"Jobs by either must use the label {Kind.SCHEDULE.label}, and kube_cronjob_* metrics do not count them."
)

_NAME_PATHS = ("metadata.name", "metadata.labels")
_HOSTNAME = re.compile(r"\$[{(]?HOSTNAME\b|(?:\$\(|`)hostname\b|/etc/hostname")
_OWNER = re.compile(r"ownerReferences|\bkind\W{1,4}CronJob|\b(?:kubectl|oc)\b.{0,200}\b(?:cronjobs?|cj)\b")
_SCRIPTS = ("command", "args", "value")


def job_differences(template: object) -> Iterator[str]:
    texts = list(_texts(template, ""))
    paths = [text for key, text in texts if key == "fieldPath"]
    script = " ".join(text for key, text in texts if key in _SCRIPTS)
    if (
        any(path in _NAME_PATHS or "job-name" in path for path in paths)
        or any(key in ("key", "matchLabels") and text.endswith("job-name") for key, text in texts)
        or "job-name" in script
        or _HOSTNAME.search(script)
    ):
        yield (
            "The template reads the name of its Job or Pod. A CronJob's Job is NAME-MINUTES, the slot in "
            "minutes since 1970; a Schedule's has another suffix, and shortens a long NAME. Code that parses "
            "the name must read BASALT_SCHEDULED_AT and BASALT_SCHEDULE_NAME instead."
        )
    if _OWNER.search(script):
        yield (
            "The template mentions CronJobs or owner references in a command. The Job's owner is not the "
            "CronJob, and changing the CronJob does not change the Schedule."
        )
    if any(key == "name" and text.startswith("BASALT_") for key, text in texts):
        yield "The template sets a BASALT_ variable. Where the tick has one of that name, the tick's wins."
    match template:
        case {"spec": {"ttlSecondsAfterFinished": int()}}:
            yield (
                "ttlSecondsAfterFinished: a new Job does not show the field. Basalt applies it once the "
                "run's outcome is in status."
            )


def _texts(value: object, key: str) -> Iterator[tuple[str, str]]:
    """Each string in a template, with the name of its field. Of a selector, they are its labels' names."""
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, list) or (key == "matchLabels" and isinstance(value, dict)):
        for each in value:
            yield from _texts(each, key)
    elif isinstance(value, dict):
        for name, each in value.items():
            yield from _texts(each, name)
