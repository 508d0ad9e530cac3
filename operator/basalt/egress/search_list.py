"""The names that a Pod's resolver would try for a host, in order.

The operator's own search list starts with the operator's namespace. An object's hosts must be looked up with
the object's namespace in that place, so the search is done here and not by the system resolver.
"""

from collections.abc import Sequence
from pathlib import Path

NDOTS = 5
"""The kubelet's setting. A name with this many dots is tried as it is before any search domain."""


def search_domains(resolver_settings: Path = Path("/etc/resolv.conf")) -> list[str]:
    """This process's own search list."""
    text = resolver_settings.read_text(errors="replace") if resolver_settings.exists() else ""
    lists = [words[1:] for line in text.lower().splitlines() if (words := line.split())[:1] == ["search"]]
    return [name for word in (lists[-1] if lists else ()) if (name := word.rstrip("."))]


class SearchList:
    """In a Pod, `domains` is NAMESPACE.svc.CLUSTER, svc.CLUSTER, CLUSTER, and then the node's own domains."""

    def __init__(self, domains: Sequence[str]) -> None:
        found = [name[4:] for name in domains if name.startswith("svc.") and name[4:] in domains]
        self.in_pod = bool(found)
        # The last match, because the operator's namespace may itself be named "svc".
        self.cluster_domain = found[-1] if found else "cluster.local"
        self._node_domains = domains[domains.index(self.cluster_domain) + 1 :] if found else ()

    def short(self, host: str) -> str:
        """One spelling for each name: a Service's ends in `.svc`, and a Pod's in `.pod`."""
        name = host.lower().removesuffix(".")
        bare = name.removesuffix(f".{self.cluster_domain}")
        return bare if is_cluster_name(bare) else name

    def candidates(self, namespace: str, host: str) -> list[str]:
        """What to ask the resolver for. Names of a shape that cluster DNS never serves are left out."""
        name = self.short(host)
        if is_cluster_name(name) and name.count(".") > 1:
            return [f"{name}.{self.cluster_domain}."]
        dots = name.count(".")
        # Outside a Pod there is no final dot, so that /etc/hosts and the machine's search list apply.
        as_written = [f"{name}." if self.in_pod else name] if dots else []
        if dots and host.endswith("."):
            return [f"{name}."]
        # Cluster DNS serves SERVICE.NAMESPACE.svc and HOSTNAME.SERVICE.NAMESPACE.svc.
        services = [each for each in (f"{name}.{namespace}", name) if each.count(".") in (1, 2)]
        searched = [f"{each}.svc.{self.cluster_domain}." for each in services]
        searched += [f"{name}.{domain}." for domain in self._node_domains]
        return as_written + searched if dots >= NDOTS else searched + as_written


def is_cluster_name(short_name: str) -> bool:
    return short_name.endswith((".svc", ".pod"))
