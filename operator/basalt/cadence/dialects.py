"""Valid expressions that look written for another scheduler, which would read them differently."""

import re
from collections.abc import Iterator

from basalt.cadence import cron

_NUMBERED = re.compile(r"(?:^|[,-])[0-9]")


def ambiguities(expression: str) -> Iterator[str]:
    """Each other reading of a valid expression, and how to write it so that it has only one."""
    words = [word for word in expression.lower().split() if "=" not in word]
    if len(words) < 5:
        return
    hour, date, month, weekday = words[-4:]
    has_seconds = len(words) == 6
    # EventBridge and Quartz both require a ? in one of the day fields, which is what gives them away.
    if has_seconds and "?" in (hour, month):
        yield (
            "looks written for AWS EventBridge, whose sixth field is the year. Here six fields start with "
            "seconds; remove the last field, and write weekdays by name"
        )
    elif date == "?" and _NUMBERED.search(weekday) and (has_seconds or re.search("[l#]", weekday)):
        yield (
            "looks written for Quartz, where weekday 1 is Sunday and 6 is Friday. Here 1 is Monday and 6 is "
            "Saturday; subtract 1 if it comes from Quartz, and write * in place of ?"
        )
    if not (cron.is_unrestricted(date) or cron.is_unrestricted(weekday)):
        yield (
            "sets both day fields, so it fires on a day that matches either, where Celery requires both. "
            "For the first Tuesday of a month write tue#1; for either day, write two expressions in crons"
        )
