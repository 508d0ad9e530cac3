"""What an admin chooses when starting the operator."""

from dataclasses import dataclass

from basalt.api.duty import Duty
from basalt.core.identity import digest


@dataclass(frozen=True, slots=True)
class Settings:
    namespaces: tuple[str, ...]
    """Empty for all."""
    lease_namespace: str
    shard_selector: str | None
    allowed_destinations: tuple[str, ...]
    listen: tuple[str, int] | None
    cluster_cidrs: tuple[str, ...] = ()
    """Service and Pod ranges, beside those that the operator learns from the cluster."""
    routine_status_rate: int = 20
    """How many status writes a second may go to runs that the mark in Redis also records."""
    stage_herds: bool = True
    cluster_name: str | None = None
    duty: Duty | None = None
    sts_endpoint: str | None = None

    @property
    def lease_name(self) -> str:
        """Replicas share a Lease exactly when they serve the same objects."""
        if not self.namespaces and not self.shard_selector:
            return "basalt"
        terms = sorted("".join((self.shard_selector or "").split()).split(","))
        return f"basalt-{digest(*sorted(self.namespaces), *terms, size=4)}"
