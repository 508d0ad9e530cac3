"""Every launch is followed, and no notice is dropped while its receiver is taking them."""

from collections import Counter
from itertools import product

from basalt.api.instant import instant
from rig.simulation.observed.world import role_of
from rig.simulation.oracles.facts import PROMPT, clock
from rig.simulation.oracles.notices import has_failed_enough

START_DEADLINE = 15 * 60
QUIET_HOUR = 3600
_KEPT_JOBS = 3 + 1


def _problems(facts, name, start, end):
    bodies = filter(None, facts.record.objects[name].during(start, end))
    problems = (each for body in bodies for each in body.get("status", {}).get("recentProblems", ()))
    return [each for each in problems if instant(each["lastTime"]) >= start - 1]


def _unfollowed(facts, work):
    name, conduct = work.name, work.conduct
    job = "an item's Job" if work.origin == "item" else "a hook's Job"
    later = next((slot for slot in facts.cadence(name) if slot > work.began), 0)
    deadline = max(work.began + START_DEADLINE, later) if conduct.stuck else work.ended
    by, where = facts.around(deadline + 120)[1] + 60, f"{name}, {work.origin} of {clock(work.began)}"
    if by > facts.end or not facts.life(name, by) or not facts.is_calm(work.began, work.began + 1):
        return
    problems = _problems(facts, name, work.began, by)
    if conduct.stuck and work.stopped > by:
        yield f"{job} could not start, and was left", where
    if conduct.stuck and not any("ImagePullBackOff" in each["message"] for each in problems):
        yield f"{job} could not start, and status gave no cause", where
    if (
        conduct.fails
        and not conduct.stuck
        and not any(each["reason"] in ("HookFailed", "JobFailed") for each in problems)
    ):
        yield f"{job} failed in silence", where


def _left_behind(facts):
    ended = Counter(
        (each.work.name, each.work.origin)
        for job in facts.world.stores["jobs"].values()
        if (each := facts.world.jobs.get(job["metadata"]["uid"]))
        and each.work.uid
        and each.work.ended < facts.end - 300
    )
    for (name, origin), count in ended.items():
        if count > _KEPT_JOBS:
            yield "finished Jobs were not cleaned up", f"{count} of {name}, {origin}"


def _is_taking(facts, name, hook):
    """Whether the hook's receiver took whatever it was sent."""
    is_stuck = any(
        each.conduct.stuck for each in facts.record.work if (each.name, each.origin) == (name, hook)
    )
    return (
        hook in facts.spec(name)
        and not is_stuck
        and len(facts.lives(name)) == 1
        and facts.life(name, facts.end)
    )


def _successes_untold(facts, name, hook):
    slots = {each.tick["runId"]: instant(each.tick["scheduledAt"]) for each in facts.notices(name, hook)}
    told = Counter(slots.values())
    runs = [each for each in facts.runs(name) if hook == "onRun" or (each.succeeded and not each.overrides)]
    owed = Counter(
        each.slot
        for each in runs
        if each.ended < facts.end - 600 and facts.was_seen_to_end(each) and not facts.may_be_cancelled(each)
    )
    for slot in owed - told:
        yield "a notice was dropped", f"{hook} of {name} for {clock(slot)}"
    for slot in told - Counter(each.slot for each in runs) if hook == "onSuccess" else ():
        yield "onSuccess was told of what was no success", f"{name} for {clock(slot)}"


def _failures_untold(facts, name, hook, member):
    notices = [each for each in facts.notices(name, hook) if "failure" in each.tick]
    failed = [
        # A call whose reply went with its leader is told as Unknown, which may be before it fails.
        (facts.failed_for_good_at(each), None if facts.was_seen_to_end(each) else each.began)
        for each in facts.runs(member)
        if each.uid and each.ended < facts.end and not each.succeeded and not facts.may_be_cancelled(each)
    ]
    missed = [
        (at, None) for at, entry in facts.told(member) if entry.outcome == "Missed" and hook == "onFailure"
    ]
    for at, since in (*failed, *missed):
        by = facts.around(at + QUIET_HOUR)[1] + 600
        is_heard = member == name or name in facts.groups_of(member, at)
        is_owed = is_heard and by < facts.end and facts.life(member, by) and facts.is_calm(at, at)
        is_owed = is_owed and has_failed_enough(facts, name, member, at + PROMPT)
        if is_owed and not any((since or at - 5) <= each.at <= by for each in notices):
            yield "a failure was never told", f"{hook} of {name}, for {member} at {clock(at)}"


def every_launch_is_followed(facts):
    for work in facts.record.work:
        if work.means == "job" and role_of(work.origin) != "run":
            yield from _unfollowed(facts, work)
    yield from _left_behind(facts)
    for name in facts.cast:
        for hook in ("onSuccess", "onRun"):
            if _is_taking(facts, name, hook):
                yield from _successes_untold(facts, name, hook)
        for hook, member in product(("onFailure", "onError"), facts.scheduled):
            if _is_taking(facts, name, hook) and name in (member, *facts.groups):
                yield from _failures_untold(facts, name, hook, member)
