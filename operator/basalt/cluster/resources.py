"""The Kubernetes resources that Basalt touches, and what it must be allowed to do with each."""

from dataclasses import dataclass
from functools import cache

from basalt.api import names
from basalt.api.names import Kind, SharedKind


@dataclass(frozen=True, slots=True)
class Resource:
    group: str
    version: str
    plural: str

    @property
    def root(self) -> str:
        return f"/apis/{self.group}/{self.version}" if self.group else f"/api/{self.version}"

    def path(self, namespace: str | None = None, name: str | None = None) -> str:
        scope = f"/namespaces/{namespace}" if namespace else ""
        return f"{self.root}{scope}/{self.plural}{f'/{name}' if name else ''}"

    def __str__(self) -> str:
        return f"{self.plural}.{self.group}" if self.group else self.plural


@cache
def custom(kind: str) -> Resource:
    return Resource(names.GROUP, names.VERSION, f"{kind.lower()}s")


KINDS = {kind: custom(kind) for kind in Kind}
"""The kinds that are scheduled."""
CALENDARS = custom("Calendar")
GROUPS = custom(SharedKind.GROUP)
REFERENCED: tuple[Resource, ...] = (CALENDARS, GROUPS)
"""Basalt's other kinds. The scheduled ones are served even if these have no CRD."""
CUSTOM = (*KINDS.values(), *REFERENCED)
JOBS = Resource("batch", "v1", "jobs")
CRON_JOBS = Resource("batch", "v1", "cronjobs")
PODS = Resource("", "v1", "pods")
SECRETS = Resource("", "v1", "secrets")
EVENTS = Resource("", "v1", "events")
QUOTAS = Resource("", "v1", "resourcequotas")
NAMESPACES = Resource("", "v1", "namespaces")
NODES = Resource("", "v1", "nodes")
SERVICES = Resource("", "v1", "services")
SERVICE_CIDRS = Resource("networking.k8s.io", "v1", "servicecidrs")
LEASES = Resource("coordination.k8s.io", "v1", "leases")

PERMISSIONS: dict[Resource, tuple[str, ...]] = {
    **dict.fromkeys(KINDS.values(), ("get", "list", "watch", "patch")),
    CALENDARS: ("list", "watch"),
    GROUPS: ("get", "list", "watch", "patch"),
    **{Resource(names.GROUP, names.VERSION, f"{each.plural}/status"): ("patch",) for each in CUSTOM},
    JOBS: ("get", "list", "watch", "create", "patch", "delete"),
    CRON_JOBS: ("get", "list", "watch"),
    Resource("batch", "v1", "cronjobs/status"): ("patch",),
    PODS: ("list", "watch", "patch", "delete"),
    SECRETS: ("get",),
    EVENTS: ("list", "create"),
    QUOTAS: ("list",),
    LEASES: ("list",),
}
"""In each namespace that the operator serves."""

RANGE_PERMISSIONS: dict[Resource, tuple[str, ...]] = {
    SERVICE_CIDRS: ("list",),
    NODES: ("list",),
    SERVICES: ("get",),
}
"""Optional, and granted only with all namespaces. The one Service that is read is `kubernetes`."""

LABEL_PERMISSIONS: dict[Resource, tuple[str, ...]] = {NAMESPACES: ("list",)}
OWN_LABEL_PERMISSIONS: dict[Resource, tuple[str, ...]] = {NAMESPACES: ("get",)}
"""With all namespaces, and in each of some. Only a group that selects namespaces by their labels needs it."""

UNSERVED_HOME_PERMISSIONS: dict[Resource, tuple[str, ...]] = {
    GROUPS: ("list",),
    Resource(names.GROUP, names.VERSION, f"{GROUPS.plural}/status"): ("patch",),
}
"""Optional. In the Lease's namespace, if the operator does not serve it."""

LEASE_PERMISSIONS: dict[Resource, tuple[str, ...]] = {LEASES: ("get", "list", "watch", "create", "update")}
"""In the Lease's namespace."""
