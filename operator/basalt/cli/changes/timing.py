"""What a change does to an object's slots, in words."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import filterfalse, islice

from basalt.api.instant import stamp
from basalt.cadence import Cadence, duration, rounds
from basalt.cadence.rows import RowCadences
from basalt.cadence.sources import Pattern
from basalt.cadence.zones import DAY, era_at, local_time
from basalt.cli.changes.change import Change, Gravity, say
from basalt.cli.changes.fleet import Fleet, Work
from basalt.cli.changes.slots import coming, lacking
from basalt.core.identity import CRON_JOB

NAMED = 3
_COUNTED_DAYS, _COUNTED_SLOTS = 16, 5000
_YEAR = 364 * DAY
"""Whole weeks, so that each weekday counts the same."""
_SHORT_DAY = DAY - 2 * 3600
_NIGHT_ENDS, _NIGHT_BEGINS = 6, 18


@lru_cache(maxsize=16384)
def slot_in_words(slot: int, zone: str, now: int) -> str:
    """The date is always given, as a pull request may be read days later."""
    local, today = local_time(zone, slot), local_time(zone, now)
    days, time = (local.date() - today.date()).days, f"{local:%H:%M:%S}".removesuffix(":00")
    this_night = 0 if today.hour < _NIGHT_ENDS else 1
    if (days == this_night and local.hour < _NIGHT_ENDS) or (days == 0 and local.hour >= _NIGHT_BEGINS):
        return f"tonight's {time} ({local:%a %Y-%m-%d})"
    if days in (0, 1):
        return f"{'tomorrow' if days else 'today'}'s {time} ({local:%a %Y-%m-%d})"
    return f"{time} on {local:%a %Y-%m-%d}"


def _count(cadence: Cadence, first: int, length: int) -> int:
    """Most cadences are one pattern, whose slots need no walk through the year's clock changes."""
    if isinstance(cadence, rounds.Rounds):
        return _count(cadence.pace, first, length)
    match cadence.sources:
        case [Pattern(_, times) as pattern]:
            span = (first + era_at(cadence.zone, first).offset) // DAY, length // DAY
            days = pattern.picked.among(*span) & cadence.closed.open_among(*span)
            return days.bit_count() * times.minutes.bit_count() * times.seconds.bit_count()
    return cadence.count(first - 1, first - 1 + length)


