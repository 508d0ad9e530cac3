"""Telling a standby from an object's status, and refusing what would launch work there by accident."""

import time
from collections.abc import Iterable

import click

from basalt.api import names
from basalt.api.duty import Assignment, Duty
from basalt.cli.live.bodies import status_of, title
from basalt.cli.live.connection import CommandError
from basalt.cluster.client import Json

force = click.option("--force", is_flag=True, help="Go ahead although this cluster stands by in its fleet.")


def assignment_of(body: Json) -> Assignment | None:
    """None for an object outside a fleet, whose status is then not parsed."""
    match body:
        case {"status": {"ledger": {"duty": {"fleet": str()}}}}:
            ledger = status_of(body).ledger
            return ledger.duty if ledger else None
    return None


def is_exempt(body: Json) -> bool:
    return bool((body["metadata"].get("annotations") or {}).get(names.EVERY_CLUSTER) == "true")


def stands_by(body: Json, now: float) -> bool:
    """Whether a request for a run of this object has to be forced."""
    assignment = assignment_of(body)
    return assignment is not None and not assignment.holds(now) and not is_exempt(body)


def require_duty(body: Json) -> None:
    if stands_by(body, time.time()):
        raise CommandError(
            f"this cluster stands by, so {title(body)} was not run; "
            "ask in the cluster that is on duty, or add --force"
        )


def _knows_its_slots(schedule: Json | None, is_on_duty: bool, now: float) -> bool:
    """Status says which slots have been served only once an operator has seen duty begin."""
    if schedule and (known := assignment_of(schedule)):
        return is_exempt(schedule) or (known.holds(now) and not known.standing_by)
    return is_on_duty or bool(schedule and (is_exempt(schedule) or "ledger" in schedule.get("status", {})))


def require_duty_to_hand_back(schedules: Iterable[Json | None], duties: Iterable[Duty]) -> None:
    """`schedules` has one for each CronJob, or None. Where there is no status, the Leases decide."""
    now = time.time()
    is_on_duty = all(each.holds(now) for each in duties)
    for schedule in schedules:
        if not _knows_its_slots(schedule, is_on_duty, now):
            raise CommandError(
                "this cluster stands by, so nothing was handed back: its CronJobs would repeat the slots "
                "of the cluster that is on duty. Keep them suspended, or add --force"
            )
