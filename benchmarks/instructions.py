"""How many CPU instructions a plain queue Schedule takes to load, and for each run.

    PYTHONPATH=CHECKOUT/operator python benchmarks/instructions.py

It needs Valgrind. Unlike a time, the count does not depend on what else the machine does, so it shows what a
change costs the objects that do not use it. A run includes its tick, its metrics, its write of status and
the watch event of that write. There is no cluster and no broker.
"""

import gc
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from basalt.core.effects import Ended, Started
from basalt.core.launch import Launch
from basalt.runtime.metrics import series

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from rig.virtual_operator import QUEUE, VirtualOperator, manifest

SCHEDULES = 100
WARM_RUNS = 10
"""They fill `recentRuns`."""
RUNS = 3


class Operator(VirtualOperator):
    def carry_out(self, entry, state, effect):
        if isinstance(effect, Launch):
            effect.tick(self.now)
        elif isinstance(effect, Started | Ended):
            series.record(entry.definition.owner, effect)
        super().carry_out(entry, state, effect)

    def load(self, namespace):
        for number in range(SCHEDULES):
            self.put(manifest(namespace, f"s{number}", self.now, every="minute", queue=QUEUE))
        self.run(2)

    def serve(self, slots):
        for _ in range(slots):
            self.now += 59 - self.now % 60
            self.run(1)


def count_so_far():
    """A child inherits Valgrind's count, and writes it as it exits."""
    if (child := os.fork()) == 0:
        os._exit(0)
    os.waitpid(child, 0)
    return int(Path(str(child)).read_text().rpartition("summary:")[2])


def measure():
    gc.disable()
    operator = Operator()
    operator.lead()
    operator.load("first")
    operator.serve(WARM_RUNS)
    began = count_so_far()
    operator.serve(RUNS)
    served = count_so_far()
    assert sum(map(len, operator.launches.values())) == SCHEDULES * (WARM_RUNS + RUNS)
    operator.load("second")
    loaded = count_so_far()
    print(
        f"To load: {(loaded - served) // SCHEDULES:,}. For a run: {(served - began) // SCHEDULES // RUNS:,}."
    )


if __name__ == "__main__" and sys.argv[1:] == ["--inside"]:
    measure()
elif __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        valgrind = ["valgrind", "-q", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=%p"]
        command = [*valgrind, sys.executable, Path(__file__).resolve(), "--inside"]
        subprocess.run(command, cwd=folder, env=os.environ | {"PYTHONHASHSEED": "0"}, check=True)
