"""The objects that one waits for, holds up, depends on or is needed by, under the page's headings."""

from collections.abc import Iterable, Mapping

from basalt.api.cron_jobs.from_cron_job import is_handed_over
from basalt.cli.live.bodies import GROUP, salvaging
from basalt.cli.triage import links
from basalt.cli.triage.states import Concern, Outlook
from basalt.cluster.client import Json

IN_LINE = "In line"

Known = Mapping[str, Json]
"""Objects by key."""


def state_of_cron_job(body: Json) -> str:
    return (
        "HandedOver"
        if is_handed_over(body)
        else "Suspended"
        if body["spec"].get("suspend")
        else "NotHandedOver"
    )


def _groups(keys: Iterable[str], known: Known) -> list[Json]:
    return [known[key] for key in keys if key.startswith(f"{GROUP}/") and key in known]


def _held_up(body: Json, outlook: Outlook, known: Known) -> list[str]:
    key = links.key_of(body)
    found = [*links.listed_in(body, "holdsUp"), *outlook.dependants.held_up_by(key)]
    for group in _groups(links.named_by(body), known):
        if key in links.listed_in(group, "activeMembers"):
            found += links.listed_in(group, "waitingMembers")
    return [each for each in dict.fromkeys(found) if each != key]


def _awaited(body: Json, known: Known) -> list[str]:
    """A run's message names one upstream, but each that it waits for says so."""
    key, named = links.key_of(body), (known[each] for each in links.named_by(body) if each in known)
    holding = (links.key_of(each) for each in named if key in links.listed_in(each, "holdsUp"))
    return list(dict.fromkeys((*links.waits_for(body), *holding)))


def in_causes(body: Json, concerns: list[Concern], outlook: Outlook, known: Known) -> list[str]:
    """The objects that its causes may name."""
    found = [*(key for each in concerns for key in each.waits_for), *links.waits_for(body)]
    found += [*links.listed_in(body, "activeMembers")[:5], *links.listed_in(body, "waitingMembers")]
    return list(dict.fromkeys((*found, *_held_up(body, outlook, known))))


def _without_repeats(key: str, sections: dict[str, Iterable[str]]) -> dict[str, list[str]]:
    seen, found = {key}, {}
    for heading, keys in sections.items():
        if fresh := [each for each in dict.fromkeys(keys) if each not in seen]:
            found[heading] = fresh
            seen.update(fresh)
    return found


@salvaging
def of(body: Json, outlook: Outlook, known: Known) -> dict[str, list[str]]:
    key = links.key_of(body)
    dependants = sorted(outlook.dependants.of(key))
    if body["kind"] == GROUP:  # A member may both have a place and wait for another.
        holders, line = (links.listed_in(body, field) for field in ("activeMembers", "waitingMembers"))
        rest = {IN_LINE: line, "Holds up": outlook.dependants.held_up_by(key)}
        rest["Other members" if holders or line else "Members"] = [
            each for each in dependants if each not in holders
        ]
        return ({"Holders": holders} if holders else {}) | _without_repeats(key, dict(rest))
    awaited = _awaited(body, known)
    in_line = (group for group in _groups(awaited, known) if key in links.listed_in(group, "waitingMembers"))
    sections: dict[str, Iterable[str]] = {
        "Waits for": [
            *awaited,
            *(each for group in in_line for each in links.listed_in(group, "activeMembers")),
        ],
        "Holds up": _held_up(body, outlook, known),
        "Depends on": links.named_by(body),
        "Needed by": dependants,
    }
    return _without_repeats(key, sections)


def of_absent(key: str, outlook: Outlook) -> dict[str, list[str]]:
    dependants = outlook.dependants
    return _without_repeats(
        key, {"Holds up": dependants.held_up_by(key), "Needed by": sorted(dependants.of(key))}
    )
