"""django-celery-beat and RedBeat, each a real `celery beat` with an entry for each due customer.

Either may need hours, so a sample ends after `--patience`. Its p99 is then only known to be longer than that.
"""

import asyncio
import time
from contextlib import suppress

import psutil
from suite.arena import sleep_until
from suite.queues import poll
from suite.results import Spoiled, say
from suite.rows.customers import next_minute

from rig.eventually import eventually

TASK = "shop.tasks.send_digest"
_ENTRIES = """
    truncate django_celery_beat_crontabschedule, django_celery_beat_intervalschedule cascade;
    insert into django_celery_beat_crontabschedule
        (id, timezone, minute, hour, day_of_month, month_of_year, day_of_week) values {crontabs};
    insert into django_celery_beat_intervalschedule (id, every, period) values (1, 1, 'days');
    insert into django_celery_beat_periodictask (name, task, crontab_id, interval_id, queue, kwargs,
            date_changed, args, headers, enabled, one_off, total_run_count, description)
        select *, '[]', '{{}}', true, false, 0, '' from (
            select 's' || n, '{task}', n % {zones}, null::int, null, json_build_object('n', n)::text, now()
            from generate_series(0, {size} - 1) n
            union all select 'ready', 'ready', null, 1, 'ready', '{{}}', '2020-01-01') entries;
    analyze;
"""
_FILL_REDBEAT = """
import json
from datetime import UTC, datetime
from celery.schedules import crontab
from django_shop import app
from redbeat.schedulers import RedBeatSchedulerEntry, get_redis
at, client = datetime.fromtimestamp({slot}, UTC), get_redis(app)
ready = RedBeatSchedulerEntry("ready", "ready", crontab(0, 0), options={{"queue": "ready"}}, app=app)
ready.save().reschedule(datetime(2020, 1, 1, tzinfo=UTC))
RedBeatSchedulerEntry("s0", "{task}", crontab(at.minute, at.hour), app=app).save()
fields = client.hgetall("redbeat:s0")
definition = json.dumps(json.loads(fields["definition"]) | {{"name": "sNUMBER", "kwargs": {{"n": "NUMBER"}}}})
copy = '''for n = 0, {size} - 1 do
  redis.call('HSET', 'redbeat:s' .. n, 'definition', (string.gsub(ARGV[1], 'NUMBER', n)), 'meta', ARGV[2])
  redis.call('ZADD', 'redbeat::schedule', {slot}, 'redbeat:s' .. n)
end'''
client.eval(copy, 0, definition, fields["meta"])
"""


def fill_table(postgres, customers, slot):
    """The overdue entry `ready` goes out as soon as beat has loaded the others."""
    crontabs = ", ".join(
        f"({number}, '{clock.tzinfo}', '{clock.minute}', '{clock.hour}', '*', '*', '*')"
        for number, clock in enumerate(customers.clocks(slot))
    )
    sql = _ENTRIES.format(task=TASK, crontabs=crontabs, zones=customers.zone_count, size=customers.due)
    asyncio.run(postgres.execute(sql))


def django_celery_beat(shop, postgres, redis, customers, patience):
    slot = next_minute(7 + customers.due / 3000)
    fill_table(postgres, customers, slot)
    return _timed(shop.beat("django"), redis, customers.due, slot, patience)


def redbeat(shop, _postgres, redis, customers, patience):
    """RedBeat's entries have no zone of their own, so they are all in UTC."""
    slot = next_minute(7 + customers.due / 25_000)
    shop.run(_FILL_REDBEAT.format(slot=slot, task=TASK, size=customers.due))
    return _timed(shop.beat("redbeat.RedBeatScheduler"), redis, customers.due, slot, patience)


def _timed(beat, redis, size, slot, patience):
    with beat as part:
        eventually(lambda: redis.llen("ready"), 600)
        if time.time() > slot - 1:
            raise Spoiled("beat had not loaded its entries before the slot")
        say(f"beat is ready, {slot - time.time():.0f} s before the slot")
        sleep_until(slot - 0.2)
        process = psutil.Process(part.pid)
        before, figures = sum(process.cpu_times()[:2]), None
        with suppress(Spoiled):
            figures = poll(lambda: redis.llen("celery"), size, slot, patience)
        sent, seconds = redis.llen("celery"), time.time() - slot
        if figures is None and seconds < patience:
            raise Spoiled("beat sent a task before its slot")
        figures = figures or {"size": size, "p99": seconds, "note": f"stopped with {sent:,} sent"}
        return figures | {
            "CPU s": sum(process.cpu_times()[:2]) - before,
            "MiB": process.memory_info().rss / 2**20,
        }
