"""`stageAhead` with the real Job controller: a gated Pod waits for its slot, and none is left behind."""

import time
from concurrent.futures import ThreadPoolExecutor

from basalt.core.herds import CALM
from basalt.runtime.launch.quotas import REMEMBERED
from rig.schedules import Workload, job_template, seconds, slot_of, stamp, until


def one_slot(instant):
    return {"every": "1s", "notBefore": stamp(instant), "notAfter": stamp(instant), "stageAhead": "10m"}


def gated(site, job):
    return [pod for pod in site.pods(job) if pod["spec"].get("schedulingGates")]


def staged_job(site, schedule, but=None):
    """Wait for a Job with a gated Pod."""

    def found():
        jobs = [job for job in schedule.jobs() if not but or job["metadata"]["uid"] != but["metadata"]["uid"]]
        return gated(site, jobs[0]) and jobs[0]

    return until(found)


def test_a_staged_pod_is_released_at_its_slot_and_its_retry_on_sight(site, tmp_path):
    # A cluster too slow to stage in time gets another try, with longer notice.
    for notice in 6, 20, 60:
        folder = tmp_path / str(notice)
        folder.mkdir()
        work, slot = Workload(folder), int(time.time()) + notice
        work.finish()
        fails_once = job_template(f"{work.script}; ! mkdir {folder}/tried", backoffLimit=1)
        schedule = site.create(f"staged-{notice}", **one_slot(slot), jobTemplate=fails_once)
        waiting = until(
            lambda schedule=schedule, slot=slot: (
                [(job, schedule.status()) for job in schedule.jobs() if gated(site, job)]
                or time.time() > slot
            )
        )
        if time.time() < slot:
            break
        schedule.delete()
    ((job, before),) = waiting
    assert not before.get("active")

    (run,) = schedule.reaches("succeeded", 1)["recentRuns"]
    assert seconds(run["startedAt"]) >= slot
    assert [each["metadata"]["uid"] for each in schedule.jobs()] == [job["metadata"]["uid"]]
    assert work.slots() == [slot, slot]
    assert all(started >= slot for _, started in work.starts())
    assert not gated(site, job)
    assert not any("managedFields" in pod["metadata"] for pod in site.pods(job))


def test_an_edited_suspended_or_deleted_staged_job_never_runs(site, tmp_path):
    work, slot = Workload(tmp_path), int(time.time()) + 500
    edited, suspended, deleted = schedules = [
        site.create(name, **one_slot(slot), jobTemplate=job_template(work.script))
        for name in ("edited", "suspended", "deleted")
    ]
    jobs = [staged_job(site, schedule) for schedule in schedules]

    edited.edit(jobTemplate=job_template(work.script, container={"image": "newer"}))
    suspended.edit(suspend=True)
    deleted.delete()

    again = staged_job(site, edited, but=jobs[0])
    assert (slot_of(again), gated(site, again)[0]["spec"]["containers"][0]["image"]) == (slot, "newer")
    until(lambda: not any(site.pods(job) for job in jobs))
    assert not suspended.jobs()
    assert not work.starts()
    for schedule in edited, suspended:
        assert not any(schedule.status()["counters"].values())


def test_a_gated_pod_that_outlives_its_job_is_deleted(site):
    schedule = site.create("orphaned", **one_slot(int(time.time()) + 500), jobTemplate=job_template())
    job = staged_job(site, schedule)
    site.cluster.delete(f"{site.jobs_path}/{job['metadata']['name']}", propagationPolicy="Orphan")

    again = staged_job(site, schedule, but=job)
    assert gated(site, job)
    until(lambda: not site.pods(job), timeout=150)
    assert gated(site, again)


def side_by_side(write, items):
    """Other tests may be saturating the API server, and every write must land before the slot."""
    with ThreadPoolExecutor(len(items)) as pool:
        return list(pool.map(write, items))


def test_a_herd_is_staged_by_default_and_each_of_its_jobs_runs_once(site):
    def spec(slot):
        return {"every": "1s", "notBefore": stamp(slot), "notAfter": stamp(slot)}

    later = int(time.time()) + 3600
    herd = [site.create(f"herd-{n}", **spec(later), jobTemplate=job_template()) for n in range(CALM + 1)]
    until(lambda: all(schedule.status().get("nextRunTime") for schedule in herd))
    assert not site.cluster.list(site.jobs_path, labelSelector="basalt/schedule=herd-0")

    slot = int(time.time()) + 25
    side_by_side(lambda schedule: schedule.edit(**spec(slot)), herd)
    for schedule in herd:
        (run,) = schedule.reaches("succeeded", 1)["recentRuns"]
        assert seconds(run["startedAt"]) >= slot
    jobs = [job for schedule in herd for job in schedule.jobs()]
    assert len(jobs) == len(herd)
    assert any("basalt/staged" in job["metadata"]["annotations"] for job in jobs)


def test_a_herd_is_not_staged_beside_a_quota_on_pods(site):
    quota = {"metadata": {"name": "pods"}, "spec": {"hard": {"pods": "1000"}}}
    site.cluster.create(site.core("resourcequotas"), quota)
    time.sleep(REMEMBERED)
    slot = int(time.time()) + 20
    spec = {"every": "1s", "notBefore": stamp(slot), "notAfter": stamp(slot), "jobTemplate": job_template()}
    herd = side_by_side(lambda n: site.create(f"limited-{n}", **spec), range(CALM + 1))
    for schedule in herd:
        schedule.reaches("started", 1)
    assert not any("basalt/staged" in job["metadata"]["annotations"] for each in herd for job in each.jobs())
    site.cluster.delete(f"{site.core('resourcequotas')}/pods")
