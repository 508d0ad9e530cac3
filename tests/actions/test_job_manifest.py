"""The Job that a template and a tick make."""

import re

import pytest

from basalt.actions.job_manifest import manifest
from basalt.api.actions.action import Action
from basalt.api.names import Kind
from basalt.api.status.run import Item, Trigger
from basalt.core.identity import Owner, item_id, slot_id
from basalt.core.launch import Launch, Origin


def job(template, name="x", item=None):
    owner = Owner(Kind.SCHEDULE, "ns", name, "uid")
    run_id = slot_id(owner, 1_800_000_000)
    action = Action.model_validate({"jobTemplate": template})
    run_id = item_id(run_id, item) if item else run_id
    return manifest(
        Launch(owner, action, Origin.SCHEDULE, 1, run_id, Trigger.SCHEDULE, 1_800_000_000, "UTC", item=item),
        0,
    )


def with_pod(**pod):
    return {"spec": {"template": {"spec": {"containers": [{"name": "main"}], **pod}}}}


def test_every_container_gets_the_tick_first_and_cannot_forge_it():
    own = [{"name": "BASALT_RUN_ID", "value": "forged"}, {"name": "FILE", "value": "$(BASALT_RUN_ID).gz"}]
    pod = job(with_pod(initContainers=[{"name": "init", "env": own}]))["spec"]["template"]["spec"]

    assert pod["initContainers"][0]["env"] == [*pod["containers"][0]["env"], own[1]]
    assert {"name": "BASALT_SCHEDULED_AT", "value": "2027-01-15T08:00:00Z"} in pod["containers"][0]["env"]
    assert pod["restartPolicy"] == "Never"


def test_an_items_id_stays_text():
    env = job(with_pod(), item=Item("$(DB_PASSWORD)"))["spec"]["template"]["spec"]["containers"][0]["env"]
    assert {"name": "BASALT_ITEM_ID", "value": "$$(DB_PASSWORD)"} in env


@pytest.mark.parametrize("item", [None, Item("1")])
def test_any_object_name_gives_valid_and_distinct_names(item):
    names = ["a", "a.b", "a-b", "a" * 253, "a" * 252 + "b", "a." * 126 + "a", "9" * 13 + "-" * 30 + "z" * 30]
    jobs = [job(with_pod(), name, item)["metadata"] for name in names]

    assert all(re.fullmatch(r"[a-z0-9]([-a-z0-9]{0,54}[a-z0-9])?", each["name"]) for each in jobs)
    labels = {each["labels"]["basalt/schedule"] for each in jobs}
    assert len(labels) == len(names)
    assert all(re.fullmatch(r"[a-z0-9]([-.a-z0-9]{0,61}[a-z0-9])?", label) for label in labels)


@pytest.mark.parametrize(
    "template",
    [
        {"sepc": 1},
        {"spec": "text"},
        {"metadata": [1], "spec": 1},
        {"spec": {"template": {"spec": {"containers": 1}}}},
    ],
)
def test_a_malformed_template_is_passed_on_for_the_server_to_refuse(template):
    assert job(template).keys() >= template.keys()


def test_a_job_has_no_controlling_owner_for_a_cron_job_of_that_name_to_mistake():
    (owner,) = job(with_pod())["metadata"]["ownerReferences"]
    assert (owner["uid"], owner.get("controller")) == ("uid", None)


@pytest.mark.parametrize(("own", "inherited"), [({}, True), ({"tier": "batch"}, False)])
def test_a_job_with_no_labels_of_its_own_gets_its_pods_as_a_cron_jobs_does(own, inherited):
    template = with_pod() | {"metadata": {"labels": own}}
    template["spec"]["template"]["metadata"] = {"labels": {"app": "backup"}}
    assert ("app" in job(template)["metadata"]["labels"]) == inherited


def test_a_job_has_the_annotation_that_tools_read_from_a_cron_jobs():
    notes = job(with_pod())["metadata"]["annotations"]
    assert notes["batch.kubernetes.io/cronjob-scheduled-timestamp"] == "2027-01-15T08:00:00Z"
