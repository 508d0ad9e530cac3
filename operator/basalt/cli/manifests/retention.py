"""Queues that a fast cadence fills for ever, because nothing removes what the workers have finished."""

from basalt.api.queue_drivers import NO_OPTIONS
from basalt.api.schedule import ScheduleSpec
from basalt.cadence.zones import DAY

FAST = 288
"""Slots in a day. One every five minutes leaves over 100,000 messages in a year."""


def growth(spec: ScheduleSpec, now: int) -> str | None:
    """A warning, if the cadence is fast in the week from its next slot and the queue keeps everything."""
    if spec.queue is None:
        return None
    options = spec.queue.options or NO_OPTIONS
    if spec.queue.driver == "stream" and options.max_length is None:
        advice = "the stream keeps them all; set options.maxLength, unless a consumer trims it"
    elif spec.queue.driver == "bullmq" and options.remove_on_complete is None:
        advice = (
            "BullMQ keeps them all, as defaultJobOptions do not reach Basalt's jobs; "
            "set options.removeOnComplete, unless the Worker has it"
        )
    else:
        return None
    first = spec.cadence.next_after(now)
    daily = spec.cadence.count(first - 1, first - 1 + 7 * DAY) // 7 if first else 0
    return f"queue: gets {daily:,} messages a day, and {advice}" if daily >= FAST else None
