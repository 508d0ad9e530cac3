"""`basalt sandbox`: a throwaway real cluster to try manifests in."""

import shlex
import time
from contextlib import suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING

import click

from basalt.sandbox.errors import SandboxError
from basalt.sandbox.versions import NEWEST, SUPPORTED, VARIABLE

if TYPE_CHECKING:
    from basalt.sandbox.control_plane import Sandbox

INSTRUCTIONS = """\
The sandbox is up: a real Kubernetes {version} API server at {server}, and Redis at {redis_url}.
The Secret `redis` in the namespace `default` holds that URL under the key `url`.

In another terminal, point kubectl at it and start an operator:

  export KUBECONFIG={kubeconfig}
  export PATH={programs}:"$PATH"
  basalt operator --allow-destination 127.0.0.0/8

{nodes}
The logs of the servers are in {folder}.

Press Ctrl-C to stop the sandbox and delete everything in it."""
STAND_IN = """\
The kubelet is a stand-in that starts no containers. A Pod annotated basalt/sandbox-exec: "true" has its
command run as a process on this machine. Any other Pod is simulated: it completes, and nothing is run.
`kubectl logs` shows the output of a command."""
REAL_NODE = """\
The Node node-1 is an emulated machine with a real kubelet and containerd. It can pull no image, and holds
one: busybox:1.37. A container takes several seconds to start, so run three or four Pods at most."""


@click.command("sandbox")
@click.option(
    "--kubernetes",
    type=click.Choice(SUPPORTED),
    default=NEWEST,
    envvar=VARIABLE,
    show_default=True,
    help="The version of Kubernetes, for its servers and for kubectl.",
)
@click.option(
    "--node",
    is_flag=True,
    help="Run real containers, on an emulated node. It needs Debian and 4 GiB of memory.",
)
def command(kubernetes: str, node: bool) -> None:
    """Run a throwaway Kubernetes control plane and Redis, with Basalt's CRDs, until Ctrl-C."""
    if not all(find_spec(module) for module in ("cryptography", "rattler")):
        raise click.ClickException(
            "The sandbox needs the `sandbox` extra. In Basalt's checkout, run: pip install '.[sandbox]'"
        )
    from basalt.api.schemas.crd import definitions
    from basalt.sandbox.control_plane import Sandbox, interrupt_on_signals
    from basalt.sandbox.node.cluster import NodeSandbox

    interrupt_on_signals()
    click.echo("Starting etcd, kube-apiserver, the controller manager and Redis...", err=True)
    kind = NodeSandbox if node else Sandbox
    try:
        with suppress(KeyboardInterrupt), kind(definitions(), kubernetes) as sandbox:
            _introduce(sandbox, REAL_NODE if node else STAND_IN)
            _supervise(sandbox)
    except SandboxError as error:
        raise click.ClickException(str(error)) from error


def _introduce(sandbox: "Sandbox", nodes: str) -> None:
    if sandbox.emulated:
        click.echo("Kubernetes runs under emulation on this machine, so it is slow.", err=True)
    click.echo(
        INSTRUCTIONS.format(
            version=sandbox.version,
            server=sandbox.server,
            redis_url=sandbox.redis_url,
            kubeconfig=shlex.quote(str(sandbox.kubeconfig)),
            programs=shlex.quote(str(sandbox.kubectl.parent)),
            nodes=nodes,
            folder=sandbox.folder,
        )
    )


def _supervise(sandbox: "Sandbox") -> None:
    while True:
        for part in sandbox.parts:
            if not part.running:
                raise part.failure("has stopped")
        time.sleep(1)
