"""`status.history`: the last 200 runs as one short text, to which a run is added without decoding it.

The text is `SLOT STEP LENGTH REASONS ENTRIES`, with the newest entry first. SLOT is that entry's slot. STEP
is how far back the next entry's slot lies. REASONS is a list with commas. Each entry has, in base 36:

* a capital letter for its outcome and trigger;
* unless it succeeded, one digit, which is its reason's place in REASONS;
* its duration in seconds, unless that is 0;
* `*` and a count, if it stands for several slots;
* `+` or `-` and a new STEP, if the later entries have another one.

So a punctual run that succeeds takes one to four characters.
"""

import re
import string
from collections.abc import Iterable
from contextlib import suppress
from itertools import product
from typing import NamedTuple

from basalt.api.reasons import Outcome, Reason
from basalt.api.status.run import Run, Trigger
from basalt.api.status.summary import Status

MAX_RUNS = 200
MAX_BYTES = 2048

# Stored texts depend on this order.
_OUTCOMES = ("Succeeded", "Failed", "Skipped", "Missed", "Unknown", "Cancelled")
_TRIGGERS = ("schedule", "manual", "backfill")
_PAIRS = product(map(Outcome, _OUTCOMES), map(Trigger, _TRIGGERS))
_MEANINGS = dict(zip(string.ascii_uppercase, _PAIRS, strict=False))
_LETTERS: dict[tuple[Outcome | None, Trigger], str] = {pair: letter for letter, pair in _MEANINGS.items()}
_DIGITS = string.digits + string.ascii_lowercase
_NO_REASON = _DIGITS[-1]
_NOT_LETTERS = _DIGITS + "*+-"
_ENTRY = re.compile(r"([A-Z])([0-9a-z]*)(?:\*([0-9a-z]+))?([-+][0-9a-z]*)?")
_SUCCESS = re.compile(f"[{string.ascii_uppercase[: len(_TRIGGERS)]}]([0-9a-z]*)")


class Entry(NamedTuple):
    slot: int
    trigger: Trigger
    outcome: Outcome
    reason: Reason | None
    duration: int | None
    """Whole seconds. None for a run that was never launched."""
    count: int  # type: ignore[assignment]  # It hides the tuple's method of that name.


def _number(value: int) -> str:
    """Zero is the empty text."""
    text = ""
    while value > 0:
        value, digit = divmod(value, 36)
        text = _DIGITS[digit] + text
    return text


def _place(reason: Reason | None, reasons: str) -> tuple[str, str]:
    """A reason's digit, and the list with the reason in it."""
    known = reasons.split(",")[: len(_DIGITS) - 1] if reasons else []
    if reason and reason not in known and len(known) < len(_DIGITS) - 1:
        known.append(reason)
    return _DIGITS[known.index(reason)] if reason and reason in known else _NO_REASON, ",".join(known)


def add(history: str, run: Run) -> str:
    """The history with a run that has ended. One that someone has garbled begins afresh."""
    slot = int(run.scheduled_at)
    try:
        last_slot, last_step, last_length, reasons, older = history.split(" ")
        step, earlier_step, length = slot - int(last_slot), int(last_step), int(last_length) + 1
    except ValueError:
        step, earlier_step, length, reasons, older = 0, 0, 1, "", ""
    entry = _LETTERS[run.outcome, run.trigger]
    if run.outcome is not Outcome.SUCCEEDED:
        digit, reasons = _place(run.reason, reasons)
        entry += digit
    if run.started_at and run.finished_at and run.finished_at > run.started_at:
        entry += _number(round(run.finished_at - run.started_at))
    if run.count:
        entry += f"*{_number(run.count)}"
    if step != earlier_step:
        entry += f"{'-' if earlier_step < 0 else '+'}{_number(abs(earlier_step))}"
    if length > MAX_RUNS:
        older, length = older.rstrip(_NOT_LETTERS)[:-1], MAX_RUNS
    while len(text := f"{slot} {step} {length} {reasons} {entry}{older}") > MAX_BYTES:
        if not older:
            return add("", run)
        older, length = older.rstrip(_NOT_LETTERS)[:-1], length - 1
    return text


def encode(runs: Iterable[Run]) -> str:
    """The history of runs that are given oldest first."""
    history = ""
    for run in runs:
        if run.outcome:
            history = add(history, run)
    return history


def decode(history: str) -> list[Entry]:
    """As much as can be read, newest first."""
    found: list[Entry] = []
    with suppress(ValueError, LookupError):
        first_slot, first_step, _, listed, body = history[:MAX_BYTES].split(" ")
        slot, step, reasons = int(first_slot), int(first_step), listed.split(",")
        for letter, digits, count, new_step in _ENTRY.findall(body):
            (outcome, trigger), reason = _MEANINGS[letter], None
            if outcome is not Outcome.SUCCEEDED:
                reason = None if digits[0] == _NO_REASON else Reason(reasons[int(digits[0], 36)])
                digits = digits[1:]
            launched = digits or outcome in (Outcome.SUCCEEDED, Outcome.FAILED)
            duration = int(digits or "0", 36) if launched else None
            found.append(Entry(slot, trigger, outcome, reason, duration, int(count or "1", 36)))
            slot -= step
            if new_step:
                step = int(new_step, 36) if new_step[1:] else 0
    return found


def longest_success(history: str) -> int | None:
    """The longest duration of a run that succeeded. Nothing else is decoded, so it is quick."""
    durations = set(_SUCCESS.findall(history[:MAX_BYTES].rpartition(" ")[2]))
    return max((int(digits or "0", 36) for digits in durations), default=None)


def entries(status: Status) -> list[Entry]:
    """Newest first. A status from release 0.1.0 has only its recent runs."""
    return decode(status.history or encode(reversed(status.recent_runs)))


def to_retry(status: Status, until: float) -> int | None:
    """The latest slot up to then that has not succeeded, is not being run, and was not skipped by hand."""
    runs = entries(status)
    settled = {
        *(run.slot for run in runs if run.outcome is Outcome.SUCCEEDED),
        *(run.slot for run in runs if run.reason is Reason.SKIPPED_ON_REQUEST),
        *(int(run.scheduled_at) for run in (*status.active, *status.waiting)),
    }
    return max({run.slot for run in runs if run.slot <= until} - settled, default=None)
