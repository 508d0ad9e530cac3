"""The launches that the operator would make of a manifest, by its own rules and with no cluster."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from basalt.api.cron_jobs.from_cron_job import merged_spec
from basalt.api.duty import Duty
from basalt.api.instant import stamp
from basalt.api.names import Kind
from basalt.api.status.rows import RowProgress
from basalt.api.status.run import Item
from basalt.api.status.summary import Status
from basalt.cadence import Cadence
from basalt.cadence.errors import Invalid
from basalt.cadence.rows import RowCadences
from basalt.cli.manifests.objects import Manifest
from basalt.core import definition
from basalt.core.duty import assigning
from basalt.core.identity import digest, item_key
from basalt.core.launch import Launch, Origin
from basalt.core.row_requests import Cursor, FanOut, Gate
from basalt.core.row_slots import LOOK_AHEAD, Choice
from basalt.core.state import Handover, Snapshot
from basalt.core.takeover import take_over
from basalt.core.turn import Turn, View
from basalt.finders.row_source import Row, Wanted
from basalt.runtime.sweeps.parcels import Entry, Packer
from basalt.runtime.sweeps.portions import Sorter


class NoLaunch(ValueError):
    """Says why there is nothing to print."""


def stand_in_uid(kind: str, namespace: str, name: str) -> str:
    """Each object has its own, so that a handler takes no two launches for the same run."""
    return f"00000000-0000-0000-0000-{digest(kind, namespace, name)}"


def view_of(
    manifest: Manifest, namespace: str, cadence: Cadence, groups: Sequence[str], fleet: str | None, now: int
) -> View:
    """The object as an operator has it just after its creation. `cadence` has its Calendar or its rounds."""
    home, name = manifest.key(namespace)
    uid = stand_in_uid(manifest.body["kind"], home, name)
    metadata = {"namespace": home, "name": name, "uid": uid, "generation": 1, "creationTimestamp": stamp(now)}
    spec = merged_spec(manifest.spec, manifest.cron_job.body) if manifest.cron_job else manifest.spec
    body = {"metadata": {**metadata, "annotations": manifest.annotations}, "spec": spec}
    read = definition.read(Kind(manifest.body["kind"]), body)
    read = replace(read, plan=replace(read.plan, cadence=cadence))
    state = take_over(read, Status(groups=list(groups) or None), Handover(now, now, now))
    seen = Snapshot(read, "", {}, {}, (), duty=Duty(fleet, "", start=now) if fleet else None)
    turn = Turn(state, seen, now)
    if assigning.is_used(state, seen):
        assigning.begin(turn)
    return turn


def launches(view: View, rows: Sequence[Row], after: int) -> list[Launch]:
    """Those of the first slot after that instant. With `forEach`, each row has a first slot of its own."""
    plan = view.plan
    assert plan.cadence
    if plan.find and not rows:
        raise NoLaunch("launches once for each item, so give one with --item")
    rows = sorted(rows, key=lambda row: row[0] or "")  # A source gives each tenant's rows together.
    if plan.rows:
        return list(_of_rows(view, plan.cadence, rows, after))
    if (slot := plan.cadence.next_after(after)) is None:
        raise NoLaunch("has no slot left; give an earlier instant with --at")
    launch = view.launch_of(view.slot_run(slot))
    if plan.find is None:
        return [launch]
    run = replace(launch, origin=Origin.ITEM, id_field=plan.id_field, timeout=None)
    items = {Item(row[1], row[0]): row[2] for row in rows}
    entries = [
        Entry(item, item_key(item), is_number, previous=run.previous) for item, is_number in items.items()
    ]
    return [parcel.launch for parcel in Packer(run, plan.batch).pack(entries)]


def _first_slot(cadence: Cadence, row: Row, after: int) -> int:
    _, key, _, zone, cron, since, _, _ = row
    if since is not None and since > after:
        after = int(since - 0.001)
    try:
        slot = RowCadences(cadence).next_after(zone, cron, after, after + LOOK_AHEAD)
    except Invalid as fault:
        raise NoLaunch(f"the row {key} is never due, as its {fault.detail}") from None
    if slot is None:
        why = "needs a cron of its own" if cadence.fields.no_frequency and not cron else "has no slot left"
        raise NoLaunch(f"the row {key} {why}")
    return slot


def _of_rows(view: View, cadence: Cadence, rows: Sequence[Row], after: int) -> Iterator[Launch]:
    assert view.plan.rows
    source = view.plan.rows.source
    due: defaultdict[int, list[Row]] = defaultdict(list)
    for row in rows:
        due[_first_slot(cadence, row, after)].append(row)
    for slot in sorted(due):
        run = replace(view.launch_of(view.slot_run(slot)), origin=Origin.ITEM, id_field=source.id_field)
        cursor, gate = Cursor("rows", slot, ()), Gate(run.run_id, forbids=False)
        order = FanOut(run, source, cadence, slot, None, None, None, cursor, RowProgress(), gate)
        sorter, start = Sorter(order, Wanted(Choice(cadence, slot, None)), lambda _: None), 0
        while start < len(due[slot]):
            portion = sorter.portion(due[slot], start, len(rows), None)
            for each in portion.left_out:
                raise NoLaunch(f"the row {each.item.id} fails, as {each.fault}")
            yield from (parcel.launch for parcel in portion.parcels)
            start = portion.end
