"""`basalt status`: what needs a person, worst first, with its cause and the commands that put it right."""

import click

from basalt.cli import options, output
from basalt.cli.live.connection import connect
from basalt.cli.scope import Scope, any_namespace, selecting
from basalt.cli.triage import absence, survey
from basalt.cli.triage.report import of_the_duty, report


@click.command("status")
@options.since
@options.output
@selecting
@any_namespace
def command(scope: Scope, since: float, form: str | None) -> None:
    """Show what failed, was missed, or is stuck, stalled, paused or waiting, and what is due soon.

    Exits with 1 if anything needs a person, or if no operator can be seen to serve.
    """
    with connect(scope.context, scope.namespace, scope.everywhere) as cluster:
        found = survey.take(cluster, scope, since)
        if not (found.total or found.cases):
            absence.say_none_was_found(cluster, scope.selector, quietly=bool(form))
    if form:
        output.data(survey.as_json(found), form)
    elif found.total or found.cases:
        click.echo("\n".join(report(found, scope, cluster.where.replace("any namespace", "all namespaces"))))
    elif found.duty:
        click.echo("\n".join(of_the_duty(found.duty)))
    if found.needs_a_person:
        raise click.exceptions.Exit(1)
