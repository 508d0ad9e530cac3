"""The script that puts each launch on a Redis queue once: check the mark, push, then mark.

Redis does not roll a script back, so the order matters. A mark written before a push that fails would lose
the message. After a push, the mark cannot fail: its type was proved by the check, its permission is proved
up front, and Redis refuses a write for lack of memory only while the script has written nothing.
"""

from functools import cache
from itertools import count

from basalt.egress.redis import SLOTS, hashed_part, slot

_SCRIPT = """
local call = redis.call
%s

local function drop_items(mark, fields)
  for _, field in ipairs(fields) do
    if string.sub(field, 1, 5) == 'item:' then redis.pcall('HDEL', mark, field) end
  end
end

local function once(mark, queue, row)
  local origin, position, item = row[1], row[2], row[3]
  local stored, count, old_fields = call('HGET', mark, origin), 0, nil
  if stored then
    local highest, pushed = string.match(stored, '^(%%S+) (%%d+)$')
    local ahead = tonumber(position) - tonumber(highest)
    if ahead < 0 or (ahead == 0 and (not item or call('HEXISTS', mark, item) == 1)) then
      return '=' .. stored
    end
    if item and ahead > 0 then old_fields = call('HKEYS', mark) end
    count = tonumber(pushed)
  end
  local was_there = push(queue, row)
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


_STEP = """
local call = redis.call
%s

local mark, queue, series, position = KEYS[1], KEYS[2], ARGV[1], ARGV[2]
if redis.acl_check_cmd and not redis.acl_check_cmd('HSET', mark, '', '') then
  return redis.error_reply('NOPERM the mark cannot be written')
end
local highest = tonumber(call('HGET', mark, series) or '-1')
if tonumber(position) > highest then
  local open, fields = {}, {series, position}
  for each in string.gmatch(ARGV[3] .. ' ' .. position, '%%d+') do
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

local field = series .. ':' .. position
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


def step_script(push: str) -> str:
    """The script that pushes some rows of a forEach run, if the run's cursor is as expected, and moves it.

    The mark has a field for each open run, and one for the highest position of each series. A run below that
    with no field is over. An empty field is a run of which this server has seen nothing.

    KEYS holds the mark and the queue. ARGV holds the series, the position, the lower positions that are open,
    the expected cursor, the new one, and the driver's rows as JSON. The reply is `x` (the run is over), `=`
    and the cursor as it is, or `+` and the number pushed, with the error that stopped the rest.
    """
    return _STEP % push


def script(push: str) -> str:
    """The script around a driver's `push(queue, row)`, whose own values start at `row[4]`.

    KEYS holds a mark and a queue for each launch. ARGV[1] is a JSON list with a row for each: origin,
    position, the item's field or false, and the driver's values. The reply has a line for each: `+` (pushed)
    or `=` (a repeat) and then the origin's mark, or `-` and an error. `push` either raises with nothing
    queued or succeeds, and returns true if the queue already had the message.
    """
    return _SCRIPT % push


def mark_key(uid: str, queue_key: str) -> str:
    """A key for one owner and one queue, in the queue's Cluster slot."""
    tag = hashed_part(queue_key)
    if "}" in tag:  # Such a key is hashed whole, yet cannot be put in braces.
        tag = str(_numbers_by_slot()[slot(queue_key)])
    return f"basalt:{{{tag}}}:{uid}:{queue_key}"


@cache
def _numbers_by_slot() -> dict[int, int]:
    """For each slot, the lowest number whose digits hash to it."""
    found: dict[int, int] = {}
    numbers = count()
    while len(found) < SLOTS:
        number = next(numbers)
        found.setdefault(slot(str(number)), number)
    return found
