"""Learns which addresses are the cluster's own, so that the guard treats them as private wherever they lie.

No source is complete. ServiceCIDRs came after Kubernetes 1.30, some network plugins leave a Node's podCIDRs
empty, and a namespace-scoped release may read neither. So two addresses that every Pod knows, its own and
that of the `kubernetes` Service, each stand for a range around them.
"""

import asyncio
import logging
import os
import socket
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from ipaddress import ip_network

from basalt.cluster.client import Api, ApiError, Json
from basalt.cluster.resources import NODES, SERVICE_CIDRS, SERVICES, Resource
from basalt.egress.guard import Address, Guard, Network, literal

REFRESH = 300
RETRY = 2
PAGE = 50
"""Nodes are large, and each page is decoded on the event loop."""

_WIDEST_SERVICE_PREFIX = {4: 12, 6: 64}
_USUAL_POD_PREFIX = {4: 16, 6: 56}

_log = logging.getLogger(__name__)


class ClusterRanges:
    """Keeps a guard's ranges current. `configured` is what the admin gave with --cluster-cidr."""

    def __init__(self, api: Api, guard: Guard, configured: Sequence[str]) -> None:
        self._api = api
        self._guard = guard
        self._configured = _networks(configured)
        self._known: list[Network] | None = None
        guard.expect_cluster_ranges()

    async def run(self) -> None:
        """Until cancelled. While the API server is down, the guard keeps the ranges that it has."""
        failures = 0
        while True:
            try:
                await self.refresh()
                failures = 0
            except ApiError as error:
                if not failures:
                    _log.warning("ranges:unknown", extra={"error": str(error)})
                failures += 1
            await asyncio.sleep(RETRY if failures and self._known is None else REFRESH)

    async def refresh(self) -> None:
        """Raises ApiError."""
        ranges = [*self._configured, *await self._service_cidrs()]
        ranges += _guessed(await self._api_service_addresses(), _service_range, unless_in=ranges)
        # The kubelet writes each of a Pod's addresses to its /etc/hosts.
        own = await self._guard.addresses_in_pod(socket.gethostname())
        # A new Node's range is not known until the next refresh, so podCIDRs do not replace this guess.
        ranges += _guessed(own, _pod_range, unless_in=self._configured)
        ranges += await self._listed(NODES, "podCIDRs")
        merged = self._guard.set_cluster_ranges(ranges)
        if merged != self._known:
            _log.info("ranges:learned", extra={"cidrs": [str(each) for each in merged]})
        self._known = merged

    async def _service_cidrs(self) -> list[Network]:
        beta = Resource(SERVICE_CIDRS.group, "v1beta1", SERVICE_CIDRS.plural)
        return await self._listed(SERVICE_CIDRS, "cidrs") or await self._listed(beta, "cidrs")

    async def _api_service_addresses(self) -> Sequence[str]:
        if service := await self._read(SERVICES.path("default", "kubernetes"), {}):
            return list(service.get("spec", {}).get("clusterIPs") or ())
        # DNS comes first, because some clouds put the name of a load balancer in this variable.
        variable = os.environ.get("KUBERNETES_SERVICE_HOST", "")
        return await self._guard.addresses_in_pod("kubernetes.default.svc") or [variable]

    async def _listed(self, resource: Resource, field: str) -> list[Network]:
        found: list[Network] = []
        query = {"limit": str(PAGE)}
        while page := await self._read(resource.path(), query):
            for item in page.get("items") or ():
                found += _networks(item.get("spec", {}).get(field) or ())
            query["continue"] = page.get("metadata", {}).get("continue")
            if not query["continue"]:
                break
        return found

    async def _read(self, path: str, query: dict[str, str]) -> Json | None:
        """None if this cluster does not serve the path, or this release may not read it."""
        try:
            return await self._api.request("GET", path, query=query)
        except ApiError as error:
            if error.status in (403, 404):
                return None
            raise


def _networks(cidrs: Iterable[str]) -> list[Network]:
    networks = []
    for cidr in cidrs:
        with suppress(ValueError):
            networks.append(ip_network(cidr, strict=False))
    return networks


def _guessed(
    hosts: Iterable[str], range_of: Callable[[Address], Network], unless_in: Sequence[Network]
) -> list[Network]:
    addresses = filter(None, map(literal, hosts))
    return [range_of(each) for each in addresses if not any(each in known for known in unless_in)]


def _service_range(api_service: Address) -> Network:
    """The `kubernetes` Service has the first address of its range. This is the widest such range."""
    network = ip_network(api_service)
    while network.prefixlen > _WIDEST_SERVICE_PREFIX[network.version]:
        if int(network.supernet().network_address) < int(api_service) - 1:
            break
        network = network.supernet()
    return network


def _pod_range(own: Address) -> Network:
    return ip_network(f"{own}/{_USUAL_POD_PREFIX[own.version]}", strict=False)
