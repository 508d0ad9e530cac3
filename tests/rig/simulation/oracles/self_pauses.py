"""A Schedule pauses itself when it should and says so, and only a resume or a successful retry lifts that.

The other oracles take such a pause from status, and judge it as they do any pause.
"""

from basalt.api.instant import instant
from rig.simulation.oracles.facts import PROMPT, clock

TOLD_IN = 30


def _successful_retries(facts, name):
    runs = (each for each in facts.runs(name) if each.succeeded and not each.overrides)
    return [each for each in runs if facts.is_retry(each)]


def _served_a_row(facts, name, slot, possibly):
    rows = (each for work in facts.ran(name, slot) for each in work.rows if each.succeeded)
    return any(possibly or facts.was_seen_to_end(each) for each in rows)


def _failures_in_a_row(facts, name, time, surely):
    """Since the last lifting. Status has the outcomes, which `fates` compares with the work."""
    since = max((end for _, end in facts.self_pauses(name) if end < time), default=0)
    retried, count = {each.slot for each in _successful_retries(facts, name)}, 0
    for at, entry in facts.told(name):
        # What status got together with the lifting may have come before it or after.
        if at > time or at < since or (at == since and surely):
            continue
        is_a_slot = entry.trigger == "schedule"
        if entry.outcome == "Failed" and is_a_slot and not _served_a_row(facts, name, entry.slot, surely):
            count += 1
        elif entry.outcome == "Succeeded" and (is_a_slot or (surely and entry.slot in retried)):
            count = 0
    return count


def _was_on_its_way(facts, work):
    """A round fell due, and was launched, an instant before the operator saw the failure."""
    status = facts.status(work.name, work.began + 1)
    due = next(
        (run.get("dueAt") for run in status.get("active", ()) if run["runId"] == work.tick["runId"]), None
    )
    since = status.get("selfPaused", {}).get("since")
    return due and since and work.began - 0.1 < instant(due) < instant(since)


def _beginnings(facts, name, limit):
    for start, _ in facts.self_pauses(name):
        where = f"{name} at {clock(start)}"
        if not facts.is_calm(start, start + TOLD_IN) or start + TOLD_IN > facts.end:
            continue
        if _failures_in_a_row(facts, name, start, surely=False) < limit:
            yield "it paused itself too soon", where
        notices = [each for each in facts.notices(name, "onFailure") if start <= each.at <= start + TOLD_IN]
        if not any(each.tick["failure"]["reason"] == "SelfPaused" for each in notices):
            yield "it paused itself, and onFailure was not told", where
    for time in facts.instants(PROMPT):
        is_due = all(_failures_in_a_row(facts, name, at, surely=True) >= limit for at in (time - 1, time))
        if is_due and "selfPaused" not in facts.status(name, time):
            yield "it kept failing, and did not pause itself", f"{name} at {clock(time)}"
    slots = (each for each in facts.runs(name) if each.origin == "schedule")
    for at in (each.began for each in slots if not _was_on_its_way(facts, each)):
        if facts.is_calm(at, at) and _failures_in_a_row(facts, name, at, surely=True) >= limit:
            yield "it kept failing, and did not pause itself", f"{name} at {clock(at)}"


def _endings(facts, name):
    retries = _successful_retries(facts, name)
    resumes = facts.asked(name, "lift")
    sure = [e.ended for e in retries if facts.was_seen_to_end(e) and not facts.may_be_cancelled(e)]
    for start, end in facts.self_pauses(name):
        causes = [*resumes, *(each.ended for each in retries)]
        if end < facts.end and not any(facts.around(start)[0] <= at <= end for at in causes):
            yield "its own pause was lifted, with no resume or successful retry", f"{name} at {clock(end)}"
        for at in (*resumes, *sure):
            overwritten = any(0 <= sync - at < PROMPT for sync in facts.asked(name, "sync"))
            if start < at < min(end, facts.end) - PROMPT and facts.is_calm(at, at) and not overwritten:
                yield "a resume or a successful retry left its own pause", f"{name} at {clock(at)}"


def _hidden(facts, name):
    for look in facts.record.looks:
        body = facts.body(name, look.at)
        is_listed = look.exit_code == 1 and f"Halted {name}" in look.text
        if "selfPaused" in body.get("status", {}) and not (body["spec"].get("suspend") or is_listed):
            yield "it had paused itself, and basalt status left it out", f"{name} at {clock(look.at)}"


def self_pauses_follow_their_rules(facts):
    for name in facts.scheduled:
        if limit := facts.spec(name).get("pauseAfterFailures"):
            yield from _beginnings(facts, name, limit)
            yield from _endings(facts, name)
            yield from _hidden(facts, name)
