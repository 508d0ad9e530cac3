"""The `bullmq` driver: a job laid out as BullMQ 5 and 6 lay out their own.

BullMQ's Python package pins another croniter than ours, and could not add a job and mark it in one script.
"""

import json
from functools import partial
from math import ceil

import orjson

from basalt.actions.message import payload_fields, queue_of
from basalt.actions.redis_layout import Layout
from basalt.actions.redis_queue import RedisQueue, Sending
from basalt.actions.redis_reader import RedisReader
from basalt.api.actions.queue import Queue
from basalt.api.actions.queue_options import NO_OPTIONS
from basalt.api.drivers.bullmq import Options
from basalt.core.launch import Launch
from basalt.core.queue_requests import Progress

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
# BullMQ keeps a job's end in its hash. A job that is removed leaves only entries in the events stream.
_READ = """
local base = string.sub(key, 1, -5)

local function each_waiting(visit)
  local stopped = false
  for _, list in ipairs({base .. 'paused', key}) do
    each_listed(list, 1000, function(id)
      stopped = stopped or (is_ours(id) and visit(id, function()
        local job = call('HMGET', base .. id, 'timestamp', 'processedOn')
        return not job[2] and job[1]
      end))
      return stopped
    end)
  end
end

local function exception_of(job)
  local ok, traces = pcall(cjson.decode, call('HGET', job, 'stacktrace') or '')
  local trace = ok and type(traces) == 'table' and traces[#traces]
  return type(trace) == 'string' and string.match(trace, '^(%w*Error)[:%s]')
end

local function withdraw(id)
  local removed = call('ZREM', base .. 'delayed', id) + call('ZREM', base .. 'prioritized', id)
  for _, list in ipairs({key, base .. 'paused'}) do removed = removed + call('LREM', list, -1, id) end
  if removed == 0 then return false end
  call('DEL', base .. id, base .. id .. ':logs')
  redis.pcall('XADD', base .. 'events', '*', 'event', 'removed', 'jobId', id, 'prev', 'wait', 'by', 'basalt')
  return true
end

-- From the newest event back, until each removed job's end or beginning is found.
local function search_events(removed, count)
  local before = '+'
  while count > 0 do
    local entries = call('XREVRANGE', base .. 'events', before, '-', 'COUNT', 200)
    for index = before == '+' and 1 or 2, #entries do
      local fields = mapping(entries[index][2])
      if not may_read(#(fields.returnvalue or '')) then return end
      local row, event = removed[fields.jobId or ''], fields.event
      if row then
        if event == 'retries-exhausted' then row[2] = tonumber(fields.attemptsMade) or false end
        local found = (event == 'completed' and 'succeeded') or (event == 'failed' and 'failed')
          or (fields.by == 'basalt' and 'withdrawn') or (event == 'added' and 'lost')
        if found then row[1], removed[fields.jobId], count = found, nil, count - 1 end
      end
    end
    if #entries < 200 then return end
    before = entries[#entries][1]
  end
end

local function look(runs)
  local rows, removed, count = {}, {}, 0
  for index, run in ipairs(runs) do
    local id = run.id
    local job = call('HMGET', base .. id, 'timestamp', 'processedOn', 'finishedOn', 'atm')
    local row = {job[2] and 'running' or 'waiting', tonumber(job[4]) or false, false}
    if not job[1] then
      row = removed[id] or {'lost', false, false}
      if not removed[id] then removed[id], count = row, count + 1 end
    elseif job[3] and call('ZSCORE', base .. 'failed', id) then
      row[1], row[3] = 'failed', exception_of(base .. id) or false
    elseif job[3] and call('ZSCORE', base .. 'completed', id) then
      row[1] = 'succeeded'
    elseif run.order == 'withdraw' and withdraw(id) then
      row[1] = 'withdrawn'
    end
    rows[index] = row
  end
  search_events(removed, count)
  return rows
end
"""
_KEYS = ("wait", "paused", "delayed", "prioritized", "completed", "failed", "events")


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
    data = payload_fields(launch, queue.payload)
    data["tick"] = launch.tick(fired_at)
    return [
        launch.run_id,
        queue.task or launch.owner.name,
        orjson.dumps(data).decode(),
        orjson.dumps(_job_options(launch.run_id, queue.options or NO_OPTIONS)).decode(),
        str(int(fired_at * 1000)),
    ]


def rendered(launch: Launch, fired_at: float) -> dict[str, object]:
    queue = queue_of(launch.action)
    job_id, name, data, options, _ = _values(launch, queue, fired_at)
    job = {"id": job_id, "name": name, "data": json.loads(data), "opts": json.loads(options)}
    return {"queue": _key(queue), **job}


def _keys(queue: Queue) -> tuple[str, ...]:
    return tuple(f"{_key(queue)}:{name}" for name in _KEYS)


def _job_keys(queue: Queue, run_id: str) -> tuple[str, ...]:
    job = f"{_key(queue)}:{run_id}"
    return job, f"{job}:logs"


def _evidence(_queue: Queue, database: str) -> dict[Progress, str]:
    return {Progress.LOST: f"{database} has neither its job nor an event that tells how it ended"}


launcher = partial(RedisQueue, Sending(_key, _values, _PUSH, suffix=lambda _queue: ":wait"))
reader = partial(RedisReader, Layout(_keys, _READ, _job_keys, _evidence))
