"""Five Schedules broken in five ways, found with one `basalt status` and put right with what it suggests."""

import os
import re
import shlex
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from basalt.sandbox.parts import free_port
from basalt.sandbox.programs import program
from rig.operators import BASALT
from rig.pods import HUNGRY, LITTLE_MEMORY, UNPULLABLE
from rig.schedules import RARELY, job_template, served, stamp, until

HEALTHY = int(os.environ.get("BASALT_TEST_HEALTHY", 5))
"""How many Schedules have nothing wrong. Set it to 195 for a cluster of 200 that no other test uses."""
CAUSES = {
    "hungry": "OOMKilled",
    "imageless": "ImagePullBackOff",
    "brokerless": "BackendUnavailable",
    "late": "DeadlinePassed",
    "hanging": "RunningLong",
}


def shell(site, line, editor=""):
    """`editor` is a sed script that stands in for the person at `kubectl edit`."""
    path = os.pathsep.join([str(BASALT.parent), str(program("kubectl").parent), os.environ["PATH"]])
    environment = {
        "PATH": path,
        "KUBECONFIG": str(site.cluster.kubeconfig),
        "KUBE_EDITOR": f"sed -i {editor}",
    }
    return subprocess.run(
        shlex.split(line, comments=True),
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=120,
    )


def entries(screen):
    """Each object's lines."""
    return {
        each.split()[1].rstrip(":").rpartition("/")[2]: each
        for each in re.findall(r"(?m)^\w+ .*(?:\n {10}.*)+", screen)
    }


@pytest.mark.stand_in_kubelet
def test_status_names_each_fault_and_its_commands_put_it_right(cluster, tmp_path):
    with served(cluster, tmp_path, replicas=0) as site:
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(lambda index: site.create(f"fine-{index}", **RARELY), range(HEALTHY)))
        dead = f"redis://127.0.0.1:{free_port()}"
        hungry = job_template(
            f"echo loading; {HUNGRY.replace('sleep 300', 'sleep 2')}", container={"resources": LITTLE_MEMORY}
        )
        asked = [
            site.create("hungry", **RARELY, jobTemplate=hungry),
            site.create("imageless", **RARELY, jobTemplate=job_template(container={"image": UNPULLABLE})),
            site.create("brokerless", **RARELY, queue={"name": site.stream("x"), "url": dead}),
            site.create(
                "hanging", **RARELY, warnAfter="2s", jobTemplate=job_template("echo locked; exec sleep 300")
            ),
        ]
        site.operators.start()
        for schedule in asked:
            schedule.ask()
        # Its one slot finds no broker in time. The broker is back afterwards.
        late = site.create(
            "late",
            once=stamp(time.time() + 10),
            startingDeadline="1s",
            queue={"name": site.stream("late"), "url": dead},
        )
        late.reaches("missed", 1)
        late.edit(queue={"url": cluster.redis_url}, startingDeadline=None)

        status = (
            "basalt status -A"
            if "BASALT_TEST_HEALTHY" in os.environ
            else f"basalt status -n {site.namespace}"
        )

        def screen():
            done = shell(site, status)
            found = entries(done.stdout)
            assert done.returncode == 1 and found.keys() == CAUSES.keys(), done
            assert all(cause in found[name] for name, cause in CAUSES.items()), done.stdout
            return done.stdout

        shown = until(screen)
        print(shown)
        assert max(map(len, shown.splitlines())) <= 120 and shown.count("\n") <= 30

        edits = {
            "hungry": "s/16Mi/256Mi/",
            "imageless": f"s,{UNPULLABLE},busybox,",
            "brokerless": f"s,{dead},{cluster.redis_url},",
        }
        printed = ""
        for name, entry in entries(shown).items():
            for line in re.findall(r"(?m)^ {12}((?:basalt|kubectl) .*)", entry):
                done = shell(site, line, edits.get(name))
                assert done.returncode == 0, done
                printed += done.stdout
        assert "loading\n" in printed and "locked\n" in printed

        for schedule in (*asked[:3], late):
            schedule.reaches("succeeded", 1)
        done = shell(site, status)
        assert done.returncode == 0 and done.stdout.startswith("Nothing needs a person"), done
