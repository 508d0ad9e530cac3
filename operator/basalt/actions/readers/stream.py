"""An entry is finished once its consumer group has been given it, and no longer has it pending."""

from operator import attrgetter

from basalt.actions.readers.layout import Layout
from basalt.actions.stream import record_key
from basalt.api.queue_drivers import NO_OPTIONS

# A run's record holds its entry's id, and then how far it was last seen to have got.
_LUA = """
local function is_after(one, other)
  local time, number = string.match(one, '(%d+)-(%d+)')
  local other_time, other_number = string.match(other, '(%d+)-(%d+)')
  if time ~= other_time then return tonumber(time) > tonumber(other_time) end
  return tonumber(number) > tonumber(other_number)
end

-- The newest entry that the named group has been given, or else that any group has.
local function last_delivered()
  local last = nil
  for _, flat in ipairs(call('EXISTS', key) == 1 and call('XINFO', 'GROUPS', key) or {}) do
    local group = mapping(flat)
    local id = group['last-delivered-id']
    if group.name == detail or (detail == '' and is_after(id, last or '0-0')) then last = id end
    if detail == '' then last = last or id end
  end
  return last
end

local function each_waiting(visit)
  local after = last_delivered() or (detail ~= '' and '0-0')
  while after do
    local entries = call('XRANGE', key, after, '+', 'COUNT', 100)
    for _, entry in ipairs(entries) do
      local fields = mapping(entry[2])
      if not may_read(#(fields.payload or '')) then return end
      if entry[1] ~= after and is_ours(fields.runId) then
        if visit(fields.runId, function() return fields.firedAt or false end) then return end
      end
    end
    after = #entries == 100 and entries[100][1]
  end
end

local function progress_of(id, seen, order, last)
  if seen == 'succeeded' or seen == 'withdrawn' or seen == 'lost' then return seen end
  if not last then return 'lost' end
  local is_there = #call('XRANGE', key, id, id) > 0
  if is_after(id, last) then
    if not is_there then return 'lost' end
    if order ~= 'withdraw' then return 'waiting' end
    call('XDEL', key, id)
    return 'withdrawn'
  end
  if #call('XPENDING', key, detail, id, id, 1) > 0 then return 'taken' end
  if is_there or seen == 'taken' then return 'succeeded' end
  -- Many consumers delete what they have acknowledged. Redis keeps trimming out of this field.
  local deleted = mapping(call('XINFO', 'STREAM', key))['max-deleted-entry-id']
  return deleted and not is_after(id, deleted) and 'succeeded' or 'lost'
end

local function look(runs)
  local rows, last = {}, last_delivered()
  for index, run in ipairs(runs) do
    local id, seen = string.match(call('GET', run[2]) or '', '^(%d+%-%d+) (%a+)$')
    local progress = id and progress_of(id, seen, run[3], last) or 'lost'
    if id and progress ~= seen then
      local days = (progress == 'waiting' or progress == 'taken') and 30 or 1
      redis.pcall('SET', run[2], id .. ' ' .. progress, 'EX', days * 86400)
    end
    rows[index] = {progress, false, false}
  end
  return rows
end
"""

LAYOUT = Layout(attrgetter("name"), lambda queue: (queue.options or NO_OPTIONS).group or "", _LUA, record_key)
