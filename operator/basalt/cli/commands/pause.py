"""`basalt pause`. The annotation holds whether or not an operator leads, so nothing is waited for."""

import math
import time

import click

from basalt.api import names
from basalt.api.instant import stamp
from basalt.cli import options
from basalt.cli.live import requests
from basalt.cli.live.bodies import PAUSABLE, title
from basalt.cli.live.connection import connect
from basalt.cli.scope import Scope, one_namespace
from basalt.core.annotations import MAX_REASON


@click.command("pause")
@click.argument("name")
@click.option("--until", type=options.Moment(), help="End the pause at this instant.")
@click.option("--for", "length", type=options.Span(), help="End the pause after this long, as in 2h.")
@click.option("--reason", default="no reason given", help="Why. `basalt status` shows it.")
@one_namespace
def command(scope: Scope, name: str, until: int | None, length: float | None, reason: str) -> None:
    """Hold back the slots of the Schedule NAME, of reconciler:NAME, or of the members of group:NAME.

    Active runs go on. The slots that pass meanwhile are not run later, and are not missed.
    """
    if until is not None and length:
        raise click.UsageError("Give either --until or --for.")
    if until is not None and until <= time.time():
        raise click.BadParameter(f"{stamp(until)} has passed", param_hint="--until")
    if reason == "false" or not (0 < len(reason) <= MAX_REASON and reason.isprintable()):
        raise click.BadParameter(
            f"write one line of up to {MAX_REASON} characters, other than `false`", param_hint="--reason"
        )
    until = math.ceil(time.time() + length) if length else until
    values = {names.PAUSED: reason, names.PAUSED_UNTIL: stamp(until) if until else None}
    with connect(scope.context, scope.namespace) as cluster:
        body = requests.annotate(cluster, cluster.find(name, PAUSABLE), lambda _: values)
    click.echo(f"{title(body)}: paused until {stamp(until) if until else '`basalt resume`'}")
    if (body.get("status") or {}).get("activeCount"):
        click.echo("Its active runs go on. `basalt cancel` stops them.", err=True)
