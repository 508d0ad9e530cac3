"""`basalt operator`: one replica of the operator."""

import re
from functools import partial
from typing import Any

import click


def _address(
    _context: click.Context, _parameter: click.Parameter, text: str | None
) -> tuple[str, int] | None:
    if text is None:
        return None
    host, colon, port = text.rpartition(":")
    if not (colon and port.isdecimal() and int(port) < 65536):
        raise click.BadParameter("write HOST:PORT, such as 127.0.0.1:8080")
    return host.strip("[]"), int(port)


def _cidrs(_context: click.Context, _parameter: click.Parameter, texts: tuple[str, ...]) -> tuple[str, ...]:
    from ipaddress import ip_network

    try:
        return tuple(str(ip_network(text, strict=False)) for text in texts)
    except ValueError as error:
        raise click.BadParameter(f"{error}; write a CIDR, such as 11.0.0.0/16") from None


def _cluster_name(_context: click.Context, _parameter: click.Parameter, text: str | None) -> str | None:
    if text and not re.fullmatch(r"[A-Za-z0-9][-A-Za-z0-9_.]{0,62}", text):
        raise click.BadParameter("write a letter or digit, and up to 62 more letters, digits, -, _ and .")
    return text or None


def _endpoint(_context: click.Context, _parameter: click.Parameter, text: str | None) -> str | None:
    found = re.fullmatch(r"https?://[-A-Za-z0-9.]+(?::([0-9]{1,5}))?/?", text or "")
    if text and not (found and int(found[1] or 0) < 65536):
        raise click.BadParameter("write a URL with no path, such as https://sts.eu-west-1.amazonaws.com")
    return text or None


@click.command("operator")
@click.option(
    "-n", "--namespace", "namespaces", multiple=True, help="Serve this namespace. Repeatable. Default: all."
)
@click.option("--lease-namespace", help="Where the Lease is. Default: the Pod's or the context's namespace.")
@click.option(
    "--shard-selector",
    metavar="SELECTOR",
    help="Serve only objects whose labels match, under their own Lease.",
)
@click.option(
    "--cluster-name",
    metavar="NAME",
    callback=_cluster_name,
    help="Name the cluster in every notice, so that two clusters never share an incident.",
)
@click.option(
    "--duty-fleet",
    metavar="NAME",
    help="Join the clusters that have the same objects and this name. Without --duty-from, stand by.",
)
@click.option("--duty-from", metavar="INSTANT", help="In a fleet, serve the slots at or after this instant.")
@click.option("--duty-until", metavar="INSTANT", help="In a fleet, serve only the slots before this instant.")
@click.option(
    "--allow-destination",
    "allowed_destinations",
    multiple=True,
    metavar="HOST|CIDR",
    help="Open private addresses to queues, calls and finders: a host pattern or a CIDR. Repeatable.",
)
@click.option(
    "--cluster-cidr",
    "cluster_cidrs",
    multiple=True,
    metavar="CIDR",
    callback=_cidrs,
    help="A Service or Pod range to treat as private, beside those that the cluster reports. Repeatable.",
)
@click.option(
    "--sts-endpoint",
    metavar="URL",
    envvar="AWS_ENDPOINT_URL_STS",
    show_envvar=True,
    callback=_endpoint,
    help="Where an identity's token is exchanged for its IAM role. Default: STS in the destination's region.",
)
@click.option(
    "--routine-status-rate",
    type=click.IntRange(1, 10_000),
    default=20,
    show_default=True,
    help="Status writes a second for successful runs on Redis. Failures, edits and requests are not limited.",
)
@click.option(
    "--stage-herds/--no-stage-herds",
    default=True,
    show_default=True,
    help="Create the Jobs of a herd ahead of their slot, with their Pods gated, where stageAhead is unset.",
)
@click.option(
    "--listen", metavar="HOST:PORT", callback=_address, help="Serve /healthz, /readyz and /metrics here."
)
@click.option("--context", help="The kubeconfig context to use.")
@click.option(
    "--log-level", type=click.Choice(["debug", "info", "warning", "error"]), default="info", show_default=True
)
def command(
    namespaces: tuple[str, ...],
    lease_namespace: str | None,
    context: str | None,
    log_level: str,
    duty_fleet: str | None,
    duty_from: str | None,
    duty_until: str | None,
    **options: Any,
) -> None:
    """Run the operator. Start two or more replicas: one leads, and the others stand by."""
    import uvloop

    from basalt.api.duty import Duty
    from basalt.cluster import credentials
    from basalt.cluster.client import Login
    from basalt.egress import Guard
    from basalt.runtime.metrics import logs
    from basalt.runtime.replica import Replica
    from basalt.runtime.settings import Settings

    try:
        Guard(options["allowed_destinations"])
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--allow-destination") from None
    try:
        duty = Duty.of(duty_fleet, options["cluster_name"], duty_from, duty_until)
    except ValueError as error:
        raise click.UsageError(str(error)) from None
    logs.configure(log_level)

    async def run() -> None:
        login = Login(partial(credentials.load, context))
        home = lease_namespace or login.credentials.namespace
        settings = Settings(tuple(dict.fromkeys(namespaces)), home, duty=duty, **options)
        await Replica(settings, login).run()

    try:
        uvloop.run(run())
    except (credentials.NoCluster, OSError) as error:
        raise click.ClickException(str(error)) from None
