"""What `basalt status` finds in one pass over the objects."""

import time
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from basalt.api.instant import stamp
from basalt.cli.cron_jobs import unserved
from basalt.cli.groups import line
from basalt.cli.live import leader, leases
from basalt.cli.live.bodies import CALENDAR, WITHOUT_RUNS
from basalt.cli.live.connection import Cluster
from basalt.cli.scope import Scope
from basalt.cli.triage import advice, links, rows
from basalt.cli.triage.concerns import ALL_WELL, calm_state, concerns_of, in_detail, next_launch
from basalt.cli.triage.duty import DutyInquiry
from basalt.cli.triage.states import RANK, Concern, Outlook, State
from basalt.cluster.client import Json

if TYPE_CHECKING:
    from basalt.cli.duty.report import Told

HOUR = 3600
_COUNTED = (State.RETRYING, State.WAITING, State.CLOSED)
"""The headline counts the objects in these states, as it does those that are suspended."""


@dataclass(slots=True)
class Case:
    body: Json
    concerns: list[Concern]

    @property
    def worst(self) -> Concern:
        return self.concerns[0]

    @property
    def place(self) -> tuple[int, float]:
        """The sort key: by state, and then newest first. Waiting runs come oldest first."""
        at = self.worst.at or 0
        return RANK[self.worst.state], at if self.worst.state is State.WAITING else -at


@dataclass(slots=True)
class Survey:
    outlook: Outlook
    doubt: str | None = None
    """Why it cannot be told whether an operator is serving."""
    setting: advice.Setting = field(default_factory=advice.Setting)
    duty: "Told | None" = None
    """None outside a fleet."""
    total: int = 0
    cases: list[Case] = field(default_factory=list)
    idle: Counter[str] = field(default_factory=Counter)
    """How many objects are in each calm state but Scheduled, or in one of `_COUNTED`."""
    due: list[tuple[float, str, str, str]] = field(default_factory=list)
    """When each is next launched, with its kind, namespace and name."""
    going: list[tuple[Json, Json]] = field(default_factory=list)
    """Each run whose rows are going out, after its Schedule."""
    deferring: list[Json] = field(default_factory=list)
    """The Schedules whose CronJob still has the slots."""

    @property
    def needs_a_person(self) -> bool:
        unserved = self.total > 0 and not self.outlook.leading
        return (
            unserved
            or bool(self.duty and self.duty.needs_a_person)
            or any(case.worst.needs_a_person for case in self.cases)
        )

    def add(self, body: Json) -> None:
        outlook = self.outlook
        metadata, concerns = body["metadata"], concerns_of(body, outlook)
        if concerns:
            self.cases.append(Case(body, concerns))
        if body["kind"] not in WITHOUT_RUNS:
            self.total += 1
            self.going += [(body, run) for run in rows.going_out(body)]
            if not concerns and (state := calm_state(body)) not in ALL_WELL:
                self.idle[state] += 1
                self.deferring += [body] * (state == "WaitingForCronJob")
            elif concerns and concerns[0].state in _COUNTED:
                self.idle[concerns[0].state] += 1
            if outlook.now - leader.LATE <= (when := next_launch(body, outlook) or 0) <= outlook.now + HOUR:
                self.due.append((when, body["kind"], metadata["namespace"], metadata["name"]))
        if concerns and body["kind"] not in WITHOUT_RUNS:
            metadata.pop("managedFields", None)


def _needs_sources(body: Json) -> bool:
    """Whether even a brief look at the object needs its Calendar or its CronJob."""
    spec = body.get("spec", {})
    return "calendar" in spec or ("fromCronJob" in spec and bool((body.get("status") or {}).get("suspended")))


def take(cluster: Cluster, scope: Scope, window: float) -> Survey:
    seen = cluster.run(leases.leadership(cluster.api, cluster.namespace))
    companions = list(cluster.companions(scope.selector))
    outlook = Outlook.of(seen, time.time(), window, line.holders_in(companions))
    survey, later = Survey(outlook, seen.doubt, advice.Setting(scope.context)), list[Json]()
    on_duty = cluster.run(DutyInquiry.begin(cluster.api, cluster.namespace, seen))
    for body in unserved.added_to(cluster.each(scope.selector), cluster, scope.selector):
        on_duty.see(body)
        (later.append if _needs_sources(body) else survey.add)(body)
    needy = (case.body for case in survey.cases if case.worst.needs_a_person)
    wanting = [*later, *(body for body in needy if "fromCronJob" in body.get("spec", {}))]
    if wanting or any(body["kind"] == CALENDAR for body in companions):
        from basalt.cli.triage.sources import sources_for  # Slow to import.

        sources = cluster.run(sources_for(cluster.api, wanting, companions))
        survey.outlook = replace(outlook, sources=sources, dependants=links.Dependants(later))
    for body in (*later, *companions):
        survey.add(body)
    for body in companions:
        on_duty.see(body)
    survey.cases.sort(key=lambda case: case.place)
    survey.due.sort()
    survey.duty = on_duty.told(outlook.now, scope.everywhere)
    return survey


def as_json(survey: Survey) -> Json:
    concerns = [
        {
            "kind": case.body["kind"],
            "namespace": case.body["metadata"]["namespace"],
            "name": case.body["metadata"]["name"],
            **advice.described(case.body, concern, survey.setting),
        }
        for case in survey.cases
        for concern in in_detail(case.body, survey.outlook)
    ]
    due = [
        {"kind": kind, "namespace": namespace, "name": name, "at": stamp(when)}
        for when, kind, namespace, name in survey.due
    ]
    going = [
        {key: body["metadata"][key] for key in ("namespace", "name")}
        | {"scheduledAt": run["scheduledAt"], **dict(zip(("done", "total"), rows.progress(run), strict=True))}
        for body, run in survey.going
    ]
    facts: Json = {
        "objects": survey.total,
        "leading": survey.outlook.leading,
        "concerns": concerns,
        "due": due,
    }
    facts |= {"duty": survey.duty.as_json()} if survey.duty else {}
    return facts | ({"goingOut": going} if going else {})
