"""`basalt status`: what needs a person, worst first, with its cause and the commands that put it right."""

import textwrap
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain

import click

from basalt.api.instant import stamp
from basalt.cli import options, output
from basalt.cli.cron_jobs import unserved
from basalt.cli.groups import line
from basalt.cli.live import leader, leases
from basalt.cli.live.bodies import WITHOUT_RUNS, title
from basalt.cli.live.connection import connect
from basalt.cli.manifests.objects import printable
from basalt.cli.scope import Scope, any_namespace, selecting
from basalt.cli.triage import advice, rows
from basalt.cli.triage.concerns import ALL_WELL, calm_state, concerns_of, in_detail, next_launch
from basalt.cli.triage.states import RANK, Concern, Outlook, State
from basalt.cluster.client import Json

HOUR = 3600
IN_FULL = 10
"""So many entries get their steps."""
MOST = 40
"""So many entries are printed. The rest are counted."""
TOGETHER = 4
"""This many objects with one cause share an entry."""
_INDENT = " " * 10
_LOST = (State.MISSED, State.UNKNOWN)
_COLOURS = dict.fromkeys(
    (State.STALLED, State.UNSERVED, State.HALTED, State.LATE, State.STUCK, State.FAILED), "red"
)


@dataclass(slots=True)
class _Case:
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
class _Survey:
    outlook: Outlook
    doubt: str | None = None
    """Why it cannot be told whether an operator is serving."""
    setting: advice.Setting = field(default_factory=advice.Setting)
    total: int = 0
    cases: list[_Case] = field(default_factory=list)
    idle: Counter[str] = field(default_factory=Counter)
    """How many objects are in each calm state but Scheduled, or are waiting."""
    due: list[tuple[float, str, str, str]] = field(default_factory=list)
    """When each is next launched, with its kind, namespace and name."""
    going: list[tuple[Json, Json]] = field(default_factory=list)
    """Each run whose rows are going out, after its Schedule."""


def _survey(bodies: Iterator[Json], outlook: Outlook) -> _Survey:
    survey = _Survey(outlook)
    for body in bodies:
        metadata, concerns = body["metadata"], concerns_of(body, outlook)
        if concerns:
            metadata.pop("managedFields", None)
            survey.cases.append(_Case(body, concerns))
        if body["kind"] in WITHOUT_RUNS:
            continue
        survey.total += 1
        survey.going += [(body, run) for run in rows.going_out(body)]
        if not concerns and (state := calm_state(body)) not in ALL_WELL:
            survey.idle[state] += 1
        elif concerns and concerns[0].state is State.WAITING:
            survey.idle[State.WAITING] += 1
        if outlook.now - leader.LATE <= (when := next_launch(body, outlook) or 0) <= outlook.now + HOUR:
            survey.due.append((when, body["kind"], metadata["namespace"], metadata["name"]))
    survey.cases.sort(key=lambda case: case.place)
    survey.due.sort()
    return survey


def _entries(cases: list[_Case]) -> list[list[_Case]]:
    """Put cases with one cause together, so that a dead broker pushes no other fault off the screen."""

    def cause(case: _Case) -> tuple[str, ...]:
        worst = case.worst
        return worst.state, worst.reason, worst.message if worst.state is State.STALLED else ""

    shared = Counter(map(cause, cases))
    entries: dict[object, list[_Case]] = {}
    for case in cases:
        together = shared[cause(case)] >= TOGETHER and len(cases) > IN_FULL
        entries.setdefault(cause(case) if together else id(case), []).append(case)
    return list(entries.values())


def _some(names: list[str], total: int, room: int) -> str:
    """As many names as there is room for, and how many more there are."""
    shown, room = 1, room - len(f" and {total:,} more")
    while shown < len(names) and len(", ".join(names[: shown + 1])) <= room:
        shown += 1
    return output.listed(names, shown, total)


def _entry(cases: list[_Case], survey: _Survey, scope: Scope, in_full: bool) -> Iterator[str]:
    (case, *alike), room = cases, output.width() - len(_INDENT)
    now, concerns = survey.outlook.now, in_detail(case.body, survey.outlook) or case.concerns
    worst, name = concerns[0], title(case.body, scope.everywhere)
    going = worst.state in (State.STALLED, State.UNSERVED, State.STUCK, State.WAITING)
    age = f" {'for ' * going}{output.span(now - worst.at)}{' ago' * (not going)}" if worst.at else ""
    others = dict.fromkeys(each.state for each in concerns if each.state is not worst.state)
    also = [each.lower() for each in others if RANK[each] <= RANK[State.WAITING]]
    aside = f" (also {', '.join(also)})" if also else ""
    text = printable(f"{name}{age}{aside}: {worst.cause}")
    first, *rest = textwrap.wrap(
        text, room, max_lines=4 if in_full else 1, placeholder=" ...", break_on_hyphens=False
    )
    colour = _COLOURS.get(worst.state, "yellow") if worst.needs_a_person else None
    label = click.style(worst.state.ljust(len(_INDENT)), fg=colour, bold=worst.needs_a_person)
    yield label + first.replace(name, click.style(name, bold=True), 1)
    yield from (_INDENT + each for each in rest)
    for each in concerns[1:]:
        if each.state is State.BLOCKING:
            yield _INDENT + output.cut(printable(f"It {each.cause}."), room)
    if alike:
        names = [title(each.body, scope.everywhere) for each in alike[:20]]
        lead = f"Also {worst.reason}: "
        yield f"{_INDENT}{lead}{_some(names, len(alike), room - len(lead))}"
    for command, remark in advice.steps(case.body, worst, survey.setting) if in_full else ():
        if command and remark and len(command) + len(remark) + 7 > room:
            yield click.style(f"{_INDENT}  # {remark}", dim=True)
            remark = ""
        comment = click.style(f"{'   ' * bool(command)}# {remark}", dim=True) if remark else ""
        yield f"{_INDENT}  {click.style(printable(command), fg='cyan') if command else ''}{comment}"


