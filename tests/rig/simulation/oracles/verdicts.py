"""No verdict without a view, and no all-clear over work that was not done."""

from rig.simulation.oracles.facts import GREEN, clock
from rig.simulation.oracles.needs import need_of

SHOWN_IN = 100
NOTICED_IN = 60
"""A failover is shorter than this."""


def _is_orphaned(facts, name, time):
    cron_job = facts.record.cronjobs[name].at(time)
    return cron_job and facts.cron_job_is(name, time) == "handed over" and not facts.life(name, time)


def no_verdict_without_a_view(facts):
    for look in facts.record.looks:
        where = f"at {clock(look.at)}: {look.text[:100]}"
        if look.unserved_since and look.at > look.unserved_since + NOTICED_IN and look.is_all_clear:
            yield "basalt status gave an all-clear while no operator ran", where


def green_means_done(facts):
    for name in facts.scheduled:
        need = need_of(facts, name)
        for time in facts.instants(SHOWN_IN):
            if (
                set(need.during(time - SHOWN_IN, time)) == {True}
                and facts.ready(name, time)["reason"] in GREEN
            ):
                yield "it needed a person, and was green", f"{name} at {clock(time)}"
        for look in facts.record.looks:
            where, since = f"{name} at {clock(look.at)}", look.at - SHOWN_IN
            if _is_orphaned(facts, name, look.at) and (look.exit_code == 0 or name not in look.text):
                yield "basalt status passed over a CronJob that nobody serves", where
            if (
                look.is_all_clear
                and set(need.during(since, look.at)) == {True}
                and facts.is_calm(since, look.at)
            ):
                yield "it needed a person, and basalt status gave an all-clear", where
