"""The script that puts each launch on a Redis queue once: check the mark, push, then mark.

Redis does not roll a script back, so the order matters. A mark written before a push that fails would lose
the message. After a push, the mark cannot fail: its type was proved by the check, its permission is proved
up front, and Redis refuses a write for lack of memory only while the script has written nothing.

In a fleet, each cluster's object still has its own mark, which counts its own messages. The clusters also
share a mark, which has the spans of slots that any of them has sent. A span grows only by the very next slot,
so it never covers one that was not sent, in whatever order the clusters send theirs.
"""

from functools import cache
from itertools import count

from basalt.egress.redis import SLOTS, hashed_part, slot

SHARED_SECONDS = 35 * 24 * 3600
"""No cluster can tell that the others are done with a shared mark, so it expires after its last run."""
MAX_SPANS = 1000
MAX_SHARED_RUNS = 1100
"""Both are at least as many as the slots that can be caught up."""

_SCRIPT = """
local call = redis.call
%(push)s

-- The spans, newest first, with a slot added. Gives nothing if they have it already.
local function with_slot(spans, slot, previous)
  local alone, number = slot .. '-' .. slot .. ' ', tonumber(slot)
  for at, first, last, rest in string.gmatch(spans, '()(%%d+)%%-(%%d+) ()') do
    if number > tonumber(last) then
      local before = string.sub(spans, 1, at - 1)
      if tonumber(last) < tonumber(previous) then return before .. alone .. string.sub(spans, at) end
      return before .. first .. '-' .. slot .. ' ' .. string.sub(spans, rest)
    end
    if number >= tonumber(first) then return end
  end
  return spans .. alone
end

local function drop_items(mark, fields)
  for _, field in ipairs(fields) do
    if string.sub(field, 1, 5) == 'item:' then redis.pcall('HDEL', mark, field) end
  end
end

local function once(mark, queue, row)
  local origin, position, item = row[1], row[2], row[3]
  local stored, count, old_fields, shared, spans = call('HGET', mark, origin), 0, nil, nil, nil
  if type(item) == 'table' then shared, item = item, false end
  if stored then
    local highest, pushed = string.match(stored, '^(%%S+) (%%d+)$')
    local ahead = tonumber(position) - tonumber(highest)
    if ahead < 0 or (ahead == 0 and (not item or call('HEXISTS', mark, item) == 1)) then
      return '=' .. stored
    end
    if item and ahead > 0 then old_fields = call('HKEYS', mark) end
    count = tonumber(pushed)
  end
  if shared then
    spans = with_slot(call('HGET', KEYS[shared[1]], 'spans') or '', shared[2], shared[3])
    if not spans then return '~' .. (stored or '0 0') end
  end
  local was_there = push(queue, row)
  if shared then
    call('HSET', KEYS[shared[1]], 'spans', string.sub(spans, 1, %(length)d))
    redis.pcall('EXPIRE', KEYS[shared[1]], %(seconds)d)
  end
  stored = string.format('%%s %%d', position, count + 1)
  if item then
    if old_fields then drop_items(mark, old_fields) end
    call('HSET', mark, origin, stored, item, '')
  else
    call('HSET', mark, origin, stored)
  end
  redis.pcall('PERSIST', mark)
  return (was_there and '=' or '+') .. stored
end

if redis.acl_check_cmd and not redis.acl_check_cmd('HSET', KEYS[1], '', '') then
  return redis.error_reply('NOPERM the mark cannot be written')
end
local replies, wrote = {}, false
for index, row in ipairs(cjson.decode(ARGV[1])) do
  local ok, reply = pcall(once, KEYS[2 * index - 1], KEYS[2 * index], row)
  if ok then
    wrote = wrote or string.sub(reply, 1, 1) == '+'
  else
    reply = '-' .. string.gsub(type(reply) == 'table' and reply.err or reply, '\\n', ' ')
    -- These are faults of the server, not of one queue. The client must see them, and connect anew.
    local code = string.match(reply, '%%-(READONLY) ') or string.match(reply, '%%-(NOREPLICAS) ')
    if code and not wrote then return redis.error_reply(code .. ' this server takes no writes') end
  end
  replies[index] = reply
end
return table.concat(replies, '\\n')
"""


_OPEN_OWN_RUN = """
local highest = tonumber(call('HGET', mark, series) or '-1')
if tonumber(position) > highest then
  local open, fields = {}, {series, position}
  for each in string.gmatch(ARGV[3] .. ' ' .. position, '%d+') do
    open[series .. ':' .. each] = true
    if tonumber(each) > highest then
      table.insert(fields, series .. ':' .. each)
      table.insert(fields, '')
    end
  end
  call('HSET', mark, unpack(fields))
  for _, field in ipairs(call('HKEYS', mark)) do
    if string.sub(field, 1, #series + 1) == series .. ':' and not open[field] then
      redis.pcall('HDEL', mark, field)
    end
  end
  redis.pcall('PERSIST', mark)
end
"""

