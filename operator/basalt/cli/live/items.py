"""Requests about one row of a Schedule with `forEach`. Only the operator reads the source."""

import time

from basalt.api import names
from basalt.cli.live import requests
from basalt.cli.live.bodies import salvaged, title
from basalt.cli.live.connection import Cluster, CommandError
from basalt.cli.manifests.objects import printable
from basalt.cli.triage import rows
from basalt.cluster.client import Json


def require_rows(body: Json) -> None:
    if not rows.has_rows(body):
        raise CommandError(f"--item names a row, and {title(body)} has no forEach")


def look_up(cluster: Cluster, body: Json, item: dict[str, str], patience: int) -> Json:
    """When the row is next due. Status has room for one answer, so another user's may displace it."""
    require_rows(body)
    value, _ = requests.with_token(item)
    asked = requests.annotate(cluster, body, lambda _: {names.LOOK_UP: value}, reason="")
    deadline = time.monotonic() + patience
    for latest, _ in cluster.follow(asked):
        found: Json = salvaged(latest)["status"].get("rows", {}).get("lookup", {})
        if found.get("request") == value:
            if found.get("refused"):
                raise CommandError(printable(found["message"]))
            return found
        requests.accepted(latest, names.LOOK_UP, value)
        if latest["metadata"].get("annotations", {}).get(names.LOOK_UP) != value:
            raise CommandError(f"someone else asked about a row of {title(body)} meanwhile; try again")
        if time.monotonic() > deadline:
            break
    raise CommandError(f"no answer came within {patience} s: no operator is leading, or the source is slow")
