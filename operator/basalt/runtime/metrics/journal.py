"""Telling the log and the metrics what the rules have done."""

import logging

from basalt.api.instant import stamp
from basalt.core.effects import Ended, Report, Requested, Started
from basalt.core.identity import Owner
from basalt.runtime.metrics import series

_log = logging.getLogger(__name__)


def about(owner: Owner) -> dict[str, object]:
    return {"kind": owner.kind, "namespace": owner.namespace, "object": owner.name}


def record(owner: Owner, news: Started | Ended | Report) -> None:
    series.record(owner, news)
    if isinstance(news, Requested):
        who = {
            "requestedBy": news.who.name,
            "requestReason": news.who.reason,
            "fieldManager": news.who.manager,
        }
        _log.info("request", extra={**about(owner), "request": news.request, **who})
        return
    if isinstance(news, Report):
        fields = {**about(owner), "reason": news.reason, "detail": news.message}
        _log.log(logging.WARNING if news.warning else logging.INFO, "problem", extra=fields)
        return
    run = news.run
    if isinstance(news, Started) and run.outcome:
        return  # Its ending follows at once, and says it all.
    fields = {
        **about(owner),
        "runId": run.run_id,
        "trigger": run.trigger,
        "scheduledAt": stamp(run.scheduled_at),
    }
    details = {"outcome": run.outcome, "reason": run.reason, "jobName": run.job_name, "count": run.count}
    details["attempt"] = run.attempt
    fields |= {key: value for key, value in details.items() if value}
    if run.rows and run.outcome:
        fields["rows"] = run.rows.counts
    if run.result and not run.rows:
        _log.info("reconciler:run", extra={**fields, "result": run.result.as_json()})
    else:
        _log.info("run:ended" if run.outcome else "run:started", extra=fields)
