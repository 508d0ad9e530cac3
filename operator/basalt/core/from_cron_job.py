"""`fromCronJob`: the plan of a Schedule whose definition is a CronJob's."""

from dataclasses import replace

import orjson

from basalt.api import names
from basalt.api.from_cron_job import merged_spec
from basalt.api.names import Kind
from basalt.api.reasons import Problem, Reason
from basalt.core.cron_jobs import CronJob
from basalt.core.definition import Definition, read_plan, with_plan


def follow(definition: Definition, cron_job: CronJob | None) -> Definition:
    """The definition, brought up to date with its CronJob. It is the same object if nothing has changed."""
    source = definition.plan.source
    assert source is not None
    seen = cron_job and (
        cron_job.settings,
        cron_job.template,
        cron_job.suspended and not cron_job.handed_over,
        cron_job.gone,
    )
    if seen == source.seen and source.resolved:
        return definition
    spec = orjson.loads(source.spec)
    if cron_job:
        theirs = {
            **orjson.loads(cron_job.settings),
            "suspend": cron_job.suspended,
            "jobTemplate": orjson.loads(cron_job.template or b"{}"),
        }
        annotations = {names.HANDED_OVER: "true"} if cron_job.handed_over else {}
        spec = merged_spec(spec, {"metadata": {"annotations": annotations}, "spec": theirs})
    plan = replace(read_plan(Kind.SCHEDULE, spec), source=replace(source, seen=seen, resolved=True))
    if cron_job is None or cron_job.gone:
        # A CronJob that has only just gone keeps its cadence, as a chart may be creating it again.
        missing = Problem(Reason.CRON_JOB_NOT_FOUND, f"there is no CronJob {source.name} in this namespace")
        plan = replace(plan, action=None, target=None, fault=missing)
    return with_plan(definition, plan)
