"""The `celery` driver. As in Celery, the URL's scheme picks the broker."""

import asyncio
import json
import string
from base64 import b64decode, b64encode
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from basalt.actions.base_launcher import BaseLauncher
from basalt.actions.drivers import amqp, celery_message
from basalt.actions.drivers.amqp import AmqpQueue
from basalt.actions.drivers.sqs import Sqs, SqsQueue, ids_of
from basalt.actions.message import queue_of, refused
from basalt.actions.redis_layout import Layout
from basalt.actions.redis_queue import RedisQueue, Sending
from basalt.actions.redis_reader import RedisReader
from basalt.api.actions.action import Action
from basalt.api.actions.broker_url import AMQP, SQS, RedisUrl, SqsUrl
from basalt.api.actions.queue import Queue
from basalt.api.actions.queue_options import NO_OPTIONS
from basalt.api.drivers.celery import OnSqs, Options
from basalt.core.identity import Owner
from basalt.core.launch import NO_MARK, Launch, Mark, Receipt, Refused
from basalt.core.queue_requests import Progress
from basalt.core.row_requests import Elsewhere, Step, Stepped
from basalt.egress import Egress, Refusal
from basalt.egress.aws import AwsKeys
from basalt.egress.broker import find_broker
from basalt.egress.destination import read_url
from basalt.egress.refusal import Permit

_PUSH = "local function push(queue, row) call('LPUSH', queue, row[4]) end"
# Celery keeps a task's end in the result backend. A task that is running leaves no trace in Redis.
# A message is searched as text, since decoding each would hold Redis up. Its body is in base64.
_READ = """
local function run_of(message)
  return string.match(message, '"runId": ?"([%w%-]+)"')
end

local function each_waiting(visit)
  each_listed(key, 100, function(message)
    local id = run_of(message)
    return is_ours(id) and visit(id, function()
      return string.find(message, '"retries": ?0') and string.match(message, '"firedAt": ?"([^"]+)"') or false
    end)
  end)
end

local STATES = {SUCCESS = 'succeeded', FAILURE = 'failed', REVOKED = 'revoked', RETRY = 'running'}

local function result_of(keys)
  local text
  for _, each in ipairs(keys) do text = text or call('GET', each) end
  if not text then return {'unseen', false, false} end
  if string.find(text, '^{"status": ?"SUCCESS"') then return {'succeeded', false, false} end
  local ok, meta = pcall(cjson.decode, text)
  if not ok or type(meta) ~= 'table' then return {'lost', false, false} end
  local progress = STATES[meta.status] or 'taken'
  local exception = progress == 'failed' and type(meta.result) == 'table' and meta.result.exc_type
  local attempts = type(meta.retries) == 'number' and meta.retries + 1
  return {progress, attempts, type(exception) == 'string' and string.sub(exception, 1, 100)}
end

local function look(runs)
  local rows, sought, count = {}, {}, 0
  for index, run in ipairs(runs) do
    rows[index] = result_of(run.keys)
    if run.order ~= '' and not sought[run.id] then sought[run.id], count = index, count + 1 end
  end
  local unwanted = {}
  if count > 0 then
    each_listed(key, 100, function(message)
      local id = run_of(message) or ''
      local index = sought[id]
      if index then
        rows[index], sought[id], count = {'waiting', false, false}, nil, count - 1
        if runs[index].order == 'withdraw' then unwanted[index] = message end
      end
      return count == 0
    end)
  end
  for index, message in pairs(unwanted) do
    call('LREM', key, -1, message)
    rows[index][1] = 'withdrawn'
  end
  return rows
end
"""
# Kombu's defaults for priorities on Redis, and its spelling of a queue's name on SQS.
_PRIORITY_STEPS = (0, 3, 6, 9)
_MAX_PRIORITY = 9
_SEPARATOR = "\x06\x16"
_SQS_SPELLING = str.maketrans({**dict.fromkeys(string.punctuation, "_"), "-": "-", ".": "-"})


def _key(queue: Queue) -> str:
    return f"{(queue.options or NO_OPTIONS).prefix or ''}{queue.name}"


def _priority_suffix(queue: Queue) -> str:
    """On Redis, each step of priority but 0 has a list of its own."""
    options = queue.options or NO_OPTIONS
    own: Options = options
    if not (options.priority or own.priority_steps):
        return ""
    steps, priority = own.priority_steps or _PRIORITY_STEPS, min(options.priority or 0, _MAX_PRIORITY)
    step = max((step for step in steps if step <= priority), default=steps[-1])
    return f"{own.priority_separator or _SEPARATOR}{step}" if step else ""


def _values(launch: Launch, _queue: Queue, fired_at: float) -> list[str]:
    return [celery_message.envelope(launch, fired_at).decode()]


def _result_keys(queue: Queue, run_id: str) -> tuple[str, ...]:
    """Celery 5.4 puts an underscore after every prefix. Later versions leave it out after a separator."""
    prefix, name = (queue.options or NO_OPTIONS).result_prefix, f"celery-task-meta-{run_id}"
    if not prefix:
        return (name,)
    return (f"{prefix}{name}", f"{prefix}_{name}") if prefix[-1] in ":_-." else (f"{prefix}_{name}",)


