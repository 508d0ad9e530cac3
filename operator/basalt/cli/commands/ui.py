"""`basalt ui`: serve the page on loopback until Ctrl-C."""

import asyncio
import os
import sys
import threading
import webbrowser
from contextlib import suppress

import click
from aiohttp import web
from yarl import URL

from basalt.api.names import Kind
from basalt.cli import options
from basalt.cli.live.connection import Cluster, CommandError, connect
from basalt.cli.page.access import HOST, Access
from basalt.cli.page.board import Board
from basalt.cli.page.informers import Informers
from basalt.cli.page.server import Server
from basalt.cli.scope import Scope, any_namespace, selecting
from basalt.cluster.client import Api, ApiError
from basalt.cluster.resources import KINDS

_PROBE = 3


async def _widest_scope(api: Api, selector: str | None) -> str | None:
    """The whole cluster, or the context's namespace for a user who may not list the whole."""
    try:
        async with asyncio.timeout(_PROBE):
            query = {"limit": "1", "labelSelector": selector or ""}
            await api.request("GET", KINDS[Kind.SCHEDULE].path(), query=query)
    except ApiError as error:
        if error.status == 400:
            raise
        if error.status == 403:
            return api.login.credentials.namespace
    except TimeoutError:
        pass  # The page says that the cluster is out of reach, and keeps trying.
    return None


def _has_a_screen() -> bool:
    """Without one, Python would start a text browser in this very terminal."""
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))


async def _serve(cluster: Cluster, scope: Scope, since: float, port: int, browse: bool) -> None:
    api, board, access = cluster.api, Board(since), Access()
    widest = await _widest_scope(api, scope.selector)
    namespace = None if scope.everywhere else scope.namespace or widest
    name = scope.context or URL(api.login.credentials.server).host_port_subcomponent
    about = {"cluster": name, "namespace": namespace, "selector": scope.selector}
    informers = Informers(api, board, namespace, scope.selector)
    application = Server(api, board, informers, about, scope.context).application(access)
    runner = web.AppRunner(application, access_log=None, shutdown_timeout=0.1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, HOST, port).start()
        except OSError as error:
            raise CommandError(f"cannot listen on port {port}: {os.strerror(error.errno or 0)}") from None
        root = f"http://{HOST}:{runner.addresses[0][1]}"
        click.echo(f"{root}/{access.key}/")
        shown = f"namespace {namespace}" if namespace else "all namespaces"
        click.echo(f"That address shows {shown} of {name}. Keep it to yourself. Ctrl-C stops it.", err=True)
        if browse and _has_a_screen():
            threading.Thread(target=webbrowser.open, args=[f"{root}/{access.ticket}"], daemon=True).start()
        await informers.run()
    finally:
        await runner.cleanup()


@click.command("ui")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="The port. Default: any free one.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@options.since
@selecting
@any_namespace
def command(scope: Scope, port: int, no_browser: bool, since: float) -> None:
    """Serve a read-only page of the cluster's runs on loopback, and open it.

    It shows every namespace, unless -n is given or you may not list them all.
    """
    with connect(scope.context, scope.namespace, scope.everywhere) as cluster, suppress(KeyboardInterrupt):
        cluster.run(_serve(cluster, scope, since, port, not no_browser))
