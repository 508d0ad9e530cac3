"""Decides which addresses an object may have the operator dial.

The operator sits elsewhere in the network than the object's own Pods, so a URL could reach what its author
cannot. The verdict is on the address, and callers dial exactly the addresses that `resolve` gives them.
"""

import asyncio
import re
from bisect import bisect_right
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from ipaddress import (
    IPv4Address,
    IPv4Network,
    IPv6Address,
    IPv6Network,
    collapse_addresses,
    ip_address,
    ip_network,
)

from basalt.api.reasons import Problem, Reason
from basalt.egress.names import TIMEOUT, Answer, Names, ResolverDown
from basalt.egress.refusal import Refusal
from basalt.egress.search_list import SearchList, is_cluster_name, search_domains

Address = IPv4Address | IPv6Address
Network = IPv4Network | IPv6Network

# AWS, Google and Oracle over IPv6; Alibaba; Azure's host agent; Oracle's older address.
_METADATA = tuple(
    map(
        ip_network,
        (
            "fd00:ec2::/32",
            "fd20:ce::254",
            "fd00:c1::a9fe:a9fe",
            "100.100.100.200",
            "168.63.129.16",
            "192.0.0.192",
        ),
    )
)
_GKE_SERVICES = IPv4Network("34.118.224.0/20")
"""Google gives this range to the Services of every GKE cluster, and does not route it on the internet."""
_THIS_HOST = ip_network("0.0.0.0/8")
# NAT64, its local-use range, and the IPv4-compatible and IPv4-translated forms.
_ENDS_IN_IPV4 = tuple(map(ip_network, ("64:ff9b::/96", "64:ff9b:1::/48", "::/96", "::ffff:0:0:0/96")))
_LOCALHOST = Answer("localhost", ("127.0.0.1", "::1"))
_HOST_NAME = re.compile(r"(?=.{1,253}$)([a-z0-9_-]{1,63}\.)*(?!(\d+|0x[0-9a-f]*)$)[a-z0-9_-]{1,63}")
"""The last label is no number: resolvers read `2130706433`, `127.1` and `0x7f.1` as addresses."""
_PATTERN = re.compile(r"[a-z0-9_.*?-]+")


