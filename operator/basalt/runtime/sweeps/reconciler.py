"""One run of a Reconciler: find a page, hand its items over, and remember how far that got.

The place to resume from moves only past items whose receipts have come. So however a sweep ends, the next
may repeat a few items, and passes over none.
"""

import asyncio
import time
from collections.abc import Container, Sequence

from basalt.api.reasons import Problem, Reason
from basalt.api.status.run import Item, Result
from basalt.core.identity import item_key
from basalt.core.launch import Accepted, Sweep, Swept
from basalt.egress import Egress
from basalt.finders import finder_for
from basalt.finders.finder import Finder, FindError, Page, Unreachable
from basalt.runtime.sweeps.outlet import Lane, Outlet, Port, problem_of
from basalt.runtime.sweeps.parcels import Entry, Packer

MAX_AT_ONCE = 200
"""Making this many launches holds the event loop for about 2 ms."""
GROWTH = 4
MAX_IDLE_PAGES = 1000


async def sweep(order: Sweep, egress: Egress, port: Port) -> Swept:
    """Do the run. Every fault ends up in the result: only cancellation is raised."""
    run = _Run(order, Outlet(port, Lane()))
    finder: Finder | None = None
    stop: Problem | None = None
    clock = asyncio.timeout(order.timeout)
    try:
        async with clock:
            finder = await finder_for(order.find, order.launch.owner, egress)
            await run.through(finder)
    except Exception as error:
        stop = run.time_out() if clock.expired() else problem_of(error)
    finally:
        if finder:
            await finder.close()
    return run.report(stop)


class _Run:
    def __init__(self, order: Sweep, outlet: Outlet) -> None:
        self._order = order
        self._outlet, self._packer = outlet, Packer(order.launch, order.batch)
        self._began = time.monotonic()
        self._resume = order.resume
        self._taken: set[int] = set()
        self._redispatched = self._failed = 0
        self._first_failure: tuple[Item, str] | None = None
        self._flaw: str | None = None
        # A timeout loses the launches under way, so they start at one and grow as time allows.
        self._at_once = 1
        self._has_sent = False
        self._opener: tuple[Item, str | None] | None = None
        """The first item of the run, while it is in flight, and the place after it."""

    async def through(self, finder: Finder) -> None:
        page = await self._first_page(finder)
        resumed = self._resume is not None
        visited = {hash(self._resume)}
        idle = found = 0
        # A run that is full still looks on to the next item, to learn whether it took the last.
        while await self._take(page):
            idle, found = 0 if self._found > found else idle + 1, self._found
            if page.next is None:
                if self._found or not resumed:
                    return
                # What lay beyond the last run has since been dealt with. Do not waste the turn.
                resumed, visited = False, set()
            if page.looped or hash(page.next) in visited:
                self._resume = None
                raise FindError("the cursor does not advance: a page led back to one that was already read")
            visited.add(hash(page.next))
            if idle >= MAX_IDLE_PAGES:
                raise FindError(f"{MAX_IDLE_PAGES} pages in a row had no new item, and none was the last")
            page = await finder.page(page.next, self._room + 1)

    @property
    def _found(self) -> int:
        return len(self._taken)

    @property
    def _room(self) -> int:
        return self._order.limit - self._found

    async def _first_page(self, finder: Finder) -> Page:
        """Give up the stored place only if it fails on both sides of a beginning that works."""
        wanted = self._room + 1
        try:
            return await finder.page(self._resume, wanted)
        except FindError as error:
            if self._resume is None or isinstance(error, Unreachable):
                raise
        beginning = await finder.page(None, wanted)
        try:
            return await finder.page(self._resume, wanted)
        except Unreachable:
            raise
        except FindError as error:
            self._flaw = f"started over, as the place where the last run stopped no longer works: {error}"
            self._resume = None
            return beginning

    async def _take(self, page: Page) -> bool:
        """Dispatch what there is room for, and say whether that was the whole page."""
        self._flaw = self._flaw or page.flaw
        done = 0
        while done < len(page.items):
            if not self._room:
                return False
            items = page.items[done : done + min(self._at_once * (self._order.batch or 1), self._room)]
            done += len(items)
            after = page.before(done) if done < len(page.items) else page.next
            items = [item for item in items if hash(item) not in self._taken]
            self._taken.update(map(hash, items))
            if busy := self._order.busy:
                items = [item for item in items if item_key(item) not in busy]
            if items:
                self._opener = None if self._has_sent else (items[0], after)
                await self._dispatch(items, page.numbers)
                self._opener, self._has_sent = None, True
            self._resume = after
            await asyncio.sleep(0)
        self._resume = page.next
        return True

    async def _dispatch(self, items: Sequence[Item], numbers: Container[Item]) -> None:
        parcels = self._packer.pack(
            [
                Entry(item, item_key(item), item in numbers, previous=self._order.launch.previous)
                for item in items
            ]
        )
        began = time.monotonic()
        for parcel in parcels:
            self._outlet.send(parcel)
        receipts = dict(await self._outlet.drained())
        for parcel in parcels:
            if isinstance(receipt := receipts[parcel], Accepted):
                self._redispatched += len(parcel.entries)
            else:
                self._fail(parcel.entries[0].item, receipt.problem.message, len(parcel.entries))
        now = time.monotonic()
        time_left = self._began + self._order.timeout - now
        fit_in_half = int(len(parcels) * time_left / 2 / max(now - began, 1e-6))
        self._at_once = max(1, min(self._at_once * GROWTH, fit_in_half, MAX_AT_ONCE))

    def _fail(self, item: Item, message: str, count: int = 1) -> None:
        self._failed += count
        self._first_failure = self._first_failure or (item, message)

    def time_out(self) -> Problem:
        message = f"stopped after {self._order.timeout:g}s"
        if self._opener:
            # It had a whole run to itself. Beginning with it again would starve every item after it.
            item, self._resume = self._opener
            self._fail(item, message)
            message += ", all spent on one item"
        return Problem(Reason.TIMED_OUT, f"{message}; the next run goes on from there")

    def report(self, stop: Problem | None) -> Swept:
        item, problem = None, stop
        if self._first_failure and (stop is None or stop.reason is Reason.TIMED_OUT):
            item, message = self._first_failure
            problem = stop or Problem(Reason.ITEM_FAILED, message)
        if problem is None and self._flaw:
            problem = Problem(Reason.FIND_FAILED, self._flaw)
        result = Result(
            name=self._order.launch.owner.name,
            found=self._found,
            redispatched=self._redispatched,
            failed=self._failed,
            skipped=False,
            truncated=self._resume is not None,
            duration_ms=round((time.monotonic() - self._began) * 1000),
            reason=problem.reason if problem else None,
            error=problem.message if problem else None,
        )
        return Swept(result, self._resume, item)
