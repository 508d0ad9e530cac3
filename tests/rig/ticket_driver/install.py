"""Adds the `tickets` driver to this process: its two files, and its entry in `DRIVERS`.

The models are made from `DRIVERS` as they are imported, so this must be imported before them.
"""

from pathlib import Path

import basalt.actions.drivers
from basalt.api.drivers import DRIVERS
from rig.ticket_driver.api.tickets import Tickets

basalt.actions.drivers.__path__.append(str(Path(__file__).with_name("actions")))
DRIVERS[Tickets.name] = Tickets()
