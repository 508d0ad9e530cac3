"""Whether an operator is serving, as far as the Leases that the user may list tell."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple

from basalt.api.instant import instant
from basalt.api.names import NAMESPACES, OPERATOR_SELECTOR, SHARD_SELECTOR
from basalt.cluster.client import Api, ApiError, Json
from basalt.cluster.resources import LEASES

USUAL_HOME = "basalt-system"
"""Where the manual and the manifests install the operator."""
LAPSED = 30
"""A Lease counts as held for this many seconds. A failover and the usual clock skew are shorter."""
NO_LEASE = "no replica holds a Lease"
FORBIDDEN = "you may not list its Leases"


@lru_cache(maxsize=256)
def _shard(text: str) -> Callable[[Mapping[str, str]], bool]:
    from basalt.api import selector  # Slow to import.

    try:
        return partial(selector.selects, selector.parse(text))
    except ValueError:
        return lambda _: False


class Reach(NamedTuple):
    """What the holder of a Lease says that it serves."""

    namespaces: frozenset[str]
    shard: str

    def has_namespace(self, namespace: str) -> bool:
        return "*" in self.namespaces or namespace in self.namespaces

    def has(self, metadata: Json) -> bool:
        in_shard = not self.shard or _shard(self.shard)(metadata.get("labels") or {})
        return in_shard and self.has_namespace(metadata["namespace"])


@dataclass(frozen=True, slots=True)
class Leadership:
    leading: bool | None = None
    """Whether any replica holds a Lease, or None if that cannot be told."""
    reaches: frozenset[Reach] = frozenset()
    """Those of the Leases that are held."""
    doubt: str | None = None
    """Why it cannot be told."""


def _read(leases: Iterable[Json]) -> Iterator[tuple[Reach, bool]]:
    """Each Lease's reach, and whether it is held."""
    for lease in leases:
        spec, stated = lease.get("spec", {}), lease.get("metadata", {}).get("annotations", {})
        reach = Reach(frozenset(stated.get(NAMESPACES, "*").split(",")), stated.get(SHARD_SELECTOR, ""))
        renewed = instant(spec["renewTime"]) if spec.get("holderIdentity") and "renewTime" in spec else 0
        yield reach, renewed >= time.time() - LAPSED


async def leadership(api: Api, namespace: str | None) -> Leadership:
    """`namespace` is the one that is being looked at, or None for all.

    A user who may not list every Lease may still list those where the operator is likely to be. Finding none
    there proves nothing.
    """
    try:
        found = list(_read(await api.list(LEASES.path(), labelSelector=OPERATOR_SELECTOR)))
    except ApiError as error:
        if error.status != 403:
            return Leadership(doubt=f"its Leases cannot be listed: {error}")
        found = []
        for home in {USUAL_HOME, namespace or USUAL_HOME}:
            with suppress(ApiError):
                found += _read(await api.list(LEASES.path(home), labelSelector=OPERATOR_SELECTOR))
        if not (found := [each for each in found if not namespace or each[0].has_namespace(namespace)]):
            return Leadership(doubt=FORBIDDEN)
    reaches = frozenset(reach for reach, held in found if held)
    return Leadership(bool(reaches), reaches)
