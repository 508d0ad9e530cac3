"""The customers that every contestant is given. Each has a zone, and a time of day in that zone."""

import asyncio
import math
import time
from dataclasses import astuple, dataclass
from datetime import datetime
from functools import cached_property
from importlib.resources import files
from zoneinfo import ZoneInfo

from suite.results import say

_TABLE = """
    create table {table} with (autovacuum_enabled = off) as
        select id, (array{zones})[1 + id / {step} % {count}] as time_zone, {cron} as cron,
            {payload} as payload, true as digest_on
        from generate_series(0, {rows} - 1) id;
    alter table {table} add primary key (id);
    create index on {table} (((coalesce(cron, '') || '|' || coalesce(time_zone, '')) collate "C"))
        where digest_on;
"""
# Five dates that no other row has. With one more, today's, the row is still due.
OWN_DATES = " || ',' || ".join(f"1 + id / {28**power} % 28" for power in range(5))


def next_minute(seconds):
    """The first whole minute that leaves so much time."""
    return math.ceil((time.time() + seconds) / 60) * 60


@dataclass(frozen=True)
class Customers:
    rows: int
    due: int
    zone_count: int
    own_crons: bool = False
    payload: int = 0
    """The bytes of each due row's payload."""
    any_second: bool = False
    """The due rows have no cron and take the Schedule's slot, so a sample waits for no whole minute."""

    @property
    def table(self):
        return "_".join(["accounts", *(str(int(each)) for each in astuple(self))])

    @property
    def query(self):
        return f"select id, time_zone, cron, payload from {self.table} where digest_on"

    @property
    def step(self):
        """The due rows are those whose id is a multiple of this."""
        return self.rows // self.due

    @property
    def lead(self):
        """The seconds that it takes to make the rows due, and for Basalt to learn of that."""
        return 4 + self.due / 25_000 + (self.rows / 50_000 if self.own_crons else 0)

    @property
    def due_ids(self):
        return range(0, self.due * self.step, self.step)

    @cached_property
    def zones(self):
        """Spread over the world."""
        names = sorted(name for name in files("tzdata").joinpath("zones").read_text().split() if "/" in name)
        return [names[index * len(names) // self.zone_count] for index in range(self.zone_count)]

    def clocks(self, moment):
        """The local time in each zone."""
        return [datetime.fromtimestamp(moment, ZoneInfo(zone)) for zone in self.zones]

    def _of_zone(self, values):
        return f"(array{list(values)})[1 + id / {self.step} % {self.zone_count}]"

    def create(self, postgres):
        """No row is due for three hours. They are spread over the quarters of the 18 hours after that."""
        if asyncio.run(postgres.fetch("select to_regclass($1)", self.table))[0][0]:
            return self
        hour = self._of_zone(clock.hour for clock in self.clocks(time.time()))
        dates = OWN_DATES if self.own_crons else "'*'"
        cron = f"concat_ws(' ', id / 7 % 4 * 15, ({hour} + 4 + id / 29 % 18) % 24, {dates}, '* *')"
        is_due, payload = f"id % {self.step} = 0", "null::text"
        if self.any_second:
            cron = f"case when not {is_due} then {cron} end"
        if self.payload:
            text = f"""'{{"text":"' || repeat(md5(id::text), {(self.payload - 11) // 32}) || '"}}'"""
            payload = f"case when {is_due} then {text} end"
        shape = {"zones": self.zones, "count": self.zone_count, "step": self.step, "rows": self.rows}
        asyncio.run(postgres.execute(_TABLE.format(table=self.table, cron=cron, payload=payload, **shape)))
        asyncio.run(postgres.execute(f"vacuum analyze {self.table}"))
        say(f"made {self.rows:,} rows")
        return self

    def cron_at(self, slot, own):
        """SQL for a row's cron with that slot."""
        clocks = self.clocks(slot)
        dates = f"{self._of_zone(clock.day for clock in clocks)} || ',' || {OWN_DATES}" if own else "'*'"
        times = self._of_zone(f"{clock.minute} {clock.hour}" for clock in clocks)
        return f"concat_ws(' ', {times}, {dates}, '* *')"

    def make_due(self, postgres, slot):
        change = f"cron = {self.cron_at(slot, self.own_crons)}"
        due = f"select generate_series(0, {self.due_ids[-1]}, {self.step})"
        asyncio.run(postgres.execute(f"update {self.table} set {change} where id in ({due})"))
        asyncio.run(postgres.execute(f"vacuum analyze {self.table}"))
