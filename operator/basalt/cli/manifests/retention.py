"""Queues that a fast cadence fills for ever, because nothing removes what the workers have finished."""

from basalt.api.actions.queue_options import NO_OPTIONS
from basalt.api.schedule import ScheduleSpec
from basalt.cadence.zones import DAY

FAST = 288
"""Slots in a day. One every five minutes leaves over 100,000 messages in a year."""


def growth(spec: ScheduleSpec, now: int) -> str | None:
    """A warning, if the cadence is fast in the week from its next slot and the queue keeps everything."""
    advice = spec.queue and spec.queue.traits.retention_advice(spec.queue.options or NO_OPTIONS)
    if not advice:
        return None
    if spec.for_each:
        return f"queue: gets a message for each row and slot, and {advice}"
    first = spec.cadence.next_after(now)
    daily = spec.cadence.count(first - 1, first - 1 + 7 * DAY) // 7 if first else 0
    return f"queue: gets {daily:,} messages a day, and {advice}" if daily >= FAST else None
