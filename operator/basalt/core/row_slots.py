"""Which rows are due when. The rules here see each timing once and keep none, so any number can pass."""

from enum import Enum, auto
from functools import lru_cache

from basalt.api.instant import stamp
from basalt.api.status.rows import Lookup
from basalt.cadence import Cadence
from basalt.cadence.errors import Invalid
from basalt.cadence.rows import RowCadences
from basalt.cadence.slots import HORIZON
from basalt.core.row_requests import CatchingUp, Survey, Timing

LOOK_AHEAD = 30 * 366 * 86400
"""Within 28 years each date falls on each weekday."""


def _is_overtaken(cadences: RowCadences, timing: Timing, slot: int, rule: CatchingUp | None) -> bool:
    if rule is None or cadences.next_after(*timing, slot, rule.by) is None:
        return False
    return rule.keep == 1 or cadences.cadence(*timing).count(slot, rule.by, limit=rule.keep) >= rule.keep


class Timetable:
    """Gathers the instants at which the timings that it is shown are due."""

    def __init__(self, survey: Survey) -> None:
        self._cadences, self._rule = RowCadences(survey.cadence), survey.catching_up
        self._after, self.until, self._most = survey.after, survey.until, survey.most
        self.is_live: dict[int, bool] = {}
        """By instant, whether a row is due at it that has not been overtaken."""
        self.next: int | None = None
        self.own_times = False

    def see(self, timing: Timing, if_due: bool = False) -> str | None:
        """Returns what is wrong with the timing. With `if_due`, only if its time of day comes."""
        self.own_times = self.own_times or any(timing)
        if if_due and not self._cadences.may_be_due(*timing, self._after, self.until):
            return None
        try:
            self._note(timing)
        except Invalid as fault:
            return fault.detail
        return None

    def _note(self, timing: Timing) -> None:
        slot, rule = self._after, self._rule
        oldest_live: int | None = None
        while found := self._cadences.next_after(*timing, slot, self.next or self.until + LOOK_AHEAD):
            if (slot := found) > self.until:
                self.next = slot
                return
            if oldest_live is None:
                late = self._cadences.next_after(*timing, slot, rule.by) is not None
                oldest_live = (
                    self._cadences.cadence(*timing).newest(slot - 1, rule.by, rule.keep)[0] if late else 0
                )
            self.is_live[slot] = self.is_live.get(slot) or slot >= oldest_live
            if len(self.is_live) > self._most:
                self.next = max(self.is_live)
                del self.is_live[self.next]
                self.until = self.next - 1


class Verdict(Enum):
    NOT_DUE = auto()
    DUE = auto()
    OVERTAKEN = auto()


class Choice:
    """Which timings a run takes: those that are due at `slot`, or with None all that have a frequency."""

    def __init__(self, cadence: Cadence, slot: int | None, rule: CatchingUp | None) -> None:
        self.cadences, self.slot, self._rule = RowCadences(cadence), slot, rule
        self.verdict = lru_cache(maxsize=8192)(self._verdict)
        self.previous = lru_cache(maxsize=8192)(self.cadences.last_before)

    def fault(self, zone: str, cron: str) -> str | None:
        try:
            self.cadences.serves(zone, cron)
        except Invalid as fault:
            return fault.detail
        return None

    def _verdict(self, zone: str, cron: str) -> Verdict:
        """A bad timing is never due. The survey reports it."""
        slot = self.slot
        try:
            if slot is None:
                return Verdict.DUE if self.cadences.serves(zone, cron) else Verdict.NOT_DUE
            row = zone, cron, slot - 1, slot
            if not self.cadences.may_be_due(*row) or self.cadences.next_after(*row) is None:
                return Verdict.NOT_DUE
        except Invalid:
            return Verdict.NOT_DUE
        overtaken = _is_overtaken(self.cadences, (zone, cron), slot, self._rule)
        return Verdict.OVERTAKEN if overtaken else Verdict.DUE


def next_for_row(request: str, cadence: Cadence, timing: Timing, since: float | None, now: float) -> Lookup:
    cadences, after = RowCadences(cadence), int(min(max(now, (since or 0) - 0.001), HORIZON))
    try:
        zone, slot = cadences.zone(timing[0]), cadences.next_after(*timing, after, after + LOOK_AHEAD)
    except Invalid as fault:
        return Lookup(request, f"the row is never due, as its {fault.detail}", refused=True)
    message = f"the row is next due at {stamp(slot)}" if slot else "the row has no slot to come"
    return Lookup(request, message, None, zone, timing[1] or None, slot)
