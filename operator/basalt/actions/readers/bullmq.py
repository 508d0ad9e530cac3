"""BullMQ keeps a job's end in its hash. A job that is removed leaves only entries in the events stream."""

from basalt.actions.bullmq import DRIVER
from basalt.actions.readers.layout import Layout
from basalt.api.queue import Queue
from basalt.core.queue_requests import Progress

_LUA = """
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


def _keys(queue: Queue) -> tuple[str, ...]:
    return tuple(f"{DRIVER.key(queue)}:{name}" for name in _KEYS)


def _job_keys(queue: Queue, run_id: str) -> tuple[str, ...]:
    job = f"{DRIVER.key(queue)}:{run_id}"
    return job, f"{job}:logs"


def _evidence(_queue: Queue, database: str) -> dict[Progress, str]:
    return {Progress.LOST: f"{database} has neither its job nor an event that tells how it ended"}


LAYOUT = Layout(_keys, lambda _queue: "", _LUA, _job_keys, _evidence)
