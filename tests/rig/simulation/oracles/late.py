"""A slot that is not done within `finishWithin` is reported as late, once, and no other slot is."""

from basalt.api.instant import instant
from rig.simulation.oracles.facts import PROMPT, clock
from rig.simulation.oracles.rounds import open_rounds

SHOWN_IN = 8
QUIET_HOUR = 3600
_COME_FIRST = ("Paused", "SelfPaused", "Suspended")


def _slots(facts, name):
    slots = facts.slots(name) if facts.cadence(name) else [each.time for each in open_rounds(facts, name)]
    return [slot for slot in slots if facts.is_owed(name, slot)]


def _is_open(facts, name, slot, time):
    """Status has no outcome for the slot, or for a range of slots that may include it."""
    told = [each for at, each in facts.told(name) if at <= time and each.trigger == "schedule"]
    has_ended = any(each.slot == slot or (each.slot > slot and each.count > 1) for each in told)
    return not has_ended and not any(at <= time for at in facts.asked(name, "cancel") if at > slot)


def _hold_ups(facts, name, slot, time):
    """Words of which a report must have one, by what was really going on."""
    if any(each.began < time - SHOWN_IN and time < each.ended for each in facts.ran(name, slot)):
        return ["has been active"]
    others = [*facts.spec(name).get("after", ()), *facts.groups_of(name, time)]
    own = ["run "] if any(each.began <= time <= each.gone + SHOWN_IN for each in facts.runs(name)) else []
    return [*others, *own, *["try "] * ("retry" in facts.spec(name))]


def _marked(status, *lists):
    return [run for each in lists for run in status.get(each, ()) if "late" in run]


def _is_untold(facts, name, deadline):
    """Repeats wait for the end of the quiet hour. `incidents` judges what a pager shows."""
    by = facts.around(deadline + QUIET_HOUR)[1] + 60
    notices = [each for each in facts.notices(name, "onFailure") if deadline <= each.at <= by]
    is_owed = "queue" in facts.spec(name)["onFailure"] and by < facts.end
    return is_owed and not any(each.tick["failure"]["reason"] == "Late" for each in notices)


def _unreported(facts, name):
    for slot in _slots(facts, name):
        deadline = facts.deadline(name, slot)
        time, where = deadline + SHOWN_IN, f"{name} at {clock(slot)}"
        if time > facts.end or not facts.is_calm(deadline, time) or not _is_open(facts, name, slot, time):
            continue
        late = [instant(run["scheduledAt"]) for run in _marked(facts.status(name, time), "active", "waiting")]
        reason, message = (facts.ready(name, time)[each] for each in ("reason", "message"))
        is_named = any(each in message for each in _hold_ups(facts, name, slot, time))
        if slot not in late or reason not in ("Late", *_COME_FIRST):
            yield "a slot was late, and status did not say so", where
        elif reason == "Late" and slot == min(late) and not is_named:
            yield "a late slot did not say what held it up", f"{where}: {message}"
        if _is_untold(facts, name, deadline):
            yield "a slot was late, and onFailure was not told", where


def _misreported(facts, name):
    since, reports = {}, 0
    for time in facts.record.objects[name].times:
        status = facts.status(name, time)
        for run in _marked(status, "active", "waiting", "recentRuns"):
            since.setdefault((instant(run["scheduledAt"]), run["trigger"]), time)
        counts = (each["count"] for each in status.get("recentProblems", ()) if each["reason"] == "Late")
        reports = max(reports, *counts, 0)
    for (slot, trigger), time in since.items():
        deadline, ends = facts.deadline(name, slot), [e.ended for e in facts.ran(name, slot) if e.succeeded]
        was_done = any(end < deadline - PROMPT and facts.is_calm(end, end) for end in ends)
        if trigger != "schedule" or time < deadline or was_done:
            yield "what was in time was called late", f"{name} at {clock(slot)}"
    if reports > len(since):
        yield "a slot was reported as late twice", name


def late_slots_are_reported(facts):
    for name in facts.scheduled:
        if "finishWithin" in facts.spec(name):
            yield from _unreported(facts, name)
            yield from _misreported(facts, name)
