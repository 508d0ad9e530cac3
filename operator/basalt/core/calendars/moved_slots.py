"""A slot that has run does not run again because an edit of the Calendar moves it to a later day.

`ledger.stood_for` keeps the latest slot, and the last day that it stood for: the end of its month for a
business day, or the last of the closed days from which it was moved back. If the Calendar stops holding that
slot, those days get no other.
"""

import re

from basalt.api.status.ledger import Ledger
from basalt.cadence import Cadence, with_calendar
from basalt.cadence.versions import last_day_behind, without_repeats_of
from basalt.core.turn import Turn

_RECORD = re.compile(r"([0-9a-f]+):([0-9]{1,10}):([0-9]{1,5})")


def _own_key(cadence: Cadence) -> str:
    """An edit of the object's own fields changes this, and makes the record void."""
    return with_calendar(cadence, None).key


def without_repeats(cadence: Cadence, ledger: Ledger) -> Cadence:
    record = _RECORD.fullmatch(ledger.stood_for or "")
    if record is None or cadence.holds(int(record[2])) or record[1] != _own_key(cadence):
        return cadence
    return without_repeats_of(cadence, int(record[2]), int(record[3]))


def remember(turn: Turn, cadence: Cadence) -> None:
    slot = int(turn.status.last_schedule_time or 0)
    if cadence.fields.once or not cadence.fields.follows_open_days:
        turn.ledger.stood_for = None
    elif slot and cadence.holds(slot):
        turn.ledger.stood_for = f"{_own_key(cadence)}:{slot}:{last_day_behind(cadence, slot)}"