def _evidence(queue: Queue, database: str) -> dict[Progress, str]:
    key = _result_keys(queue, "<runId>")[0]
    return {
        Progress.UNSEEN: f"{database} has no key {key}. The task may be running, or have ended with no "
        "result there; check options.resultUrl, resultPrefix and the task's ignore_result",
        Progress.LOST: f"the key {key} in {database} is not JSON; check result_serializer and "
        "result_compression",
    }


def _name_on_sqs(queue: Queue) -> str:
    stem = _key(queue).removesuffix(".fifo")
    return stem.translate(_SQS_SPELLING) + _key(queue)[len(stem) :]


def rendered(launch: Launch, fired_at: float) -> dict[str, object]:
    """A URL in a Secret is taken for a Redis, unless an option belongs to another broker."""
    queue = queue_of(launch.action)
    options = queue.options or NO_OPTIONS
    if queue.scheme in AMQP or options.exchange or options.routing_key:
        return amqp.rendered(launch, fired_at, celery_message.content_for_amqp)
    envelope = json.loads(celery_message.envelope(launch, fired_at))
    envelope["body"] = json.loads(b64decode(envelope["body"]))
    signs = options.credentials_from or options.region or options.message_group_id
    if queue.scheme in SQS or (queue.url_from and signs):
        return {"queue": _name_on_sqs(queue), **ids_of(launch), **envelope}
    return {"queue": _key(queue) + _priority_suffix(queue), **envelope}


class _OnSqs(Sqs):
    _traits = OnSqs()

    def _name(self, queue: Queue) -> str:
        return _name_on_sqs(queue)

    def _body(self, launch: Launch, fired_at: float) -> str:
        return b64encode(celery_message.envelope(launch, fired_at)).decode()

    async def _destination(self, namespace: str, queue: Queue) -> SqsQueue:
        broker = await find_broker(self._egress.secrets, namespace, queue, SqsUrl)
        return SqsQueue(broker.target, broker.url.region, AwsKeys(broker.url.user, broker.url.password))


class Celery(BaseLauncher):
    """Hands each call to the launcher of the URL's broker."""

    batch = RedisQueue.batch
    parallel = RedisQueue.parallel

    def __init__(self, egress: Egress, permit: Permit) -> None:
        super().__init__(egress, permit)
        self._redis = RedisQueue(Sending(_key, _values, _PUSH, _priority_suffix), egress, permit)
        self._amqp = AmqpQueue(egress, permit, celery_message.content_for_amqp)
        self._sqs = _OnSqs(egress, permit)

    async def launch(self, launches: Sequence[Launch]) -> Sequence[Receipt]:
        try:
            launcher = await self._launcher(launches[0].owner, launches[0].action)
        except Refusal as refusal:
            return [refused(refusal)] * len(launches)
        if launcher is self._redis:
            return await launcher.launch(launches)
        return await _in_batches(launcher, launches)

    async def step(
        self, run: Launch, step: Step, launches: Sequence[Launch]
    ) -> Stepped | Elsewhere | Refused | None:
        try:
            launcher = await self._launcher(run.owner, run.action)
        except Refusal as refusal:
            return refused(refusal)
        return await launcher.step(run, step, launches)

    async def check(self, owner: Owner, action: Action) -> None:
        queue = queue_of(action)
        if queue.await_result and (backend := queue.result_backend) is not queue:
            await self._egress.reach(
                await find_broker(self._egress.secrets, owner.namespace, backend, RedisUrl)
            )
        await (await self._launcher(owner, action)).check(owner, action)

    async def mark(self, owner: Owner, action: Action) -> Mark | None:
        try:
            launcher = await self._launcher(owner, action)
        except Refusal:
            return None
        return await launcher.mark(owner, action) if launcher is self._redis else NO_MARK

    async def forget(self, owner: Owner, action: Action) -> None:
        await self._redis.forget(owner, action)  # It sends nothing to a broker of another kind.

    async def _launcher(self, owner: Owner, action: Action) -> BaseLauncher:
        queue = queue_of(action)
        url = await read_url(self._egress.secrets, owner.namespace, queue.url, queue.url_from)
        scheme = url.partition("://")[0].lower()
        return self._amqp if scheme in AMQP else self._sqs if scheme in SQS else self._redis


async def _in_batches(launcher: BaseLauncher, launches: Sequence[Launch]) -> list[Receipt]:
    """Keep to the routes, the batch size and the parallelism of a launcher that takes less than Redis."""
    routes = defaultdict(list)
    for index, launch in enumerate(launches):
        routes[launcher.route(launch.owner, launch.action)].append(index)
    turns = asyncio.Semaphore(launcher.parallel)
    receipts: dict[int, Receipt] = {}

    async def send(indexes: list[int]) -> None:
        async with turns:
            sent = await launcher.launch([launches[index] for index in indexes])
        receipts.update(zip(indexes, sent, strict=True))

    size = launcher.batch
    await asyncio.gather(
        *(send(route[at : at + size]) for route in routes.values() for at in range(0, len(route), size))
    )
    return [receipts[index] for index in range(len(launches))]


_LAYOUT = Layout(lambda queue: (_key(queue) + _priority_suffix(queue),), _READ, _result_keys, _evidence)
launcher, reader = Celery, partial(RedisReader, _LAYOUT)
