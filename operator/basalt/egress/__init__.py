"""Every connection that the operator opens on a user's behalf.

Libraries and servers quote URLs, arguments and bodies in their errors. None of that text is passed on:
a `Refusal` is worded here, from the kind of fault alone.
"""

from basalt.egress.destination import Destination
from basalt.egress.gateway import Egress
from basalt.egress.guard import Guard
from basalt.egress.refusal import Refusal
from basalt.egress.secrets import Secrets
from basalt.egress.web import Response

__all__ = ["Destination", "Egress", "Guard", "Refusal", "Response", "Secrets"]
