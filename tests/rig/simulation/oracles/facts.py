"""What follows from the record of a history, worked out from the manual and not by the operator's rules."""

import math
from datetime import UTC, datetime
from functools import cached_property, wraps
from zoneinfo import ZoneInfo

from basalt.api import names
from basalt.api.instant import instant, stamp
from basalt.api.status import history
from rig.simulation.observed.world import role_of

PROMPT = 3
"""Within this many seconds, an operator that meets no fault has seen a change and has acted on it."""
AFTERMATH = 45
"""How long after a fault it may still be catching up."""
GREEN = ("Scheduled", "Following")
_OUTCOMES = ("succeeded", "failed", "missed", "skippedOverlaps", "unknown", "cancelled")


def clock(time):
    return stamp(int(time))[8:19]


def condition(body, kind):
    conditions = (body or {}).get("status", {}).get("conditions", ())
    return next((each for each in conditions if each["type"] == kind), {})


def slots_of(cron, zone, start, end):
    """The histories use only lists of minutes, with one hour or all, and no hour in which clocks change."""
    listed, hour, *_ = cron.split()
    minutes = range(60) if listed == "*" else [int(each) for each in listed.split(",")]
    return [
        slot
        for top in range(int(start) // 3600 * 3600, int(end) + 1, 3600)
        if hour == "*" or datetime.fromtimestamp(top, ZoneInfo(zone)).hour == int(hour)
        for minute in minutes
        if start < (slot := top + 60 * minute) <= end
    ]


def remembered(method):
    """For a function whose first argument is the facts."""

    @wraps(method)
    def remembering(self, *arguments):
        if (key := (method, arguments)) not in self.known:
            self.known[key] = method(self, *arguments)
        return self.known[key]

    return remembering


class Facts:
    def __init__(self, play):
        self.world, self.record, self.cast = play.world, play.record, play.history["objects"]
        self.start, self.end = instant(play.history["start"]), play.world.now
        self.groups = [name for name in self.cast if "selector" in self.spec(name)]
        self.scheduled = [name for name in self.cast if name not in self.groups]
        self.known = {}
        for work in filter(self._was_interrupted_unseen, self.record.work):
            told = (each.outcome for _, each in self.told(work.name) if each.slot == work.slot)
            work.succeeded = "Succeeded" in told

    def _was_interrupted_unseen(self, work):
        """Its Pod went without trace while no replica ran. The guarantees let that pass as a success."""
        gaps = [(start, end) for start, end in self.record.faults if start in self.record.depositions]
        return work.conduct.interrupted and any(start - PROMPT <= work.ended <= end for start, end in gaps)

    # When the operator had no excuse.

    @cached_property
    def disturbances(self):
        merged = []
        for start, end in sorted(self.record.faults):
            if merged and start - PROMPT <= merged[-1][1]:
                merged[-1] = merged[-1][0], max(merged[-1][1], end + AFTERMATH)
            else:
                merged.append((start - PROMPT, end + AFTERMATH))
        return merged

    def is_calm(self, start, end):
        return not any(since <= end and start <= until for since, until in self.disturbances)

    def around(self, time):
        """The span within which the operator may not know what came before that time and what after."""
        spans = [(time, time), *(each for each in self.disturbances if each[0] <= time <= each[1])]
        return min(start for start, _ in spans) - PROMPT, max(end for _, end in spans) + PROMPT

    def instants(self, calm_for):
        """Times at which to judge what is shown, each after that many seconds with no fault."""
        step = max(120, int(self.end - self.start) // 12000 * 60)
        every = range(int(self.start) + 100, int(self.end), step)
        return [time for time in every if self.is_calm(time - calm_for, time)]

    # What people wrote, and what they were shown.

    def spec(self, name):
        return self.cast[name]["spec"]

    def body(self, name, time):
        return self.record.objects[name].at(time)

    def status(self, name, time):
        return (self.body(name, time) or {}).get("status", {})

    def ready(self, name, time):
        return condition(self.body(name, time), "Ready")

    def asked(self, name, *verbs):
        return [at for at, verb, *rest in self.record.steps if verb in verbs and rest[0] == name]

    @remembered
    def lives(self, name):
        """When each object of that name was created and deleted."""
        timeline, lives = self.record.objects[name], []
        for time, body in zip(timeline.times, timeline.values, strict=True):
            if body is None:
                lives[-1][1] = time
            elif not lives or lives[-1][1] < math.inf:
                lives.append([time, math.inf])
        return lives

    def life(self, name, time):
        return next((each for each in self.lives(name) if each[0] <= time < each[1]), None)

    def groups_of(self, name, time):
        labels = (self.body(name, time) or {}).get("metadata", {}).get("labels", {})
        return [
            group
            for group in self.groups
            if self.body(group, time)
            and self.body(name, time)
            and self.spec(group)["selector"]["matchLabels"].items() <= labels.items()
            and self._covers(group, self.namespace(name), time)
        ]

    def namespace(self, name):
        return self.cast[name].get("namespace", "ns")

    def name_at(self, viewer, name):
        """What one object calls another."""
        return name if self.namespace(name) == self.namespace(viewer) else f"{self.namespace(name)}/{name}"

    def _covers(self, group, namespace, time):
        if (selector := self.spec(group).get("namespaceSelector")) is None:
            return namespace == self.namespace(group)
        labels = self.record.namespaces[namespace].at(time) or {}
        return self.namespace(group) == "ns" and selector["matchLabels"].items() <= labels.items()

    @remembered
    def self_pauses(self, name):
        """From when to when status said that the object had paused itself."""
        spans = []
        for time in self.record.objects[name].times if "pauseAfterFailures" in self.spec(name) else ():
            was_paused = bool(spans) and spans[-1][1] == math.inf
            if ("selfPaused" in self.status(name, time)) != was_paused:
                spans.append((spans.pop()[0], time) if was_paused else (time, math.inf))
        return spans

    def _is_held(self, name, time):
        if (body := self.body(name, time)) is None:
            return False
        for each in (name, *self.groups_of(name, time)):
            notes = self.body(each, time)["metadata"]["annotations"]
            if names.PAUSED in notes and time < instant(notes.get(names.PAUSED_UNTIL, "2100-01-01T00:00Z")):
                return True
        if "selfPaused" in body.get("status", {}):
            return True
        return bool(body["spec"].get("suspend")) or self.cron_job_is(name, time) == "off"

    @remembered
    def holds(self, name):
        """From when to when the object was paused or suspended, by whatever means."""
        ends = [self.start + rest[1] for _, verb, *rest in self.record.steps if verb == "pause" and rest[1:]]
        ends += (at for span in self.self_pauses(name) for at in span if at < math.inf)
        holds = []
        for time in sorted({*(step[0] for step in self.record.steps), *ends}):
            was_held = bool(holds) and holds[-1][1] == math.inf
            if self._is_held(name, time) != was_held:
                holds.append((holds.pop()[0], time) if was_held else (time, math.inf))
        return holds

    def may_be_held(self, name, time):
        """A pause that ends at a set time ends then, whoever is watching."""
        start, end = self.around(time)
        return any(
            since <= end and (time < until if until % 1 == 0 else start <= until)
            for since, until in self.holds(name)
        )

    def is_held(self, name, time):
        start, end = self.around(time)
        return any(since < start and end < until for since, until in self.holds(name))

    def cron_job_is(self, name, time):
        """`running`, `handed over` or `off`. One that is missing counts as it last was."""
        timeline = self.record.cronjobs[name]
        body = timeline.values and next(filter(None, reversed(timeline.during(0, time))), None)
        if not body:
            return None
        if not body["spec"]["suspend"]:
            return "running"
        return "handed over" if body["metadata"].get("annotations") else "off"

    # Slots.

    @remembered
    def cadence(self, name):
        """Its slots from a day before the history to a day after it, or none if it only follows."""
        cron = self.spec(name).get("cron") or self.cast[name].get("cronJob", {}).get("schedule")
        margin = 86400 * 2 if self.end - self.start > 86400 else 3600 * 8
        zone = self.spec(name).get("timeZone", "UTC")
        return slots_of(cron, zone, self.start - margin, self.end + margin) if cron else []

    def slots(self, name):
        return [slot for slot in self.cadence(name) if self.start < slot < self.end and self.life(name, slot)]

    def deadline(self, name, slot):
        within = self.spec(name).get("finishWithin")
        return slot + int(within.removesuffix("m")) * 60 if within else math.inf

    def day_is_open(self, name, slot):
        """What each version of the Calendar says that the operator may have gone by."""
        if "calendar" not in self.spec(name):
            return {True}
        timeline, (start, end) = self.record.calendars["office"], self.around(slot)
        known = [*filter(None, timeline.during(0, start))][-1:]
        if timeline.at(start) is None:  # A version that was deleted within a second may never have been read.
            gone = max((at for at in timeline.times if at <= start), default=0)
            known += filter(None, timeline.during(gone - 1, gone))
        versions = [*known, *filter(None, timeline.during(start, end))]
        if timeline.at(end) is None:
            versions += [*filter(None, timeline.during(end, self.end))][:1]
        day = datetime.fromtimestamp(slot, UTC).date().isoformat()
        return {day not in each["spec"]["closed"] for each in versions}

    def is_owed(self, name, slot):
        """Whether the slot is beyond doubt one that the object must serve or count."""
        (start, end), life = self.around(slot), self.life(name, slot)
        if not life or start < life[0] or min(life[1], self.end) < end + 120 or self.may_be_held(name, slot):
            return False
        if "fromCronJob" in self.spec(name):
            if not any(self.record.cronjobs[name].during(self.around(life[0])[1], start)):
                return False  # It has never seen the CronJob, and so has no cadence.
            if self._cron_job_went_in_an_unseen_state(name, slot):
                return False
            changes = [at for at in self.record.cronjobs[name].times if start - 15 <= at <= end + 15]
            return {self.cron_job_is(name, at) for at in (start - 15, *changes)} == {"handed over"}
        return self.day_is_open(name, slot) == {True}

    def _cron_job_went_in_an_unseen_state(self, name, slot):
        """It was handed over and then deleted within one fault, so no operator knows that it was."""
        timeline = self.record.cronjobs[name]
        if timeline.at(slot) is not None:
            return False
        gone = max(at for at in timeline.times if at <= slot)
        return self.cron_job_is(name, self.around(gone)[0]) != "handed over"

    # Work, and what status says became of it.

    @remembered
    def runs(self, name):
        return [each for each in self.record.work if each.name == name and role_of(each.origin) == "run"]

    @remembered
    def bad_items(self, name):
        """The Jobs of a Reconciler's items that failed or could not start."""
        items = [
            each for each in self.record.work if (each.name, each.origin, each.means) == (name, "item", "job")
        ]
        return [each for each in items if not each.succeeded]

    def ran(self, name, slot):
        return [each for each in self.runs(name) if each.origin == "schedule" and each.slot == slot]

    def is_retry(self, work):
        retries = [at for at in self.asked(work.name, "retry") if work.slot < at <= work.began]
        return work.origin == "manual" and bool(retries) and not self._was_asked_at(work)

    def is_by_hand(self, work):
        """A manual run that is for no slot. A retry of one is such a run too."""
        first = next(each for each in self.runs(work.name) if each.slot == work.slot)
        return work.origin == "manual" and first.origin == "manual" and not self.is_retry(first)

    def _was_asked_at(self, work):
        is_first = next(each for each in self.runs(work.name) if each.slot == work.slot) is work
        asked = self.asked(work.name, "run_now", "try_out")
        return is_first and work.slot % 60 and any(at - 1 <= work.slot <= self.around(at)[1] for at in asked)

    def failed_for_good_at(self, work):
        """From when failed work is a failure of its run. The oracle of tries judges whether that is right."""
        if "retry" not in self.spec(work.name):
            return work.ended
        same = [each for each in self.runs(work.name) if (each.slot, each.origin) == (work.slot, work.origin)]
        told = (
            at
            for at, entry in self.told(work.name)
            if (entry.slot, entry.trigger, entry.outcome) == (work.slot, work.origin, "Failed")
            and at >= work.began
        )
        return next(told, math.inf) if work is same[-1] else math.inf

    def may_be_cancelled(self, work):
        until = min(work.ended, self.end)
        asked = self.asked(work.name, "cancel")
        return any(work.began <= self.around(at)[1] and at <= self.around(until)[1] for at in asked)

    @remembered
    def told(self, name):
        """Each entry of `status.history`, and when status first counted it."""
        timeline, told, counted = self.record.objects[name], [], 0
        for time, body in zip(timeline.times, timeline.values, strict=True):
            status = (body or {}).get("status", {})
            total = sum(status.get("counters", {}).get(each, 0) for each in _OUTCOMES)
            new, counted = total - counted, total
            if new > 0:
                entries = []
                for entry in history.decode(status["history"]):
                    if new > 0:
                        entries.append((time, entry))
                        new -= entry.count
                told += reversed(entries)
        return told

    def outcomes(self, name, slot):
        return [each for _, each in self.told(name) if each.slot == slot and each.trigger == "schedule"]

    def is_waiting(self, name, slot, time):
        return any(instant(run["scheduledAt"]) == slot for run in self.status(name, time).get("waiting", ()))

    def was_seen_to_end(self, work):
        """The reply to a call is lost with its leader or its connection, and Basalt then says so."""
        return work.means not in ("call", "sweep") or self.is_calm(work.began, work.ended)

    def notices(self, name, *hooks):
        return [each for each in self.record.deliveries if each.name == name and each.hook in hooks]