_OPEN_SHARED_RUN = f"""
if not call('HGET', mark, field) and tonumber(position) > tonumber(call('HGET', mark, 'over') or '-1') then
  call('HSET', mark, field, '')
  redis.pcall('EXPIRE', mark, {SHARED_SECONDS})
  local fields = call('HKEYS', mark)
  if #fields > {MAX_SHARED_RUNS} + 100 then
    local open, runs = {{[position] = true}}, {{}}
    for each in string.gmatch(ARGV[3], '%d+') do open[each] = true end
    for _, each in ipairs(fields) do
      local slot = string.match(each, ':(%d+)$')
      if slot and not open[slot] then table.insert(runs, {{tonumber(slot), slot, each}}) end
    end
    table.sort(runs, function(one, other) return one[1] < other[1] end)
    for index = 1, #runs - {MAX_SHARED_RUNS} do
      if runs[index][1] > tonumber(call('HGET', mark, 'over') or '-1') then
        call('HSET', mark, 'over', runs[index][2])
      end
      redis.pcall('HDEL', mark, runs[index][3])
    end
  end
end
"""

_STEP = """
local call = redis.call
%s

local mark, queue, series, position = KEYS[1], KEYS[2], ARGV[1], ARGV[2]
local field = series .. ':' .. position
if redis.acl_check_cmd and not redis.acl_check_cmd('HSET', mark, '', '') then
  return redis.error_reply('NOPERM the mark cannot be written')
end
%s
local stored = call('HGET', mark, field)
if not stored then return 'x' end
if stored ~= '' and stored ~= ARGV[4] then return '=' .. stored end
local pushed, fault = 0, ''
for _, row in ipairs(cjson.decode(ARGV[6])) do
  local ok, reply = pcall(push, queue, row)
  if not ok then
    fault = type(reply) == 'table' and reply.err or reply
    if pushed == 0 then return redis.error_reply(fault) end
    break
  end
  pushed = pushed + 1
end
if ARGV[5] ~= stored then call('HSET', mark, field, ARGV[5]) end
return '+' .. pushed .. ' ' .. fault
"""


def step_script(push: str, shared: bool = False) -> str:
    """The script that pushes some rows of a forEach run, if the run's cursor is as expected, and moves it.

    The mark has a field for each open run, and one for the highest position of each series. A run below that
    with no field is over. An empty field is a run of which this server has seen nothing.

    A `shared` mark keeps the cursors of the latest runs, open or not. So a cluster goes on from where another
    stopped, and its later slots close no run of the other's.

    KEYS holds the mark and the queue. ARGV holds the series, the position, the lower positions that are open,
    the expected cursor, the new one, and the driver's rows as JSON. The reply is `x` (the run is over), `=`
    and the cursor as it is, or `+` and the number pushed, with the error that stopped the rest.
    """
    return _STEP % (push, _OPEN_SHARED_RUN if shared else _OPEN_OWN_RUN)


def script(push: str) -> str:
    """The script around a driver's `push(queue, row)`, whose own values start at `row[4]`.

    KEYS holds a mark and a queue for each launch, and then the shared marks. ARGV[1] is a JSON list with a
    row for each launch: origin, position, a detail, and the driver's values. The detail is false, an item's
    field, or the index of a shared mark in KEYS with the slot and the one before it.

    The reply has a line for each: `+` (pushed), `=` (a repeat) or `~` (sent by another cluster) and then the
    origin's mark, or `-` and an error. `push` either raises with nothing queued or succeeds, and returns true
    if the queue already had the message.
    """
    length = MAX_SPANS * len("1800000000-1800000000 ")
    return _SCRIPT % {"push": push, "length": length, "seconds": SHARED_SECONDS}


def mark_key(uid: str, queue_key: str) -> str:
    """A key for one owner and one queue, in the queue's Cluster slot."""
    tag = hashed_part(queue_key)
    if "}" in tag:  # Such a key is hashed whole, yet cannot be put in braces.
        tag = str(_numbers_by_slot()[slot(queue_key)])
    return f"basalt:{{{tag}}}:{uid}:{queue_key}"


def shared_mark_key(prefix: str, attempt: int | None, queue_key: str) -> str:
    """The same in each cluster of a fleet. Each attempt has its own."""
    return mark_key(f"fleet-{prefix}-{attempt or 1}", queue_key)


@cache
def _numbers_by_slot() -> dict[int, int]:
    """For each slot, the lowest number whose digits hash to it."""
    found: dict[int, int] = {}
    numbers = count()
    while len(found) < SLOTS:
        number = next(numbers)
        found.setdefault(slot(str(number)), number)
    return found