@lru_cache(maxsize=16384)
def _rate(cadence: Cadence, after: int) -> tuple[int, str] | None:
    """How often it runs in the year from its next slot. None if it ends sooner."""
    if (first := cadence.next_after(after)) is None or cadence.end < first + _YEAR:
        return None
    count = _count(cadence, first, _YEAR)
    for unit, length in ("day", DAY), ("week", 7 * DAY):
        mean, sample = count * length / _YEAR, _count(cadence, first, length)
        # A clock change or a holiday may fall in the sample, so a round mean goes before it.
        if abs(mean - sample) <= mean / 20 or (unit == "week" and abs(mean - round(mean)) <= mean / 20):
            return sample if unit == "week" and abs(mean - sample) <= mean / 20 else round(mean), unit
    return (count // 12, "month") if count % 12 == 0 else (count, "year")


def _cadence(cadence: Cadence) -> str:
    return cadence.words if cadence.zone == "UTC" else f"{cadence.words} ({cadence.zone})"


def beginning(work: Work, change: Change, now: int) -> Change:
    """The same sentence, for an object that had no runs, with those that it gets."""
    if (cadence := work.cadence) is None:
        return change
    change = change.then(": {}", _cadence(cadence))
    if work.has_rows:
        change = change.then(", for each row")
    if (rate := _rate(cadence, work.served_after)) and rate[0] > 1 and rate[1] == "day":
        change = change.then(f", {rate[0]:,} a {rate[1]}")
    if first := _first(work):
        return change.then(f", beginning with {slot_in_words(first, cadence.zone, now)}")
    return change if work.has_rows else change.then(", but it has no slot left")


def ending(work: Work, change: Change, now: int, after: int = 0) -> Change:
    """The same sentence, with the slots that the object would have had after that moment."""
    if work.cadence is None or (first := _first(work, after)) is None:
        return change
    later = " and all later slots are" if work.cadence.next_after(first) else " is"
    return change.then(f", so {slot_in_words(first, work.cadence.zone, now)}{later} dropped")


def is_over(work: Work) -> bool:
    return work.cadence is not None and not work.has_rows and _first(work) is None


def _first(work: Work, after: int = 0) -> int | None:
    assert work.cadence
    slots = coming(work.cadence, max(work.served_after, after))
    return next((each for each in slots if each not in work.skipped), None)


def _listed(slots: list[int], verb: str, zone: str, now: int, *, goes_on: bool = False) -> Change:
    first, last = (slot_in_words(slots[index], zone, now) for index in (0, -1))
    if goes_on:
        words = f"{first} is {verb}, and more after it"
    elif len(slots) > NAMED:
        words = f"{len(slots):,} slots are {verb}, from {first} to {last}"
    elif slots[1:]:
        words = f"{', '.join(slot_in_words(slot, zone, now) for slot in slots[:-1])} and {last} are {verb}"
    else:
        words = f"{first} is {verb}"
    return say(Gravity.SLOTS, words)


def _differ_only_in_days(old: Cadence, new: Cadence) -> bool:
    if isinstance(old, rounds.Rounds) and isinstance(new, rounds.Rounds):
        return _differ_only_in_days(old.pace, new.pace) and old.others == new.others
    was, will_be = (each.fields._replace(except_=(), open_days=None, calendar=None) for each in (old, new))
    return was == will_be


def _some(slots: Iterator[int], *, count: bool) -> tuple[list[int], bool]:
    """The first slots, and whether there are more. A new pattern is not worth a `count`."""
    found: list[int] = []
    days = set()
    for slot in slots:
        days.add(slot // DAY)
        if found and (not count or len(days) > _COUNTED_DAYS or len(found) >= _COUNTED_SLOTS):
            return found, True
        found.append(slot)
    return found, False


@lru_cache(maxsize=16384)
def _of_cadences(
    old: Cadence, new: Cadence, after: int, now: int, skipped: tuple[frozenset[int], frozenset[int]]
) -> tuple[Change, ...]:
    count, found, is_lasting = _differ_only_in_days(old, new), [], False
    for one, other, left_out, verb in (old, new, skipped[0], "dropped"), (new, old, skipped[1], "added"):
        slots, goes_on = _some(filterfalse(left_out.__contains__, lacking(one, other, after)), count=count)
        if slots:
            change, is_lasting = _listed(slots, verb, one.zone, now, goes_on=goes_on), is_lasting or goes_on
            found.append(change if old.zone == new.zone else change.then(", by the clock of {}", one.zone))
    if not found:
        return ()
    if _cadence(old) != _cadence(new):
        found.insert(0, say(Gravity.SLOTS, "{} becomes {}", _cadence(old), _cadence(new)))
    if is_lasting and (was := _rate(old, after)) and (will_be := _rate(new, after)) and was != will_be:
        unit = "" if was[1] == will_be[1] else f" a {will_be[1]}"
        found.insert(0, say(Gravity.SLOTS, f"{was[0]:,} a {was[1]} becomes {will_be[0]:,}{unit}"))
    if new.next_after(after) is None and not new.fields.no_frequency:
        found.append(say(Gravity.STOPS, "has no slot left"))
    elif after == now and not count:
        found += _of_the_seam(old, new, now)
    return tuple(found)


def _of_the_seam(old: Cadence, new: Cadence, now: int) -> Iterator[Change]:
    """A moved slot runs twice or not at all, if the change is applied between its two times."""
    usual, first = old.next_after(now), new.next_after(now)
    if usual is None or first is None or (new_gap := (new.next_after(first) or first) - first) < _SHORT_DAY:
        return
    if (old.next_after(usual) or usual) - usual < _SHORT_DAY:
        return
    recent = (slot for days in (1, 8, 32, 367) for slot in old.newest(now - days * DAY, now, 1))
    if (last := next(recent, None)) is None or new.holds(last):
        return
    gap, gaps = first - last, (usual - last, new_gap)
    if not min(gaps) * 0.75 <= gap <= max(gaps) * 1.25:
        length = f"{'only ' if gap < min(gaps) else ''}{_length(gap)}"
        yield say(Gravity.SLOTS, f"the next run comes {length} after the last, not {_length(gaps[0])}")


def _length(seconds: int) -> str:
    return f"{round(seconds / DAY)} days" if seconds > 3 * DAY else duration.written(seconds)


def _of_pauses(old: Work, new: Work, now: int) -> Iterator[Change]:
    is_longer = new.served_after > old.served_after
    cadence = (old if is_longer else new).cadence
    after, until = sorted((old.served_after, new.served_after))
    change = say(Gravity.SLOTS, f"is paused until {stamp(until + 1)}")
    if not is_longer:
        change = say(Gravity.SLOTS, f"is no longer paused until {stamp(until + 1)}")
    if cadence is None or new.has_rows:
        yield change
        return
    skipped = (old if is_longer else new).skipped
    served = (slot for slot in coming(cadence, after) if slot not in skipped)
    if slots := [slot for slot in islice(served, NAMED + 1) if slot <= until]:
        verb = "dropped" if is_longer else "added"
        if len(slots) > NAMED:
            count = cadence.count(after, until) - sum(after < slot <= until for slot in skipped)
            first = slot_in_words(slots[0], cadence.zone, now)
            yield change.then(f", so {count:,} slots are {verb}, beginning with {first}")
        else:
            yield change.then(f", so {_listed(slots, verb, cadence.zone, now).words}")


def _of_skips(old: Work, new: Work, after: int, now: int) -> Iterator[Change]:
    for one, other, verb in (old, new, "skipped"), (new, old, "no longer skipped"):
        cadence = None if one.has_rows else one.cadence
        named = sorted(slot for slot in other.skipped - one.skipped if slot > after)
        if slots := [slot for slot in named if cadence is None or cadence.holds(slot)]:
            yield _listed(slots, verb, one.cadence.zone if one.cadence else "UTC", now)


def _of_rows(old: Cadence, new: Cadence, after: int, now: int) -> Iterator[Change]:
    """A row's own cron is still subject to the Schedule's exclusions, and its own zone to the frequency."""
    ours, theirs = RowCadences(old), RowCadences(new)
    weekly = (f"0 12 * * {day}" for day in range(7) if new.fields.moves or old.fields.moves)
    timings = [*(("", cron) for cron in ("* * * * *", *weekly)), ("America/New_York", "")]
    for zone, cron in timings:
        was, will_be = ours.cadence(zone, cron), theirs.cadence(zone, cron)
        for one, other, verb in (was, will_be, "lose"), (will_be, was, "gain"):
            if slot := next(lacking(one, other, after), None):
                first = slot_in_words(slot, one.zone, now)
                own = "zone" if zone else "cron"
                yield say(Gravity.SLOTS, f"rows with a {own} of their own can {verb} slots, from {first}")
                return


def changes(old: Work, new: Work, now: int) -> Iterator[Change]:
    """For an object that runs on both sides."""
    after = max(old.served_after, new.served_after)
    if old.served_after != new.served_after:
        yield from _of_pauses(old, new, now)
    if old.skipped != new.skipped:
        yield from _of_skips(old, new, after, now)
    if old.cadence and new.cadence and old.cadence is not new.cadence:
        found = _of_cadences(old.cadence, new.cadence, after, now, (old.skipped, new.skipped))
        yield from found
        if not found and old.has_rows and new.has_rows and not (old.upstreams or new.upstreams):
            yield from _of_rows(old.cadence, new.cadence, after, now)
        if not found and new.key.kind != CRON_JOB and (first := _first(new)):
            yield from _of_the_previous_slot(old.cadence.last_before(first), new.cadence.last_before(first))
    if old.offset != new.offset and not is_over(new):
        was = duration.written(old.offset)
        words = f"{duration.written(new.offset)} after each slot" if new.offset else "at its slots"
        yield say(Gravity.SETTING, f"launches {words}" + (f", not {was} after" if old.offset else ""))


def _of_the_previous_slot(old: int | None, new: int | None) -> Iterator[Change]:
    if old != new:
        was, will_be = ("unset" if each is None else stamp(each) for each in (old, new))
        yield say(Gravity.SETTING, f"the next tick's previousScheduledAt becomes {will_be}, not {was}")


def of_rounds(old: Work, new: Work, fleets: tuple[Fleet, Fleet]) -> Iterator[Change]:
    """A follower with a frequency of its own keeps its slots, but may need another run of an upstream."""
    if not (new.upstreams and old.cadence and new.cadence) or isinstance(new.cadence, rounds.Rounds):
        return
    for key in new.upstreams:
        was, will_be = (
            _lead(work, each.work.get(key)) for work, each in zip((old, new), fleets, strict=True)
        )
        if key in old.upstreams and was is not None and will_be is not None and abs(will_be - was) >= DAY / 2:
            words = f"needs the run of {{}} from {_before(will_be)} its slot, not from {_before(was)}"
            yield say(Gravity.SLOTS, words, key.name)


def _before(lead: int) -> str:
    return f"{_length(abs(lead))} {'before' if lead >= 0 else 'after'}"


def _lead(follower: Work, upstream: Work | None) -> int | None:
    """How long before the follower's next slot lies the upstream's slot that it needs."""
    own, theirs = follower.cadence, upstream.cadence if upstream else None
    if own is None or theirs is None or (slot := _first(follower)) is None:
        return None
    partner = rounds.latest(theirs, rounds.needed(own, theirs, slot))
    return None if partner is None else slot - partner
