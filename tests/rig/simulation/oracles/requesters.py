"""Every request is told once, and is put down to the person who made it and to nobody else."""

from basalt.api import names
from basalt.api.instant import instant
from rig.simulation.oracles.facts import PROMPT, clock

UNVERIFIED = " (unverified)"
_LISTS = ("active", "waiting", "recentRuns")


def _word(request):
    """What an Event calls it."""
    if request.key == names.PAUSED:
        return "pause" if request.value else "resume"
    return "run-now" if request.key == names.RUN_CLAIMED else request.key.removeprefix("basalt/")


def _life_of(facts, request):
    """That of its object, which may have been deleted in the same instant."""
    return next(each for each in reversed(facts.lives(request.name)) if each[0] <= request.at)


def _is_plain(facts, request):
    """Whether the operator was there to see it, on an object that it knew."""
    life = _life_of(facts, request)
    is_settled = life[0] < facts.around(request.at)[0] and request.at + PROMPT < min(life[1], facts.end)
    others = (each for each in facts.record.requests if each is not request and each.name == request.name)
    is_alone = not any(abs(each.at - request.at) < PROMPT for each in others)
    is_synced = any(abs(at - request.at) < PROMPT for at in facts.asked(request.name, "sync"))
    return is_settled and is_alone and not is_synced and facts.is_calm(request.at, request.at + PROMPT)


def _changes_nothing(facts, request):
    """A skip stays in force, so to write the same one again is no new request."""
    before = facts.body(request.name, request.at - PROMPT)["metadata"]["annotations"]
    return request.key == names.SKIP and before.get(names.SKIP) == request.value


def _may_be_shown_as(facts, request):
    """Each name and reason."""
    if not request.user:
        return {(None, None)}
    shown = {(request.user + UNVERIFIED * (not facts.world.checks_signatures), request.reason)}
    is_new = facts.around(request.at)[0] <= _life_of(facts, request)[0]
    doubted = {(request.user + UNVERIFIED, request.reason), *[(None, None)] * is_new}
    return shown if facts.is_calm(request.at, request.at + PROMPT) and not is_new else shown | doubted


def _in_words(facts, requests):
    shown = (each for request in requests for each in _may_be_shown_as(facts, request))
    return tuple(f"{user}: {reason}" if user else "an unnamed user" for user, reason in shown)


def _askers(requests, run):
    if run["trigger"] == "backfill":
        ranges = [(each, *each.value.split("/")[:2]) for each in requests if each.key == names.BACKFILL]
        slot = instant(run["scheduledAt"])
        return [each for each, start, end in ranges if instant(start) <= slot <= instant(end)]
    starting = (each for each in requests if each.key in (names.RUN_CLAIMED, names.RETRY, names.RUN_WITH))
    return [each for each in starting if each.value.rpartition("/")[2] == run.get("request")]


def _misnamed_runs(facts, name, requests):
    statuses = (body.get("status", {}) for body in facts.record.objects[name].values if body)
    runs = (run for status in statuses for each in _LISTS for run in status.get(each, ()))
    named = ("runId", "requestedBy", "requestReason", "cancelledBy")
    for run in {tuple(map(run.get, named)): run for run in runs}.values():
        allowed = {each for request in _askers(requests, run) for each in _may_be_shown_as(facts, request)}
        if (run.get("requestedBy"), run.get("requestReason")) not in (allowed or {(None, None)}):
            yield "a run did not name who asked for it", f"{name}, {run['runId']}"
        cancels = _in_words(facts, [each for each in requests if each.key == names.CANCEL])
        if (run.get("reason") == "Cancelled" or "cancelledBy" in run) and not (
            run.get("cancelledBy", "").startswith(cancels)
        ):
            yield "a run did not name who cancelled it", f"{name}, {run['runId']}"


def _has_run_out(facts, request, time):
    until = facts.body(request.name, request.at)["metadata"]["annotations"].get(names.PAUSED_UNTIL)
    return until is not None and instant(until) <= time


def _misnamed_pauses(facts, name, requests):
    """Bare kubectl cannot be seen to pause again what was resumed unseen."""
    pauses = [each for each in requests if each.key == names.PAUSED]
    for request in [each for each in pauses if _is_plain(facts, each)]:
        shown = facts.status(name, request.at + PROMPT).get("pausedBy")
        if shown is None and _has_run_out(facts, request, request.at + PROMPT):
            continue
        if not ((shown or "").startswith(_in_words(facts, [request])) if request.value else shown is None):
            yield "a pause did not name who set it", f"{name} at {clock(request.at)}: {shown}"


def _mistold(facts, name, requests):
    events = [(at, event) for at, about, event in facts.record.events if about == name]
    for at, event in events:
        made = [each for each in requests if each.at <= at and _word(each) == event.request]
        if event.who.name and not any(
            (event.who.name, event.who.reason) in _may_be_shown_as(facts, each) for each in made
        ):
            yield "a request was put down to the wrong person", f"{name} at {clock(at)}"
    backfills = [each for each in requests if each.key == names.BACKFILL]
    # A backfill is told when it begins, which may be after an earlier one has ended.
    for request in [each for each in requests if _is_plain(facts, each) and each not in backfills[1:]]:
        if _changes_nothing(facts, request):
            continue
        told = [
            (event.who.name, event.who.reason)
            for at, event in events
            if event.request == _word(request) and request.at <= at <= request.at + PROMPT
        ]
        again = [event for _, event in events if request.reason and event.who.reason == request.reason]
        if told != [*_may_be_shown_as(facts, request)] or len(again) > 1:
            yield "a request was not told once, with its name", f"{name} at {clock(request.at)}: {told}"


def requests_name_who_made_them(facts):
    for name in facts.cast:
        if requests := [each for each in facts.record.requests if each.name == name]:
            for check in (_misnamed_runs, _misnamed_pauses, _mistold):
                yield from check(facts, name, requests)
