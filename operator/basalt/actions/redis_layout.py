"""What a driver on Redis tells its reader, and the scripts around it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from basalt.api.actions.queue import Queue
from basalt.core.queue_requests import Progress

SHARED = """
local call = redis.call
local key, detail = KEYS[1], ARGV[1]

-- Redis serves nobody else while a script runs, so each search has a budget.
local messages_left, bytes_left = 100000, 64 * 1024 * 1024
local function may_read(size)
  messages_left, bytes_left = messages_left - 1, bytes_left - size
  return messages_left >= 0 and bytes_left >= 0
end

local function mapping(flat)
  local fields = {}
  for index = 1, #flat, 2 do fields[flat[index]] = flat[index + 1] end
  return fields
end

-- Workers take from the end of a list, so that is where the oldest message is.
local function each_listed(list, page, visit)
  local last = call('LLEN', list) - 1
  while last >= 0 do
    local values = call('LRANGE', list, math.max(last - page + 1, 0), last)
    for index = #values, 1, -1 do
      if not may_read(#values[index]) or visit(values[index]) then return end
    end
    last = last - page
  end
end

local function is_ours(id)
  return string.find(id or '', '^%x%x%x%x%x%x%x%x%x%x%x%x%-r?%d') ~= nil
end
"""
# KEYS ends with the keys of the runs, of which each has as many as ARGV[3] says.
LOOK = """
local runs, each = cjson.decode(ARGV[2]), tonumber(ARGV[3])
local at = #KEYS - #runs * each
for index, run in ipairs(runs) do
  runs[index] = {id = run[1], order = run[2], keys = {unpack(KEYS, at + 1, at + each)}}
  at = at + each
end
return cjson.encode(look(runs))
"""
OLDEST = """
local oldest = false
each_waiting(function(id, launched_at)
  oldest = launched_at()
  return oldest
end)
return oldest or ''
"""
ITEMS = """
local own, current, keys = ARGV[2], ARGV[3], {}
each_waiting(function(id)
  if string.sub(id, 1, #own) == own and string.sub(id, 1, #current) ~= current then
    keys[#keys + 1] = string.match(id, '^%x+%-%w+%-(%x+)$')
  end
end)
return table.concat(keys, ' ')
"""


@dataclass(frozen=True, slots=True)
class Layout:
    """Where a driver's messages are. Its Lua gets the queue's key as `key`, and a text as `detail`."""

    keys: Callable[[Queue], tuple[str, ...]]
    """The queue's key, and then any others that the script uses for every run."""
    lua: str
    """Defines two functions.

    `each_waiting(visit)` calls `visit(run_id, launched_at)` for each of Basalt's messages that waits, oldest
    first, until one returns true. `launched_at()` gives a timestamp, or false if a worker has tried it.

    `look(runs)` takes runs with an `id`, their `keys` and an `order`: '', 'search' or 'withdraw'. It returns
    a row for each, of a `Progress`, the number of attempts and the exception's type.
    """
    run_keys: Callable[[Queue, str], tuple[str, ...]]
    """The keys that may hold the state of the run with this id."""
    evidence: Callable[[Queue, str], Mapping[Progress, str]]
    """Given the name of the database that was read, what a sighting there does and does not prove."""
    detail: Callable[[Queue], str] = lambda _queue: ""
