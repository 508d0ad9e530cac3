"""The launchers and readers of every action that leaves the cluster's API."""

from importlib import import_module

from basalt.actions.http import HttpCall
from basalt.actions.launcher import Launcher, Reader
from basalt.api.drivers import DRIVERS
from basalt.egress import Egress
from basalt.egress.refusal import Permit

_MODULES = {name: import_module(f"basalt.actions.drivers.{name}") for name in DRIVERS}


def launchers(egress: Egress, permit: Permit) -> dict[str, Launcher]:
    """By queue driver, and `http`."""
    of_queues = {name: each.launcher(egress, permit) for name, each in _MODULES.items()}
    return {**of_queues, "http": HttpCall(egress, permit)}


def readers(egress: Egress, permit: Permit) -> dict[str, Reader]:
    """By queue driver."""
    return {name: each.reader(egress, permit) for name, each in _MODULES.items() if DRIVERS[name].has_result}
