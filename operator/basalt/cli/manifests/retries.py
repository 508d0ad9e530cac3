"""What a Schedule's `retry` comes to, where its author may not expect that."""

from collections.abc import Iterator
from itertools import accumulate

import orjson

from basalt.api.actions.http import DEFAULT_ATTEMPTS
from basalt.api.retry import Retry
from basalt.api.schedule import ScheduleSpec
from basalt.cadence import duration

DEFAULT_BACKOFF_LIMIT = 6
SLOTS_LOOKED_AT = 100


def _inner_layer(spec: ScheduleSpec) -> tuple[int, str]:
    """How many times one try can do the work, and why. A Celery task's own retries are in its code."""
    if spec.http:
        count = spec.http.attempts or DEFAULT_ATTEMPTS
        return count, f"{count} calls (http.attempts{'' if spec.http.attempts else ', by default'})"
    if spec.queue:
        count = getattr(spec.queue.options, "attempts", None) or 1
        return count, f"{count:,} attempts by workers (queue.options.attempts)"
    match orjson.loads(spec.job_template or b"{}"):
        case {"spec": {"backoffLimitPerIndex": int(limit)}}:
            return limit + 1, f"{limit + 1:,} Pods for each index (backoffLimitPerIndex: {limit})"
        case {"spec": {"backoffLimit": int(limit)}}:
            return limit + 1, f"{limit + 1:,} Pods (backoffLimit: {limit})"
    count = DEFAULT_BACKOFF_LIMIT + 1
    return count, f"{count} Pods (backoffLimit is {DEFAULT_BACKOFF_LIMIT} by default)"


def _longest_gap(spec: ScheduleSpec, now: int) -> int | None:
    """The most time between two of the coming slots. None if one of them is the last."""
    slot, longest = spec.cadence.next_after(now), 0
    for _ in range(SLOTS_LOOKED_AT):
        if slot is None or (following := spec.cadence.next_after(slot)) is None:
            return None
        slot, longest = following, max(longest, following - slot)
    return longest


def _tries_within(retry: Retry, seconds: int) -> int:
    starts = accumulate(map(retry.pause_after, range(1, retry.attempts)), initial=0.0)
    return sum(start < seconds for start in starts)


def warnings(spec: ScheduleSpec, now: int) -> Iterator[str]:
    if (retry := spec.retry) is None:
        return
    tries = retry.attempts
    if (
        not spec.slots_queue
        and (gap := _longest_gap(spec, now))
        and (fit := _tries_within(retry, gap)) < tries
    ):
        yield (
            f"retry: a slot gets at most {fit} of its {tries} tries, as they end when the next slot comes, "
            f"after {duration.written(gap)}; lower delay or attempts"
        )
        tries = fit
    count, layer = _inner_layer(spec)
    if tries > 1 and count > 1:
        yield f"retry: {tries} tries of up to {layer} make up to {tries * count:,} executions for one slot"
