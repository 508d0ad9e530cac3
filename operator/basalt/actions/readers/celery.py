"""Celery keeps a task's end in the result backend. A task that is running leaves no trace in Redis."""

from basalt.actions.celery import DRIVER
from basalt.actions.readers.layout import Layout
from basalt.api.queue import Queue
from basalt.api.queue_drivers import NO_OPTIONS
from basalt.core.queue_requests import Progress

# A message is searched as text, since decoding each would hold Redis up. Its body is in base64.
_LUA = """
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


LAYOUT = Layout(
    lambda queue: (DRIVER.key(queue) + DRIVER.suffix(queue),),
    lambda _queue: "",
    _LUA,
    _result_keys,
    _evidence,
)
