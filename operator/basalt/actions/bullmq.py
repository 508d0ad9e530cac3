"""The `bullmq` driver: a job laid out as BullMQ 5 and 6 lay out their own.

BullMQ's Python package pins another croniter than ours, and could not add a job and mark it in one script.
"""

from math import ceil

import orjson

from basalt.actions.message import payload
from basalt.actions.redis_queue import Driver
from basalt.api.queue import Queue
from basalt.api.queue_drivers import NO_OPTIONS, Options
from basalt.core.launch import Launch

# Version 5 keeps a paused queue's jobs on the list `paused`, which overwrites `wait` on resuming. Version 6
# leaves them on `wait`, and takes over a `paused` list too. Either version may resume, whichever opened the
# queue last. So a job goes on `paused`, unless creating that list would let version 5 overwrite other jobs.
# The marker wakes a blocked worker. Once the job is on a list nothing may raise, hence pcall from there on.
_PUSH = """
local queues = {}
local function push(wait, row)
  local base, id, name = string.sub(wait, 1, -5), row[4], row[5]
  local meta, job = queues[base], base .. id
  if not meta then
    meta = call('HMGET', base .. 'meta', 'paused', 'opts.maxLenEvents')
    meta.list = wait
    if meta[1] and (call('EXISTS', wait) == 0 or call('EXISTS', base .. 'paused') == 1) then
      meta.list = base .. 'paused'
    end
    queues[base] = meta
  end
  if call('EXISTS', job) == 1 then return true end
  call('HSET', job, 'name', name, 'data', row[6], 'opts', row[7], 'timestamp', row[8],
    'delay', '0', 'priority', '0')
  local length = redis.pcall('LPUSH', meta.list, id)
  if type(length) == 'table' then
    call('DEL', job)
    error(length)
  end
  if not meta[1] and not meta.woken then meta.woken = redis.pcall('ZADD', base .. 'marker', '0', '0') end
  local events = base .. 'events'
  redis.pcall('XADD', events, '*', 'event', 'added', 'jobId', id, 'name', name)
  redis.pcall('XADD', events, 'MAXLEN', '~', meta[2] or '10000', '*', 'event', 'waiting', 'jobId', id)
end
"""


def _key(queue: Queue) -> str:
    return f"{(queue.options or NO_OPTIONS).prefix or 'bull'}:{queue.name}"


def _job_options(job_id: str, options: Options) -> dict[str, object]:
    fields: dict[str, object] = {"jobId": job_id, "attempts": options.attempts or 0}
    if backoff := options.backoff:
        fields["backoff"] = {"type": backoff.type, "delay": ceil(backoff.delay * 1000)}
    for name, removal in (
        ("removeOnComplete", options.remove_on_complete),
        ("removeOnFail", options.remove_on_fail),
    ):
        if removal:
            limits = {"count": removal.count, "age": removal.age and ceil(removal.age)}
            fields[name] = {limit: value for limit, value in limits.items() if value is not None}
    return fields


def _values(launch: Launch, queue: Queue, fired_at: float) -> list[str]:
    document = payload(launch, queue.payload)
    data = orjson.loads(document) if document else {}
    data["tick"] = launch.tick(fired_at)
    return [
        launch.run_id,
        queue.task or launch.owner.name,
        orjson.dumps(data).decode(),
        orjson.dumps(_job_options(launch.run_id, queue.options or NO_OPTIONS)).decode(),
        str(int(fired_at * 1000)),
    ]


DRIVER = Driver(_key, _values, _PUSH, suffix=lambda _queue: ":wait")
