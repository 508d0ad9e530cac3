"""Incidents, from two real replicas to a receiver that takes PagerDuty's events."""

from rig.schedules import job_template, until
from rig.webhook import webhook_receiver


def test_deleting_a_schedule_or_a_group_resolves_its_incident(site):
    with webhook_receiver() as webhook:

        def open_incidents():
            latest = {each.json["dedup_key"]: each.json for each in webhook.requests}
            return sorted(each["payload"]["source"] for each in latest.values() if "payload" in each)

        hook = {"http": {"url": webhook.url, "keyFrom": site.secret("pager", key="a" * 32)}}
        groups = site.path.replace("schedules", "schedulegroups")
        spec = {"selector": {}, "onFailure": hook}
        body = {"apiVersion": "basalt.dev/v1", "kind": "ScheduleGroup", "metadata": {"name": "team"}}
        site.cluster.create(groups, {**body, "spec": spec})
        backup = site.declare("Schedule", "backup", jobTemplate=job_template("exit 3"), onFailure=hook)
        backup.run()
        until(lambda: open_incidents() == [f"{site.namespace}/backup", f"{site.namespace}/team"])

        site.cluster.delete(f"{groups}/team")
        until(lambda: open_incidents() == [f"{site.namespace}/backup"])
        backup.delete()
        until(lambda: open_incidents() == [])
