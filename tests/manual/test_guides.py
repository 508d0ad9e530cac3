"""The guides' commands, run as they are printed, do what the guides say."""

import pytest
import yaml

from rig.manual import Terminal, blocks
from rig.schedules import job_template, served, until
from rig.webhook import webhook_receiver

POD = {"restartPolicy": "Never", "containers": [{"name": "main", "image": "busybox:1.37"}]}
CRON_JOB = {
    "apiVersion": "batch/v1",
    "kind": "CronJob",
    "metadata": {"name": "backup"},
    "spec": {"schedule": "0 3 * * *", "jobTemplate": {"spec": {"template": {"spec": POD}}}},
}


@pytest.fixture(scope="module")
def site(cluster, tmp_path_factory):
    with served(cluster, tmp_path_factory.mktemp("operator"), replicas=1) as site:
        yield site


def with_a_cron_job(folder):
    folder.mkdir(parents=True)
    (folder / "backup.yaml").write_text(yaml.safe_dump(CRON_JOB))
    return folder


def test_plain_cron_jobs_become_schedules(tmp_path):
    with_a_cron_job(tmp_path / "cronjobs")
    Terminal(tmp_path).run(*blocks("from-cronjob.md", heading="Plain files"))
    assert yaml.safe_load((tmp_path / "schedules.yaml").read_text())["spec"]["replacesCronJob"] == "backup"


def test_an_overlays_cron_job_is_handed_over(tmp_path):
    (with_a_cron_job(tmp_path / "overlays/prod") / "kustomization.yaml").write_text(
        "resources: [backup.yaml]"
    )
    terminal = Terminal(tmp_path)
    terminal.run(*blocks("from-cronjob.md", heading="A kustomize overlay"))
    (overlay,) = blocks("from-cronjob.md", "yaml", "A kustomize overlay")
    (tmp_path / "overlays/prod-basalt/kustomization.yaml").write_text(overlay)
    terminal.run(*blocks("from-cronjob.md", heading="Turning a CronJob off"))
    rendered = yaml.safe_load_all(terminal.run("kubectl kustomize overlays/prod-basalt"))
    specs = {each["kind"]: each["spec"] for each in rendered}
    assert specs["CronJob"]["suspend"] and specs["Schedule"] == {"fromCronJob": {}}


@pytest.mark.stand_in_kubelet
def test_a_failure_is_told_explained_and_run_again(site, tmp_path):
    terminal, hooks = Terminal(tmp_path, site), {}
    with webhook_receiver() as chat, webhook_receiver() as switch:
        for heading in "Slack, Teams or Discord", "Add a dead man's switch":
            terminal.run(*blocks("alerting.md", heading=heading), WEBHOOK_URL=chat.url, PING_URL=switch.url)
            hooks |= yaml.safe_load(*blocks("alerting.md", "yaml", heading))
        fails_once = job_template(f"if mkdir {tmp_path}/tried; then echo disk is full; exit 3; fi")
        backup = site.declare("Schedule", "backup", at="02:00", jobTemplate=fails_once, **hooks)
        backup.run()
        assert until(lambda: chat.requests)[0].json["failure"]["exitCode"] == 3
        assert "disk is full" in terminal.run(*blocks("troubleshooting.md"))

        terminal.run(*blocks("rerun.md"))
        until(lambda: len(switch.requests) == backup.count("succeeded") == 4)
        assert {each.body for each in switch.requests} == {b""}


@pytest.mark.stand_in_kubelet
def test_an_incident_is_paused_mended_and_resumed(site, tmp_path):
    hangs_once = job_template(f"if mkdir {tmp_path}/tried; then exec sleep 300; fi")
    payouts = site.create("payouts", cron="0 0 29 2 *", jobTemplate=hangs_once)
    payouts.ask()
    until((tmp_path / "tried").exists)
    terminal = Terminal(tmp_path, site)
    pause, _with_kubectl, mend = blocks("incident-pause.md")
    terminal.run(pause)
    payouts.condition("Ready", reason="Paused")
    terminal.run(mend)
    payouts.condition("Ready", reason="Scheduled")
    assert [run["outcome"] for run in payouts.manual_runs()] == ["Cancelled", "Succeeded"]


def test_imported_schedules_start_paused_and_can_be_taken_back(site, tmp_path):
    (tmp_path / "schedules.yaml").write_text(yaml.safe_dump(site.manifest("mail", every="1s")))
    terminal, guide = Terminal(tmp_path, site), "from-celery-or-bullmq.md"
    terminal.run(*blocks(guide, heading="2. Add the Schedules, paused"))
    site.let_slots_pass(1)
    assert not site.redis.exists(site.stream("mail"))
    _stop_beat, resume, _backfill = blocks(guide, heading="3. Cut over")
    terminal.run(resume)
    until(lambda: site.redis.xlen(site.stream("mail")))
    assert "condition met" in terminal.run(*blocks(guide, heading="Going back"))
