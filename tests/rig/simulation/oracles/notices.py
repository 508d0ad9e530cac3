"""A notice comes no sooner than `afterFailures` says, and an incident is routed as its object now says."""

from basalt.api.instant import instant
from rig.simulation.oracles.facts import clock, remembered

_BAD = ("Failed", "Missed", "Unknown", "Skipped")
_IDENTITY = ("alertname", "kind", "namespace", "name", "incident")


def threshold_of(facts, name, member):
    """No history edits it."""
    written = (facts.spec(each).get("notices", {}).get("afterFailures") for each in (name, member))
    return next(filter(None, written), 1)


@remembered
def _rows(facts, name):
    """For each outcome: when, its slot, and at least and at most how many bad slots there were in a row."""
    rows, least, most, newest_bad, life = [], 0, 0, 0, None
    for at, entry in facts.told(name):
        if life != (life := facts.life(name, at)):
            least = most = 0
        if entry.outcome in _BAD:
            least, most, newest_bad = least + entry.count, most + entry.count, max(newest_bad, entry.slot)
        elif entry.outcome == "Succeeded":
            least, most = 0, 0 if entry.trigger == "schedule" and entry.slot > newest_bad else most
        rows.append((at, entry.slot, least, most))
    return rows


def has_failed_enough(facts, name, member, time):
    """Whether the member's bad slots are beyond doubt enough for a notice to that object's hook."""
    threshold = threshold_of(facts, name, member)
    in_a_row = next((least for at, _, least, _ in reversed(_rows(facts, member)) if at <= time), 0)
    return threshold == 1 or in_a_row >= threshold


def _may_be_told(facts, name, member, slot, time):
    rows = [row for row in _rows(facts, member) if row[0] <= time]
    first = next((index for index, row in enumerate(rows) if row[1] == slot), len(rows))
    return any(most >= threshold_of(facts, name, member) for *_, most in rows[first:])


def no_notice_comes_early(facts):
    for name in facts.cast:
        members = facts.scheduled if name in facts.groups else [name]
        if all(threshold_of(facts, name, each) == 1 for each in members):
            continue
        if any(facts.bad_items(each) for each in members):
            continue
        for notice in facts.notices(name, "onFailure", "onError"):
            # An incident that is open takes the words of any failure, and is sent again with them as a
            # reminder or under new labels.
            receiver = facts.world.receivers.get(notice.receiver)
            is_news = receiver is None or (name, notice.at) in receiver.announcements
            if is_news and notice.tick.get("failure", {}).get("outcome"):
                slot, by = instant(notice.tick["scheduledAt"]), facts.around(notice.at)[1]
                if not any(_may_be_told(facts, name, each, slot, by) for each in members):
                    yield "a notice came before afterFailures", f"{name} at {clock(notice.at)}"


def _route_at(facts, name, kind, time):
    notices = (facts.body(name, time) or {}).get("spec", {}).get("notices", {})
    severity = notices.get("severity", "critical" if kind == "alertmanager" else "error")
    cluster = facts.record.cluster_names.at(time)
    return notices.get("labels", {}) | {"severity": severity} | ({"cluster": cluster} if cluster else {})


def misrouted(facts, name, kind, time, settled_for):
    """Whether an incident is open that the object's `notices` and the cluster's name have long ruled out."""
    edits = (*facts.record.objects[name].times, *facts.record.cluster_names.times)
    moments = (time - settled_for, *(at for at in edits if time - settled_for <= at <= time))
    allowed = [_route_at(facts, name, kind, at) for at in moments]
    shown = facts.world.receivers[kind].routes(name, time)
    return any({k: v for k, v in each.items() if k not in _IDENTITY} not in allowed for each in shown)
