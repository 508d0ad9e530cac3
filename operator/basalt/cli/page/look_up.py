"""An object that the board lacks: it is read from the cluster, or else it is said why it cannot be."""

import re

from basalt.cli.live.bodies import CRON_JOB, GROUP, RESOURCES
from basalt.cli.live.connection import explain
from basalt.cli.page.board import Board
from basalt.cluster.client import Api, ApiError, Json
from basalt.cluster.resources import CRON_JOBS

_RESOURCES = RESOURCES | {CRON_JOB: CRON_JOBS}
_KEY = re.compile(r"(\w+)/([a-z0-9][-a-z0-9]{0,62})/([a-z0-9][-a-z0-9.]{0,252})")


class Absent(Exception):
    """Its arguments are a heading and a sentence."""


async def look_up(api: Api, board: Board, key: str, shown: str | None, selector: str | None) -> Json:
    """`shown` is the page's namespace. Nothing beyond that is read, unless an object of the page names it."""
    if body := board.bodies.get(key):
        return body
    if not (parts := _KEY.fullmatch(key)) or parts[1] not in _RESOURCES:
        raise Absent("No such object", "That address names no object.")
    kind, namespace, name = parts.groups()
    what, is_named = f"{kind} {namespace}/{name}", bool(board.dependants.of(key))
    if shown not in (None, namespace) and kind == GROUP and is_named:
        who = f"Its holders may be other teams'. An admin sees them with basalt status -n {namespace}."
        raise Absent("A group across namespaces", f"{what} is shared with other namespaces. {who}")
    if shown not in (None, namespace) and not is_named:
        raise Absent("Not on this page", f"This page shows only the namespace {shown}, so it has no {what}.")
    try:
        body = await api.get(_RESOURCES[kind].path(namespace, name))
    except ApiError as error:
        heading = "You may not see this object" if error.status == 403 else "This object cannot be read"
        raise Absent(heading, f"It cannot be told whether {what} exists, as {explain(error)}.") from None
    if body is None:
        raise Absent("No such object", f"The cluster has no {what}.")
    if (selector or kind == CRON_JOB) and not is_named:
        shows = "CronJobs that no Schedule names" if kind == CRON_JOB else f"what lacks the labels {selector}"
        raise Absent("Not on this page", f"{what} exists, but this page leaves out {shows}.")
    # A CronJob's status has another shape than those of Basalt's kinds.
    return body | ({"kind": kind, "status": {}} if kind == CRON_JOB else {"kind": kind})