class Guard:
    """`allowed` holds host patterns and CIDRs. `api_servers` holds the API server's addresses or host names.

    Raises ValueError for an entry of `allowed` that is neither.
    """

    def __init__(self, allowed: Sequence[str] = (), api_servers: Sequence[str] = ()) -> None:
        self._search = SearchList(search_domains())
        self._short = self._search.short
        self._cluster_ranges: list[Network] = [_GKE_SERVICES]
        self._ranges_known = asyncio.Event()
        self._ranges_known.set()
        self._names = Names()
        self._networks = []
        self._patterns = []
        for entry in allowed:
            try:
                self._networks.append(ip_network(entry, strict=False))
            except ValueError:
                if not _PATTERN.fullmatch(entry.lower()):
                    raise ValueError(
                        f"{entry!r} is no host pattern (*.corp.example) and no CIDR (10.0.0.0/8)"
                    ) from None
                self._patterns.append(self._short(entry))
        self._api_addresses = {_unwrap(address) for host in api_servers if (address := literal(host))}
        self._api_names = {self._short(host) for host in api_servers if not literal(host)}

    def expect_cluster_ranges(self) -> None:
        """Let `resolve` take no address for public until `set_cluster_ranges` has been called."""
        self._ranges_known.clear()

    def set_cluster_ranges(self, ranges: Sequence[Network]) -> list[Network]:
        """Treat these as private from now on. Returns them merged and sorted."""
        merged: list[Network] = [
            *collapse_addresses([_GKE_SERVICES, *(each for each in ranges if isinstance(each, IPv4Network))]),
            *collapse_addresses(each for each in ranges if isinstance(each, IPv6Network)),
        ]
        self._cluster_ranges = merged
        self._ranges_known.set()
        return merged

    def check(self, namespace: str, host: str, address: str, canonical: str | None = None) -> Problem | None:
        """Why `host`, which resolved to `address` by way of the name `canonical`, is closed. Does no I/O.

        `host` is an address, a Service of the namespace, or a name that needs no search domain.
        """
        real = _unwrap(ip_address(address))
        if any(real in network for network in self._networks):
            return None
        asked = self._qualify(namespace, host)
        final = self._short(canonical or asked)
        names = {asked, final}
        cidr = f"{real}/{real.max_prefixlen}"
        if kind := self._sensitive(real, names):
            return _closed(host, kind, cidr)
        if self._is_public(real) and not is_cluster_name(final):
            return None
        if literal(host):
            return _closed(host, "a private address", cidr)
        # An ExternalName Service is only an alias, so the name that it leads to must be the namespace's too.
        if all(name.endswith(f".{namespace}.svc") for name in names):
            return None
        if self._matches(asked) or (asked.endswith(".svc") and self._matches(final)):
            return None
        return _closed(host, f"a private address, and no Service of namespace {namespace}", asked)

    async def resolve(self, namespace: str, host: str, label: str = "the URL") -> list[str]:
        """The open addresses of `host`, at least one: dial these, and never the name. Raises Refusal."""
        name, answer = await self._answer(namespace, host, label)
        for api_name in self._api_names - {"localhost"}:
            with suppress(ResolverDown):
                if api := await self._names.look_up("", api_name):
                    self._api_addresses.update(_unwrap(ip_address(each)) for each in api.addresses)
        if not self._ranges_known.is_set():
            await self._wait_for_ranges(answer)
        # A pattern may also name the host as the URL has it, such as redis.shared for redis.shared.svc.
        if "." in (written := self._short(host)) and self._matches(written):
            name = written
        verdicts = {each: self.check(namespace, name, each, answer.canonical) for each in answer.addresses}
        if addresses := [address for address, problem in verdicts.items() if problem is None]:
            return addresses
        raise Refusal(next(filter(None, verdicts.values())))

    def leaves_the_cluster(self, address: str) -> bool:
        """Whether the way to an address leads over the internet. Does no I/O."""
        return self._is_public(_unwrap(ip_address(address)))

    async def addresses_in_pod(self, name: str) -> Sequence[str]:
        """What the operator's own resolver says of a name, unjudged. Nothing if it runs outside a Pod."""
        with suppress(ResolverDown):
            if self._search.in_pod and (answer := await self._names.look_up("", name)):
                return answer.addresses
        return ()

    async def _answer(self, namespace: str, host: str, label: str) -> tuple[str, Answer]:
        """The first name on the namespace's search list that exists, and what it stands for."""
        if address := literal(host):
            return host, Answer(host, (str(address),))
        if not _HOST_NAME.fullmatch(self._short(host)):
            message = f"the host of {label} is no host name, and no IP address in its usual form"
            raise Refusal(Problem(Reason.DESTINATION_REFUSED, message))
        if self._short(host) == "localhost":
            return host, _LOCALHOST
        for candidate in self._search.candidates(namespace, host):
            name = self._short(candidate)
            try:
                if answer := await self._names.look_up(namespace, candidate):
                    return name, answer
            except ResolverDown:
                # Going on could send the password for the Service db.shop to whoever owns the domain db.shop.
                if self._search.in_pod and is_cluster_name(name):
                    break
        raise Refusal(Problem(Reason.BACKEND_UNAVAILABLE, f"the host name of {label} does not resolve"))

    async def _wait_for_ranges(self, answer: Answer) -> None:
        if any(self._is_public(_unwrap(ip_address(each))) for each in answer.addresses):
            try:
                await asyncio.wait_for(self._ranges_known.wait(), TIMEOUT)
            except TimeoutError:
                message = "the operator has not yet read the cluster's address ranges from the API server"
                raise Refusal(Problem(Reason.BACKEND_UNAVAILABLE, message)) from None

    def _is_public(self, address: Address) -> bool:
        if not address.is_global or (isinstance(address, IPv6Address) and address.is_site_local):
            return False
        # Each of thousands of Nodes may have a range of its own.
        after = bisect_right(
            self._cluster_ranges,
            (address.version, address),
            key=lambda network: (network.version, network.network_address),
        )
        return not (after and address in self._cluster_ranges[after - 1])

    def _matches(self, name: str) -> bool:
        return any(fnmatchcase(name, pattern) for pattern in self._patterns)

    def _sensitive(self, address: Address, names: set[str]) -> str | None:
        if address.is_loopback or address.is_unspecified or address in _THIS_HOST:
            return "a loopback address"
        if address.is_link_local or any(address in network for network in _METADATA):
            return "a link-local or cloud metadata address"
        if address in self._api_addresses or names & {"kubernetes.default.svc", *self._api_names}:
            return "the Kubernetes API server"
        return "a multicast address" if address.is_multicast else None

    def _qualify(self, namespace: str, host: str) -> str:
        name = self._short(host)
        return name if "." in name or ":" in name or name == "localhost" else f"{name}.{namespace}.svc"


def literal(host: str) -> Address | None:
    """The address that a host spells out, if it does."""
    try:
        # An IPv6 zone, as in fe80::1%eth0, would name one of the operator's interfaces.
        return None if "%" in host else ip_address(host)
    except ValueError:
        return None


def _unwrap(address: Address) -> Address:
    """The IPv4 address that an IPv6 one leads to, if it does."""
    if isinstance(address, IPv4Address) or address.is_loopback or address.is_unspecified:
        return address
    if any(address in network for network in _ENDS_IN_IPV4):
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address


def _closed(host: str, kind: str, value: str) -> Problem:
    advice = f"to open it, run the operator with --allow-destination {value}"
    return Problem(Reason.DESTINATION_REFUSED, f"{host[:64]} is {kind}; {advice}")
