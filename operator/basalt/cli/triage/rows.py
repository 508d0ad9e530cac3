"""What status says of the rows of a Schedule with `forEach`, in words."""

from basalt.cli import output
from basalt.cli.live.bodies import salvaging
from basalt.cluster.client import Json

_COUNTS = ("sent", "failed", "missed", "skipped")


def has_rows(body: Json) -> bool:
    return "forEach" in body.get("spec", {})


def have_own_times(body: Json) -> bool:
    """Whether the spec's cadence is not the whole timetable. Only the operator has seen the rows."""
    return has_rows(body) and _own_times(body)


@salvaging
def _own_times(body: Json) -> bool:
    return bool((body.get("status") or {}).get("rows", {}).get("ownTimes"))


def name_of(row: Json) -> str:
    return f"row {row['id']}" + (f" of tenant {row['tenantId']}" if row.get("tenantId") else "")


def faults(rows: list[Json]) -> list[str]:
    return [f"{name_of(row)}: {row['message']}" for row in rows]


def progress(run: Json) -> tuple[int, int | None]:
    """How many rows the run has dealt with, and how many are due, once that is known."""
    counts = run.get("rows", {})
    return sum(counts.get(each, 0) for each in _COUNTS), counts.get("total")


def summed_up(run: Json) -> str:
    """A run's progress, or once it has ended its counts. Empty if status has neither."""
    if "item" in run:
        return name_of(run["item"])
    if "rows" not in run:
        return ""
    others = [f"{count:,} {each}" for each in _COUNTS[1:] if (count := run["rows"].get(each))]
    if "outcome" in run:
        return ", ".join([f"{run['rows'].get('sent', 0):,} sent", *others])
    done, total = progress(run)
    return ", ".join([f"{done:,} so far" if total is None else f"{done:,} of {max(total, done):,}", *others])


@salvaging
def going_out(body: Json) -> list[Json]:
    """The active runs that have rows, oldest first."""
    active = (body.get("status") or {}).get("active", ()) if has_rows(body) else ()
    return [run | {"summary": summed_up(run)} for run in active if "rows" in run]


def bad_rows(status: Json) -> str | None:
    """The rows that are never due, because their zone or their cron cannot be read."""
    found = status.get("rows", {})
    if not (count := found.get("bad")):
        return None
    return "; ".join([f"{output.counted(count, 'row')} cannot be served", *faults(found.get("badRows", []))])
