"""A survey as the text that `basalt status` prints."""

import textwrap
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from basalt.cli import output
from basalt.cli.live import leases
from basalt.cli.live.bodies import title
from basalt.cli.manifests.objects import printable
from basalt.cli.scope import Scope
from basalt.cli.triage import advice
from basalt.cli.triage.concerns import in_detail
from basalt.cli.triage.states import RANK, Concern, State
from basalt.cli.triage.survey import Case, Survey

if TYPE_CHECKING:
    from basalt.cli.duty.report import Told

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


def _entries(cases: list[Case]) -> list[list[Case]]:
    """Put cases with one cause together, so that a dead broker pushes no other fault off the screen."""

    def cause(case: Case) -> tuple[str, ...]:
        worst = case.worst
        return (
            worst.state,
            worst.reason,
            worst.message if worst.state in (State.STALLED, State.CLOSED) else "",
        )

    shared = Counter(map(cause, cases))
    entries: dict[object, list[Case]] = {}
    for case in cases:
        together = case.worst.state is State.CLOSED or (
            shared[cause(case)] >= TOGETHER and len(cases) > IN_FULL
        )
        entries.setdefault(cause(case) if together else id(case), []).append(case)
    return list(entries.values())


def _some(names: list[str], total: int, room: int) -> str:
    """As many names as there is room for, and how many more there are."""
    shown, room = 1, room - len(f" and {total:,} more")
    while shown < len(names) and len(", ".join(names[: shown + 1])) <= room:
        shown += 1
    return output.listed(names, shown, total)


def _steps(case: Case, concern: Concern, survey: Survey, room: int) -> Iterator[str]:
    for command, remark in advice.steps(case.body, concern, survey.setting):
        if command and remark and len(command) + len(remark) + 7 > room:
            yield click.style(f"{_INDENT}  # {remark}", dim=True)
            remark = ""
        comment = click.style(f"{'   ' * bool(command)}# {remark}", dim=True) if remark else ""
        yield f"{_INDENT}  {click.style(printable(command), fg='cyan') if command else ''}{comment}"


def _heading(name: str, concerns: list[Concern], now: float, room: int, lines: int) -> Iterator[str]:
    """However long the name is, it is whole and has some of the cause after it."""
    worst = concerns[0]
    age = f" {worst.age[0].format(output.span(now - worst.age[1]))}" if worst.age else ""
    others = dict.fromkeys(each.state for each in concerns if each.state is not worst.state)
    also = [each.lower() for each in others if RANK[each] <= RANK[State.WAITING]]
    aside = f" (also {', '.join(also)})" if also else ""
    first, *rest = textwrap.wrap(
        printable(f"{name}{age}{aside}: {worst.cause}"),
        max(room, len(name) + 1),
        max_lines=max(lines, 2) if len(name) > room // 2 else lines,
        placeholder=" ...",
        break_on_hyphens=False,
    )
    colour = _COLOURS.get(worst.state, "yellow") if worst.needs_a_person else None
    label = click.style(worst.state.ljust(len(_INDENT)), fg=colour, bold=worst.needs_a_person)
    yield label + first.replace(name, click.style(name, bold=True), 1)
    yield from (_INDENT + each for each in rest)


def _entry(cases: list[Case], survey: Survey, scope: Scope, in_full: bool) -> Iterator[str]:
    (case, *alike), room = cases, output.width() - len(_INDENT)
    worst, *others = concerns = in_detail(case.body, survey.outlook) or case.concerns
    name = title(case.body, scope.everywhere)
    yield from _heading(name, concerns, survey.outlook.now, room, 4 if in_full else 1)
    for each in others:
        if each.state is State.BLOCKING:
            yield _INDENT + output.cut(printable(f"It {each.cause}."), room)
    if alike:
        names = [title(each.body, scope.everywhere) for each in alike[:20]]
        lead = f"Also {worst.reason}: "
        yield f"{_INDENT}{lead}{_some(names, len(alike), room - len(lead))}"
    if not in_full:
        return
    yield from _steps(case, worst, survey, room)
    for each in others:
        if each.state in _LOST and each.slots > 1:
            yield f"{_INDENT}{each.state}: {each.extent}. Afterwards:"
            yield from _steps(case, each, survey, room)


def of_the_duty(duty: "Told") -> Iterator[str]:
    colour = "red" if duty.needs_a_person else None if duty.on_duty else "yellow"
    yield click.style(duty.headline, colour, bold=True)
    yield from (f"  {line}" for line in duty.lines)


def report(survey: Survey, scope: Scope, where: str) -> Iterator[str]:
    now = survey.outlook.now
    needy = sum(case.worst.needs_a_person for case in survey.cases)
    verdict = f"{needy:,} {'needs' if needy == 1 else 'need'} a person" if needy else "Nothing needs a person"
    idle = "".join(f", {count:,} {printable(state)}" for state, count in survey.idle.most_common(3))
    among = f"({output.counted(survey.total, 'object')} in {where}{idle})"
    if survey.duty:
        yield from of_the_duty(survey.duty)
        verdict = verdict.replace("Nothing", "Nothing else") if survey.duty.needs_a_person else verdict
    if survey.outlook.leading is False:
        yield click.style(
            f"No operator is leading, so nothing is launched: {leases.NO_LEASE}.", "red", bold=True
        )
        yield f"{_INDENT}  {click.style(advice.find_operator(scope.context), fg='cyan')}"
        verdict = verdict.replace("Nothing needs", "Nothing else needs")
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
    if survey.deferring:
        lead, names = (
            "Waiting for a CronJob to be handed over: ",
            [title(each, scope.everywhere) for each in survey.deferring[:20]],
        )
        yield f"{lead}{_some(names, len(survey.deferring), output.width() - len(lead) - 1)}."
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
