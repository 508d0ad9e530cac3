"""A healthy run is never stopped."""

from rig.simulation.oracles.facts import clock


def _had_cause(facts, work):
    spec, life = facts.spec(work.name), facts.life(work.name, work.began)
    is_deleted = life is None or life[1] <= work.stopped
    return is_deleted or facts.may_be_cancelled(work) or spec.get("concurrencyPolicy") == "Replace"


def a_healthy_run_is_never_stopped(facts):
    for work in facts.record.work:
        if work.means != "job" or work.conduct.stuck or work.conduct.lost:
            continue
        where = f"{work.name}, {work.origin} of {clock(work.began)}"
        if work.stopped <= facts.end and not _had_cause(facts, work):
            yield "a healthy Job was stopped", where
        for notice in facts.notices(work.name, "onFailure"):
            failure = notice.tick.get("failure", {})
            is_about_it = failure.get("runId") == work.tick["runId"] and failure.get("jobName")
            if is_about_it and failure["reason"] == "Overdue" and facts.is_calm(work.began, work.ended):
                yield "a healthy Job was told of as not started", where
