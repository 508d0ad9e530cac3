"""The cluster's duty. Outside a fleet, nothing is asked of the cluster for it, and nothing is imported."""

from typing import TYPE_CHECKING

from basalt.cli.duty.standby import assignment_of
from basalt.cli.live.leases import Leadership
from basalt.cluster.client import Api, Json

if TYPE_CHECKING:
    from basalt.cli.duty.report import Report, Told


class DutyInquiry:
    """Show it each object once, and then ask what it has found."""

    def __init__(self, report: "Report | None", doubt: str | None) -> None:
        self._report, self._doubt = report, doubt

    @classmethod
    async def begin(cls, api: Api, namespace: str | None, seen: Leadership) -> "DutyInquiry":
        if not any(duty for _, duty in seen.duties):
            return cls(None, seen.doubt)
        from basalt.cli.duty.report import look  # Slow to import.

        return cls(await look(api, namespace), None)

    def see(self, body: Json) -> None:
        if self._report is None and self._doubt and assignment_of(body):
            # Slow to import.
            from basalt.cli.duty.replicas import Replicas
            from basalt.cli.duty.report import Report

            self._report = Report([], Replicas(doubt=self._doubt), from_objects=True)
        if self._report:
            self._report.see(body)

    def told(self, now: float, everywhere: bool) -> "Told | None":
        return self._report.told(now, everywhere) if self._report else None
