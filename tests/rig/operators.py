"""Real operator processes, started as a user would start them."""

import json
import os
import signal
import subprocess
import sys
import urllib.error
import urllib.request
from pathlib import Path

from basalt.sandbox.parts import Tether, free_port
from rig import chart
from rig.eventually import eventually

BASALT = Path(sys.executable).with_name("basalt")


class Operator:
    def __init__(self, kubeconfig, log, arguments, command=(BASALT, "operator"), environment=os.environ):
        self.log = log
        self.port = free_port()
        command = [*command, f"--listen=127.0.0.1:{self.port}", *arguments]
        with log.open("wb") as output:
            self.process = subprocess.Popen(
                command,
                env={**environment, "KUBECONFIG": str(kubeconfig)} if kubeconfig else environment,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        self.pid = self.process.pid
        self._tether = Tether.process_group(self.pid)

    @property
    def alive(self):
        return self.process.poll() is None

    def get(self, path):
        """The status and text of one of its endpoints; status 0 if it does not answer."""
        try:
            with urllib.request.urlopen(f"http://127.0.0.1:{self.port}{path}", timeout=10) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()
        except OSError:
            return 0, ""

    def wait_until_ready(self, timeout=90):
        def ready():
            if not self.alive:
                raise RuntimeError(f"the operator has exited:\n{self.log.read_text()}")
            return self.get("/readyz")[0] == 200

        eventually(ready, timeout, 0.1)
        return self

    def events(self, *names):
        """Its log lines, all of them or those of the given events."""
        lines = [json.loads(line) for line in self.log.read_text().split("\n")[:-1]]
        return [line for line in lines if not names or line["event"] in names]

    @property
    def leading(self):
        changes = [line for line in self.log.read_text().splitlines() if '"event":"lease:' in line]
        changes = [line for line in changes if "lease:unreachable" not in line]
        return self.alive and bool(changes) and "lease:acquired" in changes[-1]

    def signal(self, number):
        self.process.send_signal(number)

    def stop(self):
        """SIGTERM. Gives the exit code."""
        self.signal(signal.SIGTERM)
        self.signal(signal.SIGCONT)
        try:
            return self.process.wait(35)
        finally:
            self.kill()

    def dismiss(self):
        """Like `stop`, but it does not wait for calls that a test has left hanging."""
        self.signal(signal.SIGTERM)
        self.signal(signal.SIGCONT)
        try:
            eventually(lambda: not self.alive or "operator:draining" in self.log.read_text(), 15, 0.05)
        finally:
            self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()
        if self._tether:
            self._tether.release()
            self._tether = None


class Operators:
    """Replicas that share their arguments. Leaving the context stops them, and fails on a logged crash."""

    def __init__(self, kubeconfig, folder, *arguments):
        self.kubeconfig = kubeconfig
        self._folder = Path(folder)
        self._arguments = ["--allow-destination=127.0.0.0/8", *arguments]
        self.all = []

    @classmethod
    def serving(cls, cluster, folder, namespace, *arguments):
        """Replicas for one namespace, with their Lease in it, so that tests can share a cluster.

        They run under the chart's ServiceAccount and roles, so a missing permission fails the test.
        """
        scope = (f"--namespace={namespace}", f"--lease-namespace={namespace}")
        for argument in (*scope, *arguments):
            if argument.startswith("--namespace="):
                chart.grant(cluster, namespace, argument.removeprefix("--namespace="))
        return cls(chart.account_kubeconfig(cluster, folder, namespace), folder, *scope, *arguments)

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        for operator in sorted(self.all, key=lambda each: each.leading):
            operator.dismiss()
        if failure is None:
            crashes = [
                line for each in self.all for line in each.events() if line["event"].endswith(":crashed")
            ]
            assert not crashes

    def spawn(self, *arguments, **how):
        log = self._folder / f"operator-{id(self):x}-{len(self.all)}.log"
        self.all.append(Operator(self.kubeconfig, log, [*self._arguments, *arguments], **how))
        return self.all[-1]

    def start(self, count=1):
        """Start more replicas, and wait until they are ready and one leads."""
        started = [self.spawn() for _ in range(count)]
        for operator in started:
            operator.wait_until_ready()
        self.leader()
        return started

    @property
    def running(self):
        return [operator for operator in self.all if operator.alive]

    def leader(self, timeout=30, but=None):
        def leading():
            return next((each for each in self.all if each is not but and each.leading), None)

        return eventually(leading, timeout, 0.05)
