"""A cron expression as a person would write it, with `every` and `at`."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from basalt.api.when.fields import When
from basalt.cadence import bits, cron, days, plain
from basalt.cadence.errors import Invalid
from basalt.cadence.sources import Pattern


def _candidates(pattern: Pattern) -> Iterator[dict[str, Any]]:
    weekdays = [
        name for n, name in enumerate(days.SHORT_WEEKDAYS) if pattern.days.weekdays & days.weekly([n])
    ]
    on = {"daysOfWeek": weekdays} if 0 < len(weekdays) < 7 else {}
    first, *later = bits.unpack(pattern.times.minutes)
    if later:
        step = later[0] - first
        every = {1: "minute", 60: "hour"}.get(step, f"{step}m" if step % 60 else f"{step // 60}h")
        try:
            plain.every(every)
        except Invalid:
            return
        yield {"every": every, **on}
        return
    at = f"{first // 60:02}:{first % 60:02}"
    yield {"every": "week" if on else "day", **on, "at": at}
    for date in list(bits.unpack(pattern.days.dates))[:1]:
        if 1 <= date <= 28:
            yield {"every": "month", "dayOfMonth": date, "at": at}


@lru_cache(maxsize=4096)
def readable(expression: str) -> dict[str, Any]:
    """The When fields for an expression without a zone prefix. Raises `Invalid`.

    A candidate is taken only if its cadence has the same key, which proves that it has the same slots.
    """
    source = cron.parse(expression, "schedule").source
    written = {"cron": expression}
    key = When.model_validate(written).cadence.key
    candidates = _candidates(source) if isinstance(source, Pattern) else ()
    return next((each for each in candidates if When.model_validate(each).cadence.key == key), written)
