"""A Reconciler without its clock: real backends to find in, and a launcher that records what it is given."""

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from basalt.api.actions.action import Action
from basalt.api.drivers import DRIVERS
from basalt.api.finders.find import Find
from basalt.api.names import Kind
from basalt.api.status.run import Trigger
from basalt.core.identity import Owner
from basalt.core.launch import Accepted, Launch, Origin, Sweep
from basalt.egress import Egress, Guard, Secrets
from basalt.finders import verify
from basalt.runtime.launch.dispatch import JOB, Dispatcher
from basalt.runtime.sweeps.runner import Sweeps
from rig.brokers import redis_server
from rig.postgres import running_postgres
from rig.rows import Fanner

OWNER = Owner(Kind.RECONCILER, "shop", "stuck-orders", "uid-1")
ACTION = Action.model_validate({"queue": {"name": "orders", "url": "redis://127.0.0.1"}})
RUN = Launch(OWNER, ACTION, Origin.ITEM, 1, "run-1", Trigger.SCHEDULE, 0.0, "UTC", id_field="orderId")


class _OneAtATime:
    batch = parallel = 1

    def __init__(self, sweeper):
        self._sweeper = sweeper

    def route(self, owner, action):
        return None

    async def launch(self, launches):
        self._sweeper.launches += launches
        return [await self._sweeper.receipt(*launches)]


class Sweeper:
    """Each run resumes where the one before stopped. `secrets` holds the keys of the Secret `main`."""

    def __init__(self):
        self.secrets = {}
        self.allowed = ["127.0.0.0/8"]
        self.launch = RUN
        self.find = None
        self.resume = self.batch = None
        self.launches = []

    @property
    def ids(self):
        return [launch.item.id for launch in self.launches]

    @property
    def pairs(self):
        return [(launch.item.tenant_id, launch.item.id) for launch in self.launches]

    def source(self, key, value):
        self.secrets[key] = value
        return {"name": "main", "key": key}

    def look_in(self, finder, url, **fields):
        self.find = Find.model_validate({finder: {"urlFrom": self.source("url", url), **fields}})

    async def receipt(self, launch):
        return Accepted(0.0)

    async def run(self, limit=100, timeout=20, busy=()):
        order = Sweep(self.launch, self.find, limit, self.resume, timeout, frozenset(busy), self.batch)
        swept = await self._with_egress(lambda egress: self._sweep(order, egress))
        self.resume = swept.resume
        return swept

    async def to_the_end(self, limit):
        """How many items each run of one pass found."""
        found = []
        while not found or self.resume:
            result = (await self.run(limit)).result
            assert result.error is None
            found.append(result.found)
            assert len(found) < 50
        return found

    async def error(self, reason="FindFailed", **order):
        result = (await self.run(**order)).result
        assert result.reason == reason, result
        return result.error

    async def verify(self):
        return await self._with_egress(lambda egress: verify(self.find, OWNER, egress))

    def _sweep(self, order, egress):
        launchers = dict.fromkeys([*DRIVERS, "http"], _OneAtATime(self)) | {JOB: None}
        return Sweeps(Dispatcher(launchers), egress).reconcile(order)

    async def _with_egress(self, use):
        async def fetch(namespace, name):
            exists = (namespace, name) == ("shop", "main")
            return {key: value.encode() for key, value in self.secrets.items()} if exists else None

        egress = Egress(Guard(self.allowed), Secrets(fetch))
        try:
            return await use(egress)
        finally:
            await egress.close()


class Service:
    """Lists `stuck` by keyset, `size` at a time, until a test replaces `answer`."""

    def __init__(self):
        self.stuck = []
        self.size = 10
        self.requests = []

    async def answer(self, cursor):
        rest = [number for number in self.stuck if cursor is None or number > int(cursor)]
        page = rest[: self.size]
        return {"items": [{"id": n} for n in page], "cursor": str(page[-1]) if rest[self.size :] else None}

    async def handle(self, request):
        self.requests.append(request)
        answer = await self.answer(request.query.get("cursor"))
        return answer if isinstance(answer, web.Response) else web.json_response(answer)


@pytest.fixture
def sweeper():
    return Sweeper()


@pytest.fixture
async def service(sweeper):
    service = Service()
    server = RawTestServer(service.handle, host="127.0.0.1")
    await server.start_server(access_log=None)
    async with server:
        service.url = str(server.make_url("/stuck"))
        sweeper.look_in("http", service.url)
        yield service


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as server:
        yield server


@pytest.fixture
async def db(postgres):
    await postgres.execute(
        "drop schema public cascade; create schema public; grant all on schema public to public"
    )
    return postgres


@pytest.fixture(scope="session")
def _redis(tmp_path_factory):
    with redis_server(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture
def broker(_redis):
    _redis.client.flushall()
    return _redis


@pytest.fixture
async def fanner():
    fanner = Fanner()
    yield fanner
    await fanner.outside.egress.close()
