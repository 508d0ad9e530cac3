"""One reading of `/metrics`, made a little at a time so that it never holds up a launch."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from dataclasses import dataclass, field

from prometheus_client import REGISTRY, Metric, generate_latest

from basalt.runtime.controller import Controller
from basalt.runtime.coverage import Coverage
from basalt.runtime.metrics import catalog, namespace_series, object_series, series


def coverage_families(coverage: Coverage) -> Iterator[Metric]:
    """Each has a series only while something is wrong. An empty `served_namespace` stands for all."""
    failing = catalog.WATCH_FAILING.family()
    for informer in coverage.failing:
        failing.add_metric([str(informer.resource), informer.namespace or ""], 1)
    unreadable = catalog.UNREADABLE_OBJECTS.family()
    for resource, store in {informer.resource: informer.store for informer in coverage.informers}.items():
        for namespace, count in Counter(store.unreadable.values()).items():
            unreadable.add_metric([str(resource), namespace], count)
    overlap = catalog.OVERLAP.family()
    for shared in coverage.overlapping:
        overlap.add_metric([shared or ""], 1)
    yield from (failing, unreadable, overlap)


@dataclass(frozen=True, slots=True)
class _Alone:
    """Lets the library write one family at a time."""

    family: Metric

    def collect(self) -> list[Metric]:
        return [self.family]


@dataclass(frozen=True, slots=True)
class Scraper:
    controller: Controller
    in_sync: Callable[[], bool]
    launch_backlog: Callable[[], int]
    more: Callable[[], Iterable[Metric]] = tuple
    _turn: asyncio.Lock = field(default_factory=asyncio.Lock)

    def _families(self) -> Iterator[Metric]:
        controller = self.controller
        yield catalog.LEADER.family(controller.leading)
        yield catalog.IN_SYNC.family(self.in_sync())
        if duty := controller.cache.duty:
            on_duty = catalog.ON_DUTY.family()
            on_duty.add_metric([duty.fleet, duty.cluster], duty.holds(controller.now()))
            yield on_duty
        yield catalog.OBJECTS.family(len(controller.cache.entries))
        backlog = catalog.BACKLOG.family()
        backlog.add_metric(["launches"], self.launch_backlog())
        backlog.add_metric(["objects"], controller.pending)
        backlog.add_metric(["statuses"], controller.unsaved)
        yield backlog
        yield from series.group_use(controller.cache.groups.by_namespace if controller.leading else {})
        yield from namespace_series.families(controller.cache.namespaces)
        yield series.internal_errors(controller.failing)
        yield from self.more()
        yield from REGISTRY.collect()

    def _pieces(self) -> Iterator[bytes]:
        for family in self._families():
            yield generate_latest(_Alone(family))
        if self.controller.leading:
            yield from map(str.encode, object_series.exposition(list(self.controller.cache.entries.values())))

    async def scrape(self) -> AsyncIterator[bytes]:
        for piece in self._pieces():
            if piece:
                yield piece
            async with self._turn:  # One piece to a turn of the loop, however many scrapes are going.
                await asyncio.sleep(0)
