"""Two teams and two clusters, from a real operator through a real Alertmanager's routing tree."""

from rig.alertmanager import alertmanager
from rig.schedules import served, until
from rig.webhook import Answer, answer_by, webhook_receiver

ROUTES = {
    "billing-pager": ['team="billing"', 'severity="critical"'],
    "search-chat": ['team="search"', 'severity="warning"'],
}
BILLING = {"severity": "critical", "labels": {"team": "billing"}, "runbook": "https://wiki.example/payout"}
SEARCH = {"severity": "warning", "labels": {"team": "search"}, "afterFailures": 2}


def test_each_team_gets_its_own_failures_and_each_cluster_its_own_incidents(cluster, tmp_path):
    with (
        webhook_receiver() as teams,
        webhook_receiver() as service,
        alertmanager(tmp_path / "alertmanager", teams.url, routes=ROUTES) as server,
        served(cluster, tmp_path, replicas=0) as site,
    ):
        answer_by(service, lambda request: Answer(400 if request.path.endswith("/broken") else 200))

        def heard(receiver):
            calls = (each.json for each in teams.requests if each.path.endswith(f"/{receiver}"))
            return [(*map(each["commonLabels"].get, ("cluster", "name")), each["status"]) for each in calls]

        def failing(name, notices):
            call, hook = {"url": f"{service.url}/broken"}, {"http": {"url": server.url}}
            schedule = site.declare("Schedule", name, http=call, onFailure=hook, notices=notices)
            schedule.run()
            return schedule

        staging = site.operators.spawn("--cluster-name=staging")
        staging.wait_until_ready()
        payout = failing("payout", BILLING)
        until(lambda: heard("billing-pager") == [("staging", "payout", "firing")])
        # A namesake under an operator of another name stands for the second cluster.
        staging.stop()
        payout.delete()
        site.operators.spawn("--cluster-name=production").wait_until_ready()
        index, payout = failing("index", SEARCH), failing("payout", BILLING)
        until(lambda: heard("billing-pager")[1:] == [("production", "payout", "firing")])
        assert len(server.firing()) == 2
        index.run()
        until(lambda: heard("search-chat") == [("production", "index", "firing")])

        payout.edit(notices={**SEARCH, "afterFailures": 1})
        until(lambda: heard("billing-pager")[2:] == [("production", "payout", "resolved")])
        until(lambda: heard("search-chat")[1:] == [("production", "payout", "firing")])
        payout.edit(http={"url": f"{service.url}/mended"})
        payout.run()
        until(lambda: heard("search-chat")[2:] == [("production", "payout", "resolved")])

        firing = sorted((each["labels"]["cluster"], each["labels"]["name"]) for each in server.firing())
        assert firing == [("production", "index"), ("staging", "payout")]
        assert len(teams.requests) == 6
