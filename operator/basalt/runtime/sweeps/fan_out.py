"""One run of forEach: read the rows that are due, in the order of their keys, and launch each once.

The run's progress says which spans of that order are still to do. A row keeps its place in the order whatever
else about it is edited, so no row is met twice.

* Redis keeps the progress in the mark, and one script compares it, pushes some messages and sets it. So only
  one of two leaders can push those messages, and the other learns how far the run has got.
* Any other backend gets single launches, and status keeps the progress. A launch stays in it as a span until
  its receipt has come. A new leader repeats what status lacks, under the same ids.
"""

import asyncio
import math
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import cache

from pydantic import TypeAdapter, ValidationError

from basalt.api.finders.for_each import DEFAULT_CALLS, DEFAULT_JOBS
from basalt.api.reasons import Problem, Reason
from basalt.api.status.rows import MAX_NAMED, RowProgress, Span
from basalt.core.identity import digest
from basalt.core.launch import Accepted, Failed, Refused
from basalt.core.row_requests import Elsewhere, FanOut, Obstacle, Progressed, Step, Stepped
from basalt.core.row_slots import Choice
from basalt.finders.finder import item_at, place_after
from basalt.finders.row_source import Row, RowSource, Selected, TooManyRows, Wanted
from basalt.runtime.sweeps.outlet import Lane, Outlet, Port, problem_of
from basalt.runtime.sweeps.parcels import Parcel
from basalt.runtime.sweeps.portions import Portion, Sorter, keys_in, with_failures, with_left_out
from basalt.runtime.sweeps.surveys import one_row

MAX_JOBS = 10_000
MESSAGES = 400
"""The most that go to a broker at once."""
FIRST_PAGE = 1000
PAGE = 10_000
PAGE_BYTES = 8 * 1024 * 1024
"""What a full page is taken to need in memory."""
FRESH = 25
"""A page is read again after this many seconds, so that an edit has effect within a minute."""
POLL = 0.25
REPORT = 0.25
MAX_REFUSED = 8
"""This many refusals are taken for an outage, and the run tries again later."""
MAX_HELD = 100
MAX_SPANS = 32


class _Stop(Exception):
    def __init__(self, problem: Problem | None = None, hopeless: bool = False) -> None:
        self.problem, self.hopeless = problem, hopeless


@cache
def _stored() -> TypeAdapter[RowProgress]:
    return TypeAdapter(RowProgress)


def _joined(spans: Sequence[Span]) -> tuple[Span, ...] | None:
    joined: list[Span] = []
    for span in spans:
        last = joined[-1] if joined else None
        if last and last.until and last.until == span.after and (last.only is None) == (span.only is None):
            joined[-1] = Span(last.after, span.until, span.only and f"{last.only}{span.only}")
        else:
            joined.append(span)
    return tuple(joined) or None


def _place(row: Row) -> str:
    return place_after(row[0], row[1])


async def fan_out(
    order: FanOut, source: RowSource, port: Port, lane: Lane, report: Callable[[Progressed], object]
) -> Progressed:
    """Go on with the run for as long as it can. Only cancellation is raised."""
    outlet = Outlet(port, lane)
    run = _Run(order, source, port, lane, outlet, report)
    try:
        try:
            await run.go()
            stop = _Stop()
        except _Stop as raised:
            stop = raised
        except Exception as error:
            stop = _Stop(problem_of(error), hopeless=isinstance(error, TooManyRows))
        lane.leave_line(port)
        await source.close()
        while outlet.under_way:
            await run.pause(60)
        run.take_receipts()
        return Progressed(run.progress, True, stop.problem or run.refusal, stop.hopeless, run.is_exact)
    finally:
        outlet.close()
        await source.close()


