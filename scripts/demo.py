"""The tour that scripts/demo gives. Every command is really run, and every claim is checked."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import Any, cast

import click
import redis

from basalt.api.schemas.crd import definitions
from basalt.sandbox.control_plane import Sandbox, interrupt_on_signals
from basalt.sandbox.errors import SandboxError
from basalt.sandbox.parts import Part

ROOT = Path(__file__).resolve().parents[1]
BASALT = Path(sys.executable).with_name("basalt")
PATIENCE = 90
READING_PAUSE = 3
HEARTBEAT_SECONDS = 10


def chapter(title: str) -> None:
    click.secho(f"\n== {title}", bold=True, fg="cyan")


def confirm(claim: str) -> None:
    click.secho(f"\nok: {claim}", fg="green")
    time.sleep(READING_PAUSE)


def echo_command(*words: str) -> None:
    click.secho(f"\n$ {shlex.join(words)}", bold=True)


def wait_for(what: str, happened: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not happened():
        if time.monotonic() > deadline:
            raise click.ClickException(f"The demo failed: it waited {PATIENCE} s for {what}.")
        time.sleep(0.5)


def leads(replica: Part) -> bool:
    log = replica.log.read_text()
    return replica.running and log.rfind('"lease:acquired"') > log.rfind('"lease:lost"')


class Tour:
    """Takes any cluster that has the CRDs, and a namespace in it whose Secret `redis` holds `redis_url`."""

    def __init__(self, kubectl: Path, kubeconfig: Path, namespace: str, redis_url: str) -> None:
        self._kubectl, self._namespace = kubectl, namespace
        self._redis = redis.Redis.from_url(redis_url, decode_responses=True, protocol=2)
        self._replicas: list[Part] = []
        os.environ["KUBECONFIG"] = str(kubeconfig)

    def give(self) -> None:
        with ExitStack() as undo:
            self._folder = Path(undo.enter_context(tempfile.TemporaryDirectory(prefix="basalt-demo-")))
            self._start_replicas(undo)
            self._apply_examples()
            self._refuse_a_definition()
            self._run_now()
            self._fail_a_job()
            self._kill_the_leader()

    def _run(self, *words: str, refused: bool = False) -> str:
        options = [f"--namespace={self._namespace}", f"--cache-dir={self._folder}/kubectl"]
        done = subprocess.run([self._kubectl, *options, *words], cwd=ROOT, capture_output=True, text=True)
        if bool(done.returncode) != refused:
            raise click.ClickException(
                f"The demo failed: kubectl {shlex.join(words)} exited with {done.returncode}.\n{done.stderr}"
            )
        return done.stderr if refused else done.stdout

    def _show(self, *words: str, refused: bool = False) -> str:
        echo_command("kubectl", *words)
        output = self._run(*words, refused=refused)
        click.secho(output.rstrip(), fg="yellow" if refused else None)
        return output

    def _show_basalt(self, *words: str, says: str) -> None:
        echo_command("basalt", *words)
        done = subprocess.run([BASALT, *words, "-n", self._namespace], capture_output=True, text=True)
        click.echo(done.stdout.rstrip())
        if says not in " ".join(done.stdout.split()):
            raise click.ClickException(
                f"The demo failed: basalt {words[0]} did not say {says!r}.\n{done.stderr}"
            )

    def _runs(self, name: str, **fields: str) -> list[dict[str, Any]]:
        status = json.loads(self._run("get", "schedule", name, "-o", "json")).get("status", {})
        return [run for run in status.get("recentRuns", []) if fields.items() <= run.items()]

    def _entries(self, stream: str) -> list[dict[str, str]]:
        return [fields for _, fields in cast(list[tuple[str, dict[str, str]]], self._redis.xrange(stream))]

    def _start_replicas(self, undo: ExitStack) -> None:
        chapter("Two replicas of the operator: one leads, and one stands by")
        words = ["operator", "-n", self._namespace, "--lease-namespace", self._namespace]
        words += ["--allow-destination", "127.0.0.0/8"]
        for name in ("replica-1", "replica-2"):
            replica = Part(name, [BASALT, *words], self._folder, lambda: True)
            undo.callback(replica.kill)
            echo_command("basalt", *words)
            replica.start(wait=False)
            self._replicas.append(replica)
        confirm(f"{self._leader().name} holds the Lease.")

    def _leader(self) -> Part:
        def elected() -> bool:
            for replica in self._replicas:
                if not replica.running:
                    raise replica.failure("has stopped")
            return any(map(leads, self._replicas))

        wait_for("a replica to take the Lease", elected)
        return next(filter(leads, self._replicas))

    def _apply_examples(self) -> None:
        chapter("Schedules are ordinary manifests")
        self._show("apply", "-f", "examples/")
        self._run("wait", "schedules", "--all", "--for=condition=Ready", f"--timeout={PATIENCE}s")
        wait_for("the first heartbeat", lambda: self._runs("heartbeat", outcome="Succeeded"))
        self._show("get", "schedules")
        confirm("All are ready, and heartbeat has put its first message in Redis.")

    def _refuse_a_definition(self) -> None:
        chapter("A bad definition never gets in")
        refusal = self._show("apply", "-f", "examples/refused/every-7m.yaml", refused=True)
        if "SCHEDULE_INVALID_INTERVAL" not in refusal:
            raise click.ClickException("The demo failed: the definition was refused for another reason.")
        confirm("The API server itself refused it. There is no webhook.")

    def _run_now(self) -> None:
        chapter("Any Schedule runs on demand")
        self._show("annotate", "schedule", "hello", "basalt/run-now=true")
        wait_for("hello's Job", lambda: self._runs("hello", trigger="manual", outcome="Succeeded"))
        self._show("get", "jobs", "-l", "basalt/schedule=hello")
        self._show("get", "schedules", "hello")
        confirm("The Job ran, and used up no slot.")

    def _fail_a_job(self) -> None:
        chapter("No failure is silent")
        self._show("annotate", "schedule", "failing-job", "basalt/run-now=true")
        wait_for("the Job to fail", lambda: self._runs("failing-job", outcome="Failed"))
        wait_for("the notice of failure", lambda: self._entries("alerts"))
        self._show("get", "schedules", "failing-job")
        failure = json.loads(self._entries("alerts")[0]["failure"])
        if failure["exitCode"] != 3:
            raise click.ClickException(f"The demo failed: the notice lacks the exit code: {failure}")
        confirm(f"Its onFailure action was told {failure['reason']}: {failure['message']}")

        chapter("The person on call sees the cause, and the log")
        self._show_basalt("status", says="exit code 3")
        self._show_basalt("logs", "failing-job", "--failed", says="The report has no rows")
        confirm("Status keeps the exit code, the container and the Pod, even after the Pod has gone.")

    def _kill_the_leader(self) -> None:
        chapter("The leader dies without warning")
        leader = self._leader()
        echo_command("kill", "-KILL", str(leader.pid))
        leader.kill()
        killed = time.monotonic()
        self._replicas.remove(leader)
        click.echo(f"{leader.name} is gone. The standby waits for its Lease to run out...")
        confirm(f"{self._leader().name} took over after {time.monotonic() - killed:.0f} s.")
        before = len(self._entries("heartbeats"))
        wait_for("a heartbeat from the new leader", lambda: len(self._entries("heartbeats")) > before)
        beats = self._entries("heartbeats")
        wait_for("status to catch up", lambda: self._runs("heartbeat", runId=beats[-1]["runId"]))
        self._show("get", "schedules")
        self._audit(beats)

    def _audit(self, beats: list[dict[str, str]]) -> None:
        click.echo("\nWhat heartbeat has put in Redis:\n\nSLOT                   FIRED")
        for beat in beats:
            click.echo(f"{beat['scheduledAt']}   {beat['firedAt']}")
        slots = [int(datetime.fromisoformat(beat["scheduledAt"]).timestamp()) for beat in beats]
        if len(set(slots)) < len(slots):
            raise click.ClickException("The demo failed: a slot was delivered twice.")
        gaps = sum((later - earlier) // HEARTBEAT_SECONDS - 1 for earlier, later in pairwise(slots))
        missed = ("get", "schedule", "heartbeat", "-o", "jsonpath={.status.counters.missed}")
        wait_for(f"status to count {gaps} missed slots", lambda: int(self._run(*missed)) >= gaps)
        rest = f"status counts the {gaps} that the outage cost as missed" if gaps else "none was lost"
        confirm(f"No slot was delivered twice, and {rest}.")


@click.command()
def main() -> None:
    interrupt_on_signals()
    chapter("A throwaway cluster: real etcd, kube-apiserver, controller manager and Redis")
    click.echo("\nThe first start downloads them. Ctrl-C stops the demo and cleans up.")
    try:
        with Sandbox(definitions()) as sandbox:
            confirm(f"The API server is at {sandbox.server}.")
            Tour(sandbox.kubectl, sandbox.kubeconfig, "default", sandbox.redis_url).give()
    except SandboxError as error:
        raise click.ClickException(str(error)) from error
    chapter("That is the tour, and the cluster is gone")
    click.echo(
        "\nFor one that stays up, run .venv/bin/basalt sandbox and follow docs/tutorial.md.\n"
        "To see its Schedules, runs and logs on a web page, run .venv/bin/basalt ui with the KUBECONFIG\n"
        "that the sandbox prints, and open the address that it gives."
    )


if __name__ == "__main__":
    main()
