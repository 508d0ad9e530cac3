"""What `basalt status` and the page say of the cluster's duty."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

from basalt.api.duty import Duty
from basalt.api.instant import stamp
from basalt.cli import output
from basalt.cli.duty import leftovers, replicas
from basalt.cli.duty.leftovers import Leftover
from basalt.cli.duty.replicas import Replicas
from basalt.cli.duty.standby import assignment_of, stands_by
from basalt.cli.live import leases
from basalt.cli.live.bodies import title
from basalt.cli.manifests.objects import printable
from basalt.cluster.client import Api, Json

__all__ = ["Report", "Told", "look", "stands_by"]

MOST = 10
"""So many leftovers of each sort are printed. The rest are counted."""


def _sentence(duty: Duty, now: float) -> str:
    who = f"Cluster {duty.cluster}" if duty.cluster else "This cluster"
    until = f" until {stamp(duty.until)}" if duty.until else ""
    if duty.holds(now):
        state = f"is on duty{until}"
    elif duty.start and now < duty.start and duty.holds(duty.start):
        state = f"stands by, and is on duty from {stamp(duty.start)}{until}"
    else:
        state = f"has stood by since {stamp(duty.until)}" if duty.until and duty.until <= now else "stands by"
    return f"{who} of the fleet {duty.fleet} {state}."


@dataclass(frozen=True, slots=True)
class Told:
    duties: list[Duty]
    """One, unless the leaders of several shards or releases differ."""
    replicas: Replicas
    leftovers: list[Leftover]
    now: float
    everywhere: bool

    @property
    def headline(self) -> str:
        return printable(" ".join(_sentence(each, self.now) for each in self.duties))

    @property
    def on_duty(self) -> bool:
        return all(each.holds(self.now) for each in self.duties)

    @property
    def _leaders_differ(self) -> bool:
        return len({each.fleet for each in self.duties}) < len(self.duties)

    @property
    def needs_a_person(self) -> bool:
        return self._leaders_differ or bool(self.replicas.differing)

    def _of_replicas(self) -> Iterator[str]:
        until, known = self.duties[0].until, self.replicas
        if self.needs_a_person:
            who = output.listed(known.differing, 3) or "the leader of a shard"
            yield f"Not every replica has this duty: {who} has another. Let the rollout finish."
        elif until and known.doubt:
            yield f"It cannot be told whether every replica has until, as {known.doubt}."
        elif until:
            yield f"Every replica has until {stamp(until)} ({output.counted(known.count, 'Pod')})."

    def _of_leftovers(self) -> Iterator[str]:
        for what, group in groupby(self.leftovers, key=lambda each: each.what):
            found = list(group)
            yield from (f"{what}: {title(e.body, self.everywhere)}: {e.message}." for e in found[:MOST])
            if found[MOST:]:
                yield f"{what}: {len(found) - MOST:,} more. Narrow the list with -n, or use -o json."
        if not self.leftovers and any(each.until for each in self.duties):
            yield "No round straddles the switch, no pause stays behind, and no run is unfinished."

    @property
    def lines(self) -> list[str]:
        return [printable(line) for line in (*self._of_replicas(), *self._of_leftovers())]

    def as_json(self) -> Json:
        duty = self.duties[0]
        left = [
            {"what": each.what.name.lower(), "kind": each.body["kind"], "message": each.message}
            | {key: each.body["metadata"][key] for key in ("namespace", "name")}
            for each in self.leftovers
        ]
        return {
            "fleet": duty.fleet,
            "cluster": duty.cluster or None,
            "onDuty": self.on_duty,
            "from": duty.start and stamp(duty.start),
            "until": duty.until and stamp(duty.until),
            "replicasAgree": False if self.needs_a_person else None if self.replicas.doubt else True,
            "leftovers": left,
        }


@dataclass(slots=True)
class Report:
    """The duty on the Leases. For a user who may not list those, the first object's stands in."""

    duties: list[Duty]
    replicas: Replicas
    from_objects: bool = False
    _bodies: list[Json] = field(default_factory=list)

    def see(self, body: Json) -> None:
        if self.from_objects and (known := assignment_of(body)) and known.fleet:
            start, until = (int(each) if each else None for each in (known.start, known.until))
            self.duties, self.from_objects = [Duty(known.fleet, "", start, until)], False
        if any(each.until for each in self.duties):
            self._bodies.append(body | {"metadata": dict(body["metadata"])})  # The caller may prune its own.

    def told(self, now: float, everywhere: bool) -> Told | None:
        if not self.duties:
            return None
        until = min((each.until for each in self.duties if each.until), default=None)
        left = leftovers.find(self._bodies, until, now) if until else []
        return Told(self.duties, self.replicas, left, now, everywhere)


async def look(api: Api, namespace: str | None) -> Report:
    """`namespace` is the one that is being looked at, or None for all."""
    seen = await leases.leadership(api, namespace)
    if seen.doubt:
        return Report([], Replicas(doubt=seen.doubt), from_objects=True)
    led = {duty for _, duty in seen.duties}
    if not (duties := sorted(filter(None, led), key=lambda each: each.flags)):
        return Report([], Replicas())
    return Report(duties, await replicas.compare(api, {home for home, _ in seen.duties}, namespace, led))