class _Run:
    def __init__(
        self,
        order: FanOut,
        source: RowSource,
        port: Port,
        lane: Lane,
        outlet: Outlet,
        report: Callable[[Progressed], object],
    ) -> None:
        self._order, self._source, self._port, self._lane = order, source, port, lane
        self._outlet, self._report = outlet, report
        self._wanted = Wanted(
            Choice(order.cadence, order.slot, order.catching_up), order.item, bool(order.spread)
        )
        self._sorter = Sorter(order, self._wanted, self._obstacle)
        self._ahead = order.progress
        """The progress, without the spans of the parcels that are `_open`."""
        self._open: dict[Parcel, Span] = {}
        """Under way, held or refused."""
        self._held: list[Parcel] = []
        self._refused = 0
        self.refusal: Problem | None = None
        self._cursor: bytes | None = None
        """What the mark holds. None if the backend keeps no mark."""
        self.is_exact: bool | None = None
        self._reported, self._report_at = Progressed(order.progress), 0.0
        action = order.launch.action
        self._makes_jobs, self._is_queue = action.job_template is not None, action.queue is not None
        self._parallelism = order.source.parallelism or (DEFAULT_JOBS if self._makes_jobs else DEFAULT_CALLS)
        self._batch = order.source.batch or 1

    @property
    def progress(self) -> RowProgress:
        if not self._open:
            return self._ahead
        ahead, behind = self._ahead.to_do or (), self._open.values()
        # The next try goes on past the rows that were refused, for as long as status can list them.
        past = self.refusal and len(ahead) < MAX_SPANS
        return replace(self._ahead, to_do=_joined([*ahead, *behind] if past else [*behind, *ahead]))

    async def go(self) -> None:
        if self._is_queue:
            self._cursor = b""
            await self._step(self._ahead, (), new=b"")
        if self._ahead.to_do:
            self._go_on()
            async with self._port.reading(0):
                await self._begin(await self._source.select(self._wanted))
        size = FIRST_PAGE
        while self._ahead.to_do:
            await self._serve_a_page(self._ahead.to_do[0], size)
            size = PAGE
        while self._held:
            await self._wait_for_room(for_a_new_row=False)
            await self.pause(POLL)

    # Beginning.

    async def _begin(self, selected: Selected) -> None:
        progress, order = self._ahead, digest(selected.order)
        if progress.order not in (None, order) and any(s.after or s.until for s in progress.to_do or ()):
            why = "the source's id or tenant_id has another type now, so it is not known which rows are left"
            raise _Stop(Problem(Reason.DEFINITION_CHANGED, why), hopeless=True)
        self._ahead = progress = replace(progress, order=order)
        if progress.to_do != (Span(),) or progress.done:
            return
        total, unusable = selected.total, selected.unusable
        if self._wanted.item:
            if isinstance(found := await one_row(self._source, self._wanted), str):
                raise _Stop(Problem(Reason.ITEM_FAILED, found), hopeless=True)
            total = 1
        elif total is None and (self._makes_jobs or self._order.spread):
            total = await self._count()
        if self._makes_jobs and (total or 0) > MAX_JOBS and not selected.all_overtaken:
            why = f"over {MAX_JOBS:,} rows are due, which is the limit for Jobs; use a queue"
            raise _Stop(Problem(Reason.FIND_FAILED, why), hopeless=True)
        self._ahead = replace(
            progress,
            total=None if total is None else total + unusable.count,
            failed=unusable.count,
            failures=tuple(unusable.named[:MAX_NAMED]) or None,
        )
        if selected.all_overtaken and not self._makes_jobs:
            await self._commit(replace(self._ahead, missed=total or 0, to_do=None), ())
        self._tell()

    async def _count(self) -> int:
        total, page = 0, await self._source.read(None, None, FIRST_PAGE)
        while True:
            total += sum(map(self._wanted.takes, page.rows))
            if page.is_last:
                return total
            page = await self._source.read(item_at(_place(page.rows[-1])), None, FIRST_PAGE)

    # Going through the rows.

    async def _serve_a_page(self, span: Span, size: int) -> None:
        """A run that must wait for room or for its pace holds only a small page, and no connection."""
        is_quick = self._is_queue and not self._is_paced()
        if not is_quick:
            await self._wait_for_the_pace()
            rate = (self._ahead.total or 0) / (self._order.spread or math.inf)
            size = min(size, max(int(rate * FRESH) or FIRST_PAGE, 100))
        async with AsyncExitStack() as share:
            await share.enter_async_context(
                self._port.reading(PAGE_BYTES if is_quick and size == PAGE else 0)
            )
            page = await self._source.read(
                item_at(span.after), item_at(span.until), max(size, 2 * self._batch)
            )
            if not is_quick:
                await self._source.close()
                await share.aclose()
            await self._serve(page.rows, page.is_last, span.only)

    async def _serve(self, rows: Sequence[Row], is_last: bool, only: str | None) -> None:
        keys, stale_at, start = keys_in(only) if only else None, self._port.now() + FRESH, 0
        while True:
            most = min(await self._wait_for_the_pace(), await self._wait_for_room()) if rows else 0
            if start and self._port.now() > stale_at:
                return
            portion = self._sorter.portion(rows, start, most, keys)
            if not await self._launch(portion, rows, is_last and portion.end == len(rows)):
                return
            self._tell()
            await asyncio.sleep(0)
            # The next page can fill a batch that this one would leave short.
            if len(rows) - (start := portion.end) < (1 if is_last else self._batch):
                return

    async def _launch(self, portion: Portion, rows: Sequence[Row], ends_the_span: bool) -> bool:
        """Returns False if another leader has moved the cursor, so that the page is of no more use."""
        span, *later = self._ahead.to_do or ()
        rest = () if ends_the_span else (replace(span, after=_place(rows[portion.end - 1])),)
        progress = replace(with_left_out(self._ahead, portion.left_out), to_do=(*rest, *later) or None)
        if self._cursor is not None:
            return await self._commit(progress, portion.parcels)
        self._ahead, after, counted = progress, span.after, {each.index - 1 for each in portion.left_out}
        for parcel in portion.parcels:
            first, last = parcel.entries[0].index, parcel.entries[-1].index
            if any(index < first for index in counted):
                after, counted = (
                    _place(rows[first - 1]) if first else after,
                    {i for i in counted if i >= first},
                )
            only = span.only and "".join(entry.key for entry in parcel.entries)
            self._open[parcel] = Span(after, after := _place(rows[last]), only)
            if self._must_wait(parcel):
                self._held.append(parcel)
            else:
                self._outlet.send(parcel)
        return True

    # With a mark.

    async def _commit(self, progress: RowProgress, parcels: Sequence[Parcel]) -> bool:
        if self._cursor is None:
            self._ahead = progress
            return True
        progress = replace(progress, sent=progress.sent + sum(len(each.entries) for each in parcels))
        return await self._step(
            progress, parcels, _stored().dump_json(progress, exclude_none=True, by_alias=True)
        )

    async def _step(self, progress: RowProgress, parcels: Sequence[Parcel], new: bytes) -> bool:
        step = Step(self._order.cursor, self._cursor or b"", new)
        match await self._port.step(self._order.launch, step, [each.launch for each in parcels]):
            case None if self._cursor:
                raise _Stop(Problem(Reason.BACKEND_UNAVAILABLE, "the broker has changed; trying again"))
            case None:
                self._cursor = None
            case Refused(problem, maybe_sent):
                self.is_exact = False if maybe_sent and parcels else self.is_exact
                raise _Stop(problem)
            case Elsewhere(found):
                self._ahead, self._cursor = self._progress_in(found), found
                self.is_exact = True
                return False
            case Stepped(pushed, problem):
                self._ahead, self._cursor, self.is_exact = progress, new, True
                if items := [entry.item for each in parcels[pushed:] for entry in each.entries]:
                    progress = replace(progress, sent=progress.sent - len(items))
                    return await self._commit(
                        with_failures(progress, items, problem.message if problem else ""), ()
                    )
        return True

    def _progress_in(self, cursor: bytes | None) -> RowProgress:
        try:
            return _stored().validate_json(cursor or b"")
        except ValidationError:
            why = "its cursor in Redis cannot be read" if cursor else "the mark in Redis has closed it"
            raise _Stop(Problem(Reason.REPLY_LOST, f"may have been launched: {why}"), hopeless=True) from None

    # Waiting.

    def _is_paced(self) -> bool:
        return self._port.now() < self._order.launch.scheduled_at + (self._order.spread or -math.inf)

    async def _wait_for_the_pace(self) -> int:
        """Row n of N goes n/N of the way through `spread`. Returns how many launches may go."""
        total, spread = self._ahead.total, self._order.spread or 0
        while total and self._is_paced():
            taken = self._ahead.done + sum(len(each.entries) for each in self._open)
            began, now = self._order.launch.scheduled_at, self._port.now()
            if taken >= total:
                break
            if (due := began + spread * taken / total) <= now:
                return min((int((now - began) / spread * total) - taken) // self._batch + 1, MESSAGES) or 1
            await self._source.close()
            await self.pause(min(max(due - now, 0.1), 1))
            self._go_on()
        return MESSAGES

    def _room(self) -> int:
        if self._is_queue:
            free = max(MESSAGES // self._batch, 2) - len(self._outlet.under_way)
            return free if free >= len(self._outlet.under_way) else 0
        jobs = len(self._port.item_jobs().running) if self._makes_jobs else 0
        return self._parallelism - len(self._lane.under_way) - jobs

    async def _wait_for_room(self, for_a_new_row: bool = True) -> int:
        """Rows that were held go first. Returns how many launches may go."""
        lane, port = self._lane, self._port
        while True:
            self.take_receipts()
            self._go_on()
            ready = [each for each in self._held if not self._must_wait(each)]
            if not ready and not for_a_new_row:
                lane.leave_line(port)
                return 0
            if not ready and len(self._held) >= MAX_HELD:
                lane.leave_line(port)
            elif (room := self._room()) > 0 and (self._is_queue or not lane.line or lane.line[0] is port):
                lane.leave_line(port)
                for parcel in ready[:room]:
                    self._held.remove(parcel)
                    self._outlet.send(parcel)
                if room > len(ready):
                    return room - len(ready)
                continue
            elif port not in lane.line and not self._is_queue:
                lane.line.append(port)
            await self.pause(POLL)

    def _obstacle(self, key: str) -> Obstacle | None:
        return self._order.gate.obstacle(self._port.item_jobs(), key, self._port.now())

    def _must_wait(self, parcel: Parcel) -> bool:
        """Under Forbid, for the row's last Job, which another run may be creating at this moment."""
        if not (self._makes_jobs and self._order.gate.forbids):
            return False
        key = parcel.entries[0].key
        being_made = any(each.entries[0].key == key for each in self._lane.under_way)
        return being_made or self._obstacle(key) in (Obstacle.WAIT, Obstacle.SKIP)

    def _go_on(self) -> None:
        if self._refused >= MAX_REFUSED or not self._order.gate.is_open:
            raise _Stop

    async def pause(self, seconds: float) -> None:
        self.take_receipts()
        self._tell()
        await self._port.wait(min(seconds, REPORT) if self._reported.progress != self.progress else seconds)

    def take_receipts(self) -> None:
        sent = 0
        for parcel, receipt in self._outlet.landed():
            if isinstance(receipt, Accepted):
                sent += len(parcel.entries)
            elif isinstance(receipt, Failed):
                items = [entry.item for entry in parcel.entries]
                self._ahead = with_failures(self._ahead, items, receipt.problem.message)
                self._ahead = replace(
                    self._ahead, unanswered=self._ahead.unanswered or receipt.unanswered or None
                )
            else:
                self._refused, self.refusal = self._refused + 1, receipt.problem
                continue
            del self._open[parcel]
        if sent:
            self._ahead = replace(self._ahead, sent=self._ahead.sent + sent)

    def _tell(self) -> None:
        if (now := self._port.now()) < self._report_at:
            return
        waits = "rows wait for their earlier Jobs to end"
        news = Progressed(
            self.progress,
            problem=Problem(Reason.OVERLAP, waits) if self._held else None,
            is_exact=self.is_exact,
        )
        if news != self._reported:
            self._reported, self._report_at = news, now + REPORT
            self._report(news)
