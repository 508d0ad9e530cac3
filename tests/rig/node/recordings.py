"""The states that a real node gave each scenario's Job and Pods, kept in tests/node/recordings.

A line is one change, with the seconds since the Job was created. The Job is named JOB, its Pods JOB-1 and
so on, and a time is written as in `+12s`. To record again: BASALT_RECORD=1 ./scripts/test --node
"""

import json
import os
import re
from pathlib import Path

from basalt.api.instant import instant, stamp
from basalt.api.names import STOPPED

FOLDER = Path(__file__).parents[2] / "node/recordings"
_STAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")
_UID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?<=containerd://)[0-9a-f]{64}")
_CONDITIONS = ("PodScheduled", "Initialized", "ContainersReady", "Ready", "DisruptionTarget")
_CONTAINERS = ("initContainerStatuses", "containerStatuses")


def _only(body, *keys):
    return {key: body[key] for key in keys if body.get(key) not in (None, {}, "")}


def _condition(condition):
    detail = () if "Ready" in condition["type"] else ("lastTransitionTime", "reason", "message")
    return _only(condition, "type", "status", *detail)


def _trim_pod(pod):
    status = _only(pod["status"], "phase", "reason", "message")
    conditions = pod["status"].get("conditions", ())
    status["conditions"] = [_condition(each) for each in conditions if each["type"] in _CONDITIONS]
    for key in _only(pod["status"], *_CONTAINERS):
        fields = "name", "state", "lastState", "restartCount", "containerID"
        status[key] = [_only(each, *fields) for each in pod["status"][key]]
    fields = "name", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds"
    return {
        "metadata": _only(pod["metadata"], *fields),
        "spec": _only(pod["spec"], "nodeName"),
        "status": status,
    }


def _trim_job(job):
    status = {key: value for key, value in job["status"].items() if value}
    if "conditions" in status:
        status["conditions"] = [_condition(each) for each in status["conditions"]]
    stopped = job["metadata"]["annotations"].get(STOPPED)
    return {"status": status, **({"stopped": stopped.split()[0]} if stopped else {})}


def _trim_event(event):
    is_a_pull = event["reason"] in ("Pulling", "Pulled") and "already present" not in event["message"]
    if event["type"] == "Warning" or event["reason"] == "Killing" or is_a_pull:
        return {
            **_only(event, "type", "reason", "message", "firstTimestamp"),
            "involvedObject": _only(event["involvedObject"], "fieldPath"),
        }
    return None


def trimmed(changes):
    """What the rules could read of these changes, with nothing that is peculiar to one run."""
    job = next(body["metadata"] for _, resource, _, body in changes if resource == "jobs")
    began, lines, latest, pods = instant(job["creationTimestamp"]), [], {}, {}
    for at, resource, kind, body in changes:
        name = body["metadata"]["name"]
        if resource == "pods":
            pods.setdefault(name, f"JOB-{len(pods) + 1}")
        kept = {"jobs": _trim_job, "pods": _trim_pod, "events": _trim_event}[resource](body)
        change = {resource: kept, **({"gone": True} if kind == "DELETED" else {})}
        if kept and latest.get(name) != change:
            latest[name] = change
            lines.append({"at": round(at - began, 1), **change})
    text = json.dumps(lines)
    for name, plain in {**pods, job["name"]: "JOB", job["namespace"]: "ns"}.items():
        text = text.replace(name, plain)
    return json.loads(_STAMP.sub(lambda found: _relative(found[0], began), _UID.sub("id", text)))


def _relative(time, began):
    """containerd gives 1970 as the start of a container that never started."""
    return time if time.startswith("1970") else f"{instant(time) - began:+.0f}s"


def recorded(name, began=None):
    """With `began`, its times are those of a Job that was created then."""
    text = (FOLDER / f"{name}.jsonl").read_text()
    if began is not None:
        text = re.sub(r'"([+-]\d+)s"', lambda found: f'"{stamp(began + int(found[1]))}"', text)
    return [json.loads(line) for line in text.splitlines()]


def write(name, lines):
    (FOLDER / f"{name}.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines))


def state_of(container, key="state"):
    """Such as `running`, `waiting ImagePullBackOff` or `terminated Error 3`."""
    return " ".join(
        str(word)
        for kind, state in container.get(key, {}).items()
        for word in (kind, *_only(state, "reason", "exitCode").values())
    )


def pod_states(lines):
    """Each state that the first Pod passed through, as a line of text."""

    def words(container):
        before = state_of(container, "lastState")
        return f"{container['name']} {state_of(container)}{f' after {before}' if before else ''}"

    pods = [line["pods"] for line in lines if "pods" in line and line["pods"]["metadata"]["name"] == "JOB-1"]
    return [
        ", ".join(
            [
                *_only(status, "phase", "reason").values(),
                *(words(each) for key in _CONTAINERS for each in status.get(key, ())),
            ]
        )
        for status in (pod["status"] for pod in pods)
    ]


def ending(lines):
    """How the Job and its first Pod ended. The states on the way depend on when the kubelet looks."""
    job = [line["jobs"] for line in lines if "jobs" in line][-1]
    conditions = [(each["type"], each["reason"]) for each in job["status"].get("conditions", ())]
    return conditions, pod_states(lines)[-1:]


def keep(scenario, played):
    """Record what the node has just done, if that is asked for. It must end as its recording does."""
    lines = trimmed(played.changes)
    if os.environ.get("BASALT_RECORD"):
        write(scenario.name, lines)
    assert ending(lines) == ending(recorded(scenario.name))
