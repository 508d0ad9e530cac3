"""The `stream` driver: one Redis Stream entry, with a field for each of the tick's."""

from functools import partial
from operator import attrgetter

import orjson

from basalt.actions.message import payload, queue_of
from basalt.actions.once import mark_key
from basalt.actions.redis_layout import Layout
from basalt.actions.redis_queue import RedisQueue, Sending
from basalt.actions.redis_reader import RedisReader
from basalt.api.actions.queue import Queue
from basalt.api.actions.queue_options import NO_OPTIONS
from basalt.api.drivers.stream import Options
from basalt.core.launch import Launch
from basalt.core.queue_requests import Progress

# An awaited entry gets a record of its id, since the entry itself may be deleted before anyone looks for it.
# A group that is created later may begin after the entry, which would look like an acknowledgement.
_PUSH = """
local function push(queue, row)
  local record, group = row[4], row[5]
  if record ~= '' then call('XPENDING', queue, group, '0-1', '0-1', 1) end
  local id = call('XADD', queue, unpack(row, 6))
  if record ~= '' then redis.pcall('SET', record, id .. ' waiting', 'EX', 30 * 86400) end
end
"""
# An entry is finished once its consumer group has been given it, and no longer has it pending.
# Redis keeps no record of an acknowledgement, and other commands also take an entry off the pending list or
# move a group past it. So an entry has succeeded only if Redis shows no trace of those.
# A run's record holds its entry's id, and then how far it was last seen to have got. After `taken` comes a
# digest of the consumer's name, or `deleted` if the entry was pending and no longer in the stream.
_READ = """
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
    if group.name == detail then return id, group end
    if detail == '' and (not last or is_after(id, last)) then last = id end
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

local DAY = 86400

-- The stream, its consumers by their digests, and for how many milliseconds all of those have been idle.
local stream, consumers, idle
local function read_group()
  stream, consumers, idle = mapping(call('XINFO', 'STREAM', key)), {}, math.huge
  for _, flat in ipairs(call('XINFO', 'CONSUMERS', key, detail)) do
    local consumer = mapping(flat)
    consumers[redis.sha1hex(consumer.name)] = true
    idle = math.min(idle, math.max(consumer.idle, consumer.inactive or 0))
  end
end

local function may_have_been_dropped(run, group, is_there)
  if not stream then read_group() end
  -- XGROUP DELCONSUMER drops what a consumer has pending, and XAUTOCLAIM an entry that has been deleted.
  if not next(consumers) or (run.holder ~= '' and not consumers[run.holder]) then return true end
  -- XGROUP SETID and CREATE forget the count of reads, which a read of the newest entry always sets.
  if group['entries-read'] == false and group['last-delivered-id'] == stream['last-generated-id'] then
    return true
  end
  -- No consumer has read anything since the entry began to wait. The record's age needs no right to TIME.
  if run.seen == 'waiting' and idle > 30 * DAY * 1000 - call('PTTL', run.keys[1]) + 10 then return true end
  if is_there then return false end
  -- Many consumers delete what they have acknowledged. Redis keeps trimming out of this field.
  local deleted = stream['max-deleted-entry-id']
  if deleted then return is_after(run.entry, deleted) end
  return run.seen ~= 'taken'
end

local function progress_of(run, last, group)
  local id, seen = run.entry, run.seen
  if seen == 'succeeded' or seen == 'withdrawn' or seen == 'lost' then return seen end
  if not last then return 'lost' end
  local is_there = #call('XRANGE', key, id, id) > 0
  if is_after(id, last) then
    if not is_there then return 'lost' end
    if run.order ~= 'withdraw' then return 'waiting' end
    call('XDEL', key, id)
    return 'withdrawn'
  end
  local pending = call('XPENDING', key, detail, id, id, 1)[1]
  if pending then return 'taken', is_there and redis.sha1hex(pending[2]) or 'deleted' end
  return may_have_been_dropped(run, group, is_there) and 'lost' or 'succeeded'
end

local function look(runs)
  local rows, last, group = {}, last_delivered()
  for index, run in ipairs(runs) do
    local record, progress, holder = call('GET', run.keys[1]) or '', 'lost', nil
    run.entry, run.seen, run.holder = string.match(record, '^(%d+%-%d+) (%a+) ?(%w*)$')
    if run.entry then
      progress, holder = progress_of(run, last, group)
      local updated = table.concat({run.entry, progress, holder}, ' ')
      local days = (progress == 'waiting' or progress == 'taken') and 30 or 1
      if updated ~= record then redis.pcall('SET', run.keys[1], updated, 'EX', days * DAY) end
    end
    rows[index] = {progress, false, false}
  end
  return rows
end
"""


def _record_key(queue: Queue, run_id: str) -> str:
    return mark_key(run_id, queue.name)


def _values(launch: Launch, queue: Queue, fired_at: float) -> list[str]:
    options = queue.options or NO_OPTIONS
    own: Options = options
    group = queue.await_result and options.group
    values = [_record_key(queue, launch.run_id), group] if group else ["", ""]
    values += ("MAXLEN", "~", str(own.max_length), "*") if own.max_length else ("*",)
    for name, value in launch.tick(fired_at).items():
        values += name, value if type(value) is str else orjson.dumps(value).decode()
    if queue.task:
        values += "task", queue.task
    if data := payload(launch, queue.payload):
        values += "payload", data.decode()
    return values


def rendered(launch: Launch, fired_at: float) -> dict[str, object]:
    queue = queue_of(launch.action)
    values = _values(launch, queue, fired_at)
    pairs = values[values.index("*", 2) + 1 :]
    return {"stream": queue.name, "fields": dict(zip(pairs[::2], pairs[1::2], strict=True))}


def _evidence(_queue: Queue, database: str) -> dict[Progress, str]:
    return {
        Progress.SUCCEEDED: "its consumer group has read past it, and does not have it pending",
        Progress.TAKEN: "a consumer still has it pending",
        Progress.LOST: f"{database} has no record of it, or shows that it may have been dropped with no "
        "acknowledgement: it was trimmed or deleted, its consumer was deleted, or its group was moved",
    }


_LAYOUT = Layout(
    keys=lambda queue: (queue.name,),
    lua=_READ,
    run_keys=lambda queue, run_id: (_record_key(queue, run_id),),
    evidence=_evidence,
    detail=lambda queue: (queue.options or NO_OPTIONS).group or "",
)
launcher = partial(RedisQueue, Sending(attrgetter("name"), _values, _PUSH))
reader = partial(RedisReader, _LAYOUT)
