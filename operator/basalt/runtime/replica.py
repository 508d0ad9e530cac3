"""One replica of the operator: its parts, wired together."""

import asyncio
import itertools
import logging
import os
import resource
import secrets
import signal
import socket
import time
from contextlib import AsyncExitStack, suppress
from functools import partial
from urllib.parse import urlsplit

from basalt.actions import outside
from basalt.actions.job import JobLauncher
from basalt.api import names
from basalt.api.names import SharedKind
from basalt.cluster import preflight
from basalt.cluster.client import Api, ApiError, Login
from basalt.cluster.informer import Informer
from basalt.cluster.lease import Lease
from basalt.cluster.peers import Peers
from basalt.cluster.resources import CALENDARS, CRON_JOBS, GROUPS, JOBS, KINDS, PODS
from basalt.cluster.watches import Watches
from basalt.core.effects import Effect
from basalt.core.state import State
from basalt.egress import Egress, Guard, Secrets
from basalt.egress.identities import Sts
from basalt.runtime.cache.entry import Entry
from basalt.runtime.calendars.worker import CalendarWorker
from basalt.runtime.controller import Controller
from basalt.runtime.coverage import Coverage
from basalt.runtime.cron_jobs.unserved import UnservedCronJobs
from basalt.runtime.egress.accounts import ServiceAccounts
from basalt.runtime.egress.admitted import Admitted
from basalt.runtime.egress.cluster_ranges import ClusterRanges
from basalt.runtime.egress.ready_identities import ReadyIdentities
from basalt.runtime.egress.secrets import read_secret
from basalt.runtime.garbage import collect_when_calm, tune_garbage_collector
from basalt.runtime.groups.namespaces import NamespaceReader
from basalt.runtime.groups.unserved import keep_telling
from basalt.runtime.launch.dispatch import JOB, Dispatcher
from basalt.runtime.launch.executor import Executor
from basalt.runtime.launch.operations import Operations
from basalt.runtime.launch.warm_up import warm_up_for_herds
from basalt.runtime.loop import Loop
from basalt.runtime.metrics import health, journal
from basalt.runtime.metrics.logs import crash_fields
from basalt.runtime.metrics.scrape import Scraper, coverage_families
from basalt.runtime.settings import Settings

RELEASE_TIMEOUT = 4
HOUSEKEEPING = 60

_log = logging.getLogger(__name__)


