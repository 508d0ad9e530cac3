"""The `stream` driver: one Redis Stream entry, with a field for each of the tick's."""

from operator import attrgetter

import orjson

from basalt.actions.message import payload
from basalt.actions.once import mark_key
from basalt.actions.redis_queue import Driver
from basalt.api.queue import Queue
from basalt.core.launch import Launch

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


def record_key(queue: Queue, run_id: str) -> str:
    return mark_key(run_id, queue.name)


def _values(launch: Launch, queue: Queue, fired_at: float) -> list[str]:
    limit = queue.options and queue.options.max_length
    group = queue.await_result and queue.options and queue.options.group
    values = [record_key(queue, launch.run_id), group] if group else ["", ""]
    values += ("MAXLEN", "~", str(limit), "*") if limit else ("*",)
    for name, value in launch.tick(fired_at).items():
        values += name, value if type(value) is str else orjson.dumps(value).decode()
    if queue.task:
        values += "task", queue.task
    if data := payload(launch, queue.payload):
        values += "payload", data.decode()
    return values


DRIVER = Driver(attrgetter("name"), _values, _PUSH)
