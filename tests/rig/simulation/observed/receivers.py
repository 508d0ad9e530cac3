"""A pager and an Alertmanager, which keep incidents as the real ones do and read the real request bodies."""

import json
import math
from collections import defaultdict

from basalt.api.instant import instant
from rig.simulation.observed.record import Timeline

RESOLVE_TIMEOUT = 300
"""How long an Alertmanager keeps an alert that names no end."""


class Receiver:
    def __init__(self, world):
        self._world = world
        self.outages = []
        self._ends = defaultdict(lambda: defaultdict(Timeline))
        """By sender, and then by replica and incident: when the incident ends unless more is heard."""
        self._routes = defaultdict(Timeline)
        """By incident, the labels that it can be routed by."""
        self.announcements = set()
        """The sender and the time of each call that was the first to say that an incident is open."""
        self._called_open = set()

    def is_down(self):
        return any(start <= self._world.now < end for start, end in self.outages)

    def restart(self, seconds):
        self.outages.append((self._world.now, self._world.now + seconds))

    def is_open(self, sender, time):
        return any((ends.at(time) or 0) > time for ends in self._ends[sender].values())

    def routes(self, sender, time):
        """The labels of each incident that is open."""
        keys = {key: None for (_, key), ends in self._ends[sender].items() if (ends.at(time) or 0) > time}
        return [self._routes[key].at(time) for key in keys]

    def _hear(self, sender, incident, is_open):
        """This follows what the sender says, whatever the receiver has forgotten or knows by other labels."""
        if is_open and (sender, incident) not in self._called_open:
            self.announcements.add((sender, self._world.now))
        (self._called_open.add if is_open else self._called_open.discard)((sender, incident))

    def _keep(self, sender, replica, key, until):
        """Gives whether that opened the incident."""
        now, known = self._world.now, self._ends[sender]
        was_open = any((ends.at(now) or 0) > now for (_, other), ends in known.items() if other == key)
        known[replica, key].set(now, until)
        return until > now and not was_open


class Pager(Receiver):
    """An incident stays open until it is resolved, also through a restart."""

    def take(self, sender, event):
        triggers = {"trigger": True, "resolve": False}[event["event_action"]]
        if payload := event.get("payload"):
            route = payload["custom_details"].get("labels", {}) | {"severity": payload["severity"]}
            cluster = {"cluster": payload["group"]} if "group" in payload else {}
            self._routes[event["dedup_key"]].set(self._world.now, route | cluster)
        self._hear(sender, event["dedup_key"], triggers)
        opened = self._keep(sender, 0, event["dedup_key"], math.inf if triggers else 0)
        return (json.dumps(event["payload"]),) if opened else ()


class Alertmanager(Receiver):
    """An alert ends at `endsAt`, or at a restart. Replicas share no alerts, and a Service picks one."""

    replicas = 1

    def take(self, sender, alerts):
        now, pages, are_open = self._world.now, [], defaultdict(bool)
        replica = int(self._world.chance(f"replica for {sender}", 0, self.replicas))
        for alert in alerts:
            until = instant(alert["endsAt"]) if "endsAt" in alert else now + RESOLVE_TIMEOUT
            key = json.dumps(alert["labels"], sort_keys=True)
            self._routes[key].set(now, alert["labels"])
            if self._keep(sender, replica, key, until):
                pages.append(json.dumps(alert))
            are_open[alert["labels"].get("incident")] |= until > now
        for incident, is_open in are_open.items():
            self._hear(sender, incident, is_open)
        return tuple(pages)

    def restart(self, seconds):
        super().restart(seconds)
        for known in self._ends.values():
            for ends in known.values():
                ends.set(self._world.now, 0)
