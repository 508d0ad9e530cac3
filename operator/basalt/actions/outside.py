"""The launchers and readers of every action that leaves the cluster's API."""

from importlib import import_module

from basalt.actions import http
from basalt.actions.launcher import Launcher, Reader
from basalt.actions.message import shown_url
from basalt.api.drivers import DRIVERS
from basalt.core.launch import Launch
from basalt.egress import Egress
from basalt.egress.refusal import Permit

_MODULES = {name: import_module(f"basalt.actions.drivers.{name}") for name in DRIVERS}


def launchers(egress: Egress, permit: Permit) -> dict[str, Launcher]:
    """By queue driver, and `http`."""
    of_queues = {name: each.launcher(egress, permit) for name, each in _MODULES.items()}
    return {**of_queues, "http": http.HttpCall(egress, permit)}


def rendered(launch: Launch, fired_at: float) -> dict[str, object]:
    """What a launcher would send, with its JSON decoded. No Secret is read, and nothing is dialled."""
    if (queue := launch.action.queue) is None:
        return http.rendered(launch)
    message = _MODULES[queue.driver].rendered(launch, fired_at)
    return {"driver": queue.driver, "url": shown_url(queue), **message}


def readers(egress: Egress, permit: Permit) -> dict[str, Reader]:
    """By queue driver."""
    return {name: each.reader(egress, permit) for name, each in _MODULES.items() if DRIVERS[name].has_result}