class Replica:
    def __init__(self, settings: Settings, login: Login) -> None:
        self._settings = settings
        self._api, self._lease_api = Api(login), Api(login)
        nonce = secrets.token_hex(4)
        self.identity = f"{socket.gethostname()}_{os.getpid()}_{nonce}"
        self.lease = Lease(self._lease_api, settings.lease_namespace, settings.lease_name, self.identity)
        self.controller = controller = Controller(self, time.time, nonce)
        controller.cache.groups.serve(settings.lease_namespace, settings.namespaces, settings.shard_selector)
        controller.cache.cluster_name, controller.cache.duty = settings.cluster_name, settings.duty
        self.lease.annotations[names.DUTY] = settings.duty.flags if settings.duty else ""
        if not settings.stage_herds:
            controller.cache.herds = None
        informers = self._informers()
        self._watches = Watches(self._api, informers, settings.namespaces)
        self._peers = Peers(self._api, self.lease, settings.namespaces or [None], settings.shard_selector)
        self.coverage = Coverage(informers, controller, self.lease, self._peers)
        servers = (urlsplit(login.credentials.server).hostname, os.environ.get("KUBERNETES_SERVICE_HOST"))
        guard = Guard(settings.allowed_destinations, [server for server in servers if server])
        self._ranges = ClusterRanges(self._api, guard, settings.cluster_cidrs)
        admitted = Admitted(self._api, self.coverage.current_at)
        controller.cache.on_read = admitted.see
        self._egress = egress = Egress(
            guard,
            Secrets(partial(read_secret, self._api)),
            ServiceAccounts(self._api, admitted),
            Sts(settings.lease_namespace, settings.sts_endpoint),
        )
        permit = self.lease.is_held
        self._identities = ReadyIdentities(admitted, egress.identities, controller)
        self._calendars = CalendarWorker(self._api, controller.cache, informers, permit)
        self._unserved = UnservedCronJobs(self._api, controller.cache, permit)
        jobs = JobLauncher(self._api, permit, controller.cache.workloads.job_store.put)
        self.dispatcher = Dispatcher({**outside.launchers(egress, permit), JOB: jobs})
        operations = Operations(
            self._api, controller.cache, egress, self.dispatcher, jobs, self.coverage.staleness, permit
        )
        self._executor = Executor(controller, self._api, egress, self.dispatcher, operations, permit)
        self._loop = Loop(
            controller,
            self.lease,
            self._api,
            self.dispatcher,
            self._executor,
            operations,
            settings.routine_status_rate,
        )
        self._stop = asyncio.Event()

    def _informers(self) -> list[Informer]:
        cache = self.controller.cache
        watched = [
            *(
                (each, self._settings.shard_selector, cache.object_stores[kind])
                for kind, each in KINDS.items()
            ),
            (GROUPS, None, cache.object_stores[SharedKind.GROUP]),
            (JOBS, names.OWNER, cache.workloads.job_store),
            (PODS, names.OWNER, cache.workloads.pod_store),
            (CRON_JOBS, None, cache.workloads.cron_job_store),
            (CALENDARS, None, cache.calendars.store),
        ]
        return [
            Informer(each, namespace, selector, store)
            for each, selector, store in watched
            for namespace in self._settings.namespaces or [None]
        ]

    def carry_out(self, entry: Entry, state: State, effect: Effect) -> None:
        self._executor.carry_out(entry, state, effect)

    def withdraw(self, state: State) -> None:
        self._executor.withdraw(state)

    def removed(self, entry: Entry) -> None:
        self._executor.removed(entry)

    def wake(self) -> None:
        self._loop.wake()

    def crashed(self, entry: Entry, error: Exception) -> None:
        _log.error("rules:crashed", extra={**journal.about(entry.definition.owner), **crash_fields(error)})

    def _renewed(self) -> None:
        self.coverage.update()  # Before a new term begins, so that it begins on the right objects.
        self.wake()

    def _readiness(self) -> tuple[bool, str]:
        ready, problems = self.coverage.in_sync(), "; ".join(self.coverage.problems())
        if ready:
            return True, f"ok, but {problems}" if problems else "ok"
        return False, problems or "the view of the cluster is not in sync yet"

    def _calm_for(self) -> float:
        busy = self.controller.pending or self.dispatcher.backlog or self._executor.burst
        return 0 if busy else self.controller.timers.earliest - time.time()

    async def _keep_house(self) -> None:
        while not any(informer.in_sync or informer.refused for informer in self.coverage.informers):
            await asyncio.sleep(0.5)  # Until the API server answers.
        with suppress(ApiError):
            settings = self._settings
            for message in await preflight.missing_permissions(
                self._api, settings.namespaces, settings.lease_namespace
            ):
                _log.error("installation:incomplete", extra={"error": message})
        for turn in itertools.count(1):
            await asyncio.sleep(HOUSEKEEPING)
            if turn % 2 == 0:
                self.controller.cache.age()
                self._executor.age()
            await self._api.open_connections(1)

    async def _serve(self) -> None:
        async with asyncio.TaskGroup() as group:
            group.create_task(self._watches.run())
            group.create_task(self.lease.watch_for_release())
            group.create_task(self._peers.run())
            group.create_task(self.coverage.run())
            group.create_task(self._keep_house())
            group.create_task(collect_when_calm(self._calm_for))
            group.create_task(self._ranges.run())
            group.create_task(NamespaceReader(self._api, self.controller.cache.groups).run())
            group.create_task(self._identities.run())
            group.create_task(keep_telling(self._api, self.controller.cache.groups.reach, self.lease.is_held))
            group.create_task(self._calendars.run())
            group.create_task(self._unserved.run())
            group.create_task(self._loop.run())
            group.create_task(warm_up_for_herds(self.controller.timers, self.dispatcher, self._api))

    async def run(self) -> None:
        """Until SIGTERM or SIGINT, and then hand over."""
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, self._stop.set)
        # Some container runtimes give a soft limit of 1,024 open files, and each call in flight takes one.
        with suppress(ValueError, OSError):
            _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
            resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        tune_garbage_collector()
        async with AsyncExitStack() as stack:
            for part in (self._api, self._lease_api, self._egress):
                stack.push_async_callback(part.close)
            if self._settings.listen:
                scraper = Scraper(
                    self.controller,
                    self.coverage.in_sync,
                    lambda: self.dispatcher.backlog,
                    lambda: (
                        *coverage_families(self.coverage),
                        *self._calendars.families(),
                        self._unserved.family(),
                    ),
                )
                await stack.enter_async_context(
                    health.serving(*self._settings.listen, self._readiness, scraper.scrape)
                )
            _log.info(
                "operator:started", extra={"identity": self.identity, "lease": self._settings.lease_name}
            )
            async with asyncio.TaskGroup() as group:
                serving = group.create_task(self._serve())
                electing = group.create_task(
                    self.lease.run(self.coverage.in_sync_until, self._renewed, self._peers.look)
                )
                await self._stop.wait()
                await self._loop.drain()
                electing.cancel()
                self.controller.step_down()
                with suppress(TimeoutError):
                    async with asyncio.timeout(RELEASE_TIMEOUT):
                        await self.lease.release()
                serving.cancel()
        _log.info("operator:stopped")
