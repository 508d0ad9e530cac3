"""Which objects a group selects, read from the group itself, so that no operator is needed."""

import time
from collections.abc import Iterable

from basalt.cli.live.connection import Cluster, ignoring
from basalt.cluster.client import Json
from basalt.core.groups.policy import read_policy


def members_of(cluster: Cluster, group: Json) -> list[Json]:
    """A user who may not list them gets none."""
    policy = read_policy(group, ())
    with ignoring(403):
        return [each for each in cluster.each() if policy.selects(each["metadata"].get("labels", {}))]
    return []


def paused_by(member: Json, groups: Iterable[Json]) -> str | None:
    """The name of a group whose pause holds the object back."""
    metadata = member["metadata"]
    for group in groups:
        if group["metadata"]["namespace"] == metadata["namespace"]:
            policy = read_policy(group, ())
            if policy.selects(metadata.get("labels", {})) and policy.pause_at(time.time()) is not None:
                return policy.name
    return None
