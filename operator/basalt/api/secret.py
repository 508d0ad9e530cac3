"""How a spec names a value that is kept in a Secret."""

from pydantic import Field

from basalt.api.base import Model

OBJECT_NAME = r"^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$"


class SecretName(Model):
    """A Secret in the object's own namespace."""

    name: str = Field(max_length=253, pattern=OBJECT_NAME)
    """The Secret's name."""


class SecretKey(SecretName):
    """One key of a Secret in the object's own namespace."""

    key: str = Field(max_length=253, pattern=r"^[-._a-zA-Z0-9]+$")
    """The key within the Secret."""