def _report(survey: _Survey, scope: Scope, where: str) -> Iterator[str]:
    now = survey.outlook.now
    needy = sum(case.worst.needs_a_person for case in survey.cases)
    verdict = f"{needy:,} {'needs' if needy == 1 else 'need'} a person" if needy else "Nothing needs a person"
    idle = "".join(f", {count:,} {printable(state)}" for state, count in survey.idle.most_common(3))
    among = f"({output.counted(survey.total, 'object')} in {where}{idle})"
    if survey.outlook.leading is False:
        yield click.style(
            f"No operator is leading, so nothing is launched: {leases.NO_LEASE}.", "red", bold=True
        )
        yield f"{_INDENT}  {click.style(advice.find_operator(scope.context), fg='cyan')}"
        verdict = verdict.replace("Nothing", "Nothing else")
    elif survey.doubt:
        doubt = printable(f"It cannot be told whether an operator is serving, as {survey.doubt}.")
        yield click.style(doubt, "yellow", bold=True)
        if survey.doubt == leases.FORBIDDEN:
            yield click.style(f"{_INDENT}  # An admin can allow that, in the operator's namespace:", dim=True)
            yield from (
                f"{_INDENT}  {click.style(each, fg='cyan')}" for each in advice.let_see_leases(scope.context)
            )
        verdict = verdict if needy else "The stored status shows no fault, but may be out of date"
    yield f"{click.style(verdict, bold=True)} {among}."
    entries = _entries([case for case in survey.cases if case.worst.state is not State.LAGGING])
    if entries:
        yield ""
    for index, cases in enumerate(entries[:MOST]):
        yield from _entry(cases, survey, scope, index < IN_FULL)
    if left := sum(map(len, entries[MOST:])):
        yield f"{_INDENT}... and {left:,} more. Narrow the list with -n or -l, or use -o json."
    yield ""
    if lagging := [case.worst.at or now for case in survey.cases if case.worst.state is State.LAGGING]:
        behind = f"{output.counted(len(lagging), 'object')} is up to {output.span(now - min(lagging))} behind"
        usual = "That is usual under load, and is no missed run."
        yield f"The status of {behind}. {'No operator may be running.' if survey.doubt else usual}"
    for body, run in survey.going[:IN_FULL]:
        slot = f"{title(body, scope.everywhere)} at {run['scheduledAt']}"
        yield printable(f"Going out: {slot}, {'' if 'item' in run else 'rows: '}{run['summary']}.")
    if more := survey.going[IN_FULL:]:
        yield f"... and {output.counted(len(more), 'more run')}."
    names = [
        f"{title({'kind': kind, 'metadata': {'namespace': namespace, 'name': name}}, scope.everywhere)} "
        f"in {output.span(when - now)}"
        for when, kind, namespace, name in survey.due[:20]
    ]
    lead = "Due in the next hour: "
    yield lead + (_some(names, len(survey.due), output.width() - len(lead) - 1) or "nothing") + "."


def _as_json(survey: _Survey) -> Json:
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
    facts = {"objects": survey.total, "leading": survey.outlook.leading, "concerns": concerns, "due": due}
    return facts | ({"goingOut": going} if going else {})


@click.command("status")
@options.since
@options.output
@selecting
@any_namespace
def command(scope: Scope, since: float, form: str | None) -> None:
    """Show what failed, was missed, or is stuck, stalled, paused or waiting, and what is due soon.

    Exits with 1 if anything needs a person, or if no operator can be seen to serve.
    """
    with connect(scope.context, scope.namespace, scope.everywhere) as cluster:
        seen = cluster.run(leases.leadership(cluster.api, cluster.namespace))
        companions, now = list(cluster.companions(scope.selector)), time.time()
        bodies = unserved.added_to(cluster.each(scope.selector), cluster, scope.selector)
        outlook = Outlook.of(seen, now, since, line.holders_in(companions))
        survey = _survey(chain(bodies, companions), outlook)
        survey.doubt = seen.doubt
        lost = (case.body for case in survey.cases if any(each.state in _LOST for each in case.concerns))
        survey.setting = cluster.run(advice.setting_for(cluster.api, scope.context, lost))
    if form:
        output.data(_as_json(survey), form)
    elif survey.total or survey.cases:
        click.echo(
            "\n".join(_report(survey, scope, cluster.where.replace("any namespace", "all namespaces")))
        )
    else:
        click.echo(f"No Schedule or Reconciler was found in {cluster.where}.", err=True)
    if (survey.total and not seen.leading) or any(case.worst.needs_a_person for case in survey.cases):
        raise click.exceptions.Exit(1)
