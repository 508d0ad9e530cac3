"""A fixed period as When fields. They are in UTC, where no clock change stretches a period."""

from collections import defaultdict
from datetime import UTC, datetime

from basalt.api.when.fields import MAX_CRONS
from basalt.cadence import cron, duration, plain
from basalt.cadence.zones import DAY
from basalt.cli.importers.cron_fields import written
from basalt.cli.importers.entries import Unmatched
from basalt.cli.importers.readable import readable
from basalt.cli.importers.report import Json


def whole_seconds(period: float) -> int:
    if period < 1 or period != int(period):
        raise Unmatched(f"its interval is {period:g} s, and slots are whole seconds apart")
    return int(period)


def from_epoch(period: int) -> Json:
    """Slots at the multiples of `period`."""
    if period in plain.SUB_DAILY or period == DAY:
        return {"every": {60: "minute", 3600: "hour", DAY: "day"}.get(period) or duration.written(period)}
    return {"cron": f"@every {duration.written(period)}"}


def through(slot: int, period: int) -> Json | None:
    """Slots `period` apart of which `slot` is one, or None if no cadence has them."""
    if slot % period == 0:
        return from_epoch(period)
    if period == 7 * DAY:
        at = datetime.fromtimestamp(slot, UTC)
        return readable(f"{at.second} {at.minute} {at.hour} * * {at:%w}")
    if period % DAY == 0 and period > DAY and slot % 60 == 0:
        at = datetime.fromtimestamp(slot, UTC)
        return {"every": f"{period // DAY}d", "startingOn": f"{at:%Y-%m-%d}", "at": f"{at:%H:%M}"}
    if DAY % period:
        return None
    expressions = _daily(range(slot % period, DAY, period))
    if len(expressions) > MAX_CRONS or any(len(each) > cron.MAX_LENGTH for each in expressions):
        return None
    return readable(expressions[0]) if len(expressions) == 1 else {"crons": expressions}


def _daily(times: range) -> list[str]:
    """Expressions for these seconds of the day. Each pass merges the rows that differ in only one field."""
    rows: list[tuple[object, ...]] = [(time % 60, time // 60 % 60, time // 3600) for time in times]
    for high in (59, 59, 23):
        merged = defaultdict(list)
        for value, *others in rows:
            assert isinstance(value, int)
            merged[tuple(others)].append(value)
        rows = [(*others, written(values, 0, high)) for others, values in merged.items()]
    return [f"{second} {minute} {hour} * * *".removeprefix("0 ") for second, minute, hour in rows]
