"""Whether an object needs a person, by what has become of its work. None stands for a matter of opinion."""

import math

from basalt.api.instant import instant
from rig.simulation.observed.record import Timeline
from rig.simulation.oracles.facts import remembered

OVERDUE = 15 * 60


def _troubled_from(facts, work):
    """From when a run that has not ended needs a person."""
    limit = facts.spec(work.name).get("warnAfter")
    long = int(limit[:-1]) * 60 if limit else math.inf
    late = facts.deadline(work.name, work.slot) if work.origin == "schedule" else math.inf
    return min(work.began + min(long, OVERDUE if work.conduct.stuck else math.inf), max(late, work.began))


def _is_halted_or_waits_too_long(facts, name, time):
    status = facts.status(name, time)
    waiting = (run for run in status.get("waiting", ()) if "cancelled" not in run)
    slots = (instant(run["scheduledAt"]) for run in waiting if run["trigger"] == "schedule")
    return "selfPaused" in status or any(facts.deadline(name, slot) <= time for slot in slots)


def _is_plain(facts, work):
    return facts.was_seen_to_end(work) and not (facts.may_be_cancelled(work) or work.overrides)


def _judge(facts, name, time):
    if not (life := facts.life(name, time)):
        return False
    if _is_halted_or_waits_too_long(facts, name, time):
        return True
    runs = [each for each in facts.runs(name) if each.uid and life[0] <= each.began <= time]
    ended = [each for each in runs if each.ended <= time]
    going = [each for each in runs if time < max(each.ended, each.gone) and each.means != "message"]
    good = [each for each in ended if each.succeeded and not each.overrides]
    possibly_mended = max((each.slot for each in good), default=0)
    for each in ended:
        if (
            not each.succeeded
            and each.slot > possibly_mended
            and _is_plain(facts, each)
            and max(each.gone, facts.failed_for_good_at(each)) <= time
        ):
            return True
    if any(_troubled_from(facts, each) <= time < each.ended and _is_plain(facts, each) for each in going):
        return True
    sure = [each for each in good if _is_plain(facts, each)]

    def is_mended(slot, at):
        return any(each.slot >= slot and each.ended > at for each in sure)

    items = [each for each in facts.bad_items(name) if each.began <= time]
    doubts = (
        *(not is_mended(each.slot, max(each.ended, each.gone) + 1) for each in items),
        *(
            not is_mended(each.slot, max(each.ended, each.gone))
            for each in ended
            if not each.succeeded and not _is_cancelled(facts, each)
        ),
        *(each.attempt > 1 for each in going),
        *(_troubled_from(facts, each) <= time or each.conduct.stuck or each.conduct.lost for each in going),
        *(
            not is_mended(entry.slot, at)
            for at, entry in facts.told(name)
            if life[0] <= at <= time and entry.outcome not in ("Succeeded", "Cancelled")
        ),
    )
    status = facts.status(name, time)
    is_held_up = status.get("waiting") or facts.ready(name, time).get("status") != "True"
    return None if any(doubts) or is_held_up else False


def _is_cancelled(facts, work):
    return any(
        entry.slot == work.slot and entry.outcome == "Cancelled" and at >= work.began
        for at, entry in facts.told(work.name)
    )


@remembered
def need_of(facts, name):
    runs = facts.runs(name)
    times = [
        *facts.record.objects[name].times,
        *(at for each in runs for at in (each.began, each.ended, each.gone, _troubled_from(facts, each))),
    ]
    need = Timeline()
    for time in sorted({each for each in times if each <= facts.end}):
        need.set(time, _judge(facts, name, time))
    return need
