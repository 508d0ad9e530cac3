"""Why there is nothing to show. A mistyped namespace lists as an empty one does, and is no all-clear."""

import click

from basalt.cli.live.connection import Cluster, CommandError
from basalt.cluster.client import Api, ApiError


async def namespace_exists(api: Api, namespace: str) -> bool | None:
    """None if the user may not know."""
    try:
        return await api.get(f"/api/v1/namespaces/{namespace}") is not None
    except ApiError:
        return None


def say_none_was_found(cluster: Cluster, selector: str | None, quietly: bool = False) -> None:
    """Ends the command if the namespace does not exist. `quietly` leaves out anything less."""
    exists = cluster.run(namespace_exists(cluster.api, cluster.namespace)) if cluster.namespace else True
    if exists is False:
        raise CommandError(f"the cluster has no namespace {cluster.namespace}; check -n and --context")
    if not quietly:
        labelled = f" with the labels {selector}" if selector else ""
        doubt = "" if exists else " It cannot be told whether that namespace exists."
        click.echo(f"No Schedule or Reconciler{labelled} was found in {cluster.where}.{doubt}", err=True)
