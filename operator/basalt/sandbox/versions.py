"""The versions of Kubernetes that the sandbox can run."""

import os
import sys

from basalt.sandbox.errors import SandboxError

SUPPORTED = ("1.30", "1.31", "1.32", "1.33", "1.34")
NEWEST = SUPPORTED[-1]
VARIABLE = "BASALT_SANDBOX_KUBERNETES"


def chosen_version() -> str:
    """The version that the environment asks for, so that every process of a test run agrees on it."""
    version = os.environ.get(VARIABLE) or NEWEST
    if version not in SUPPORTED:
        raise SandboxError(f"The sandbox has no Kubernetes {version}. Choose from {', '.join(SUPPORTED)}.")
    return version


if __name__ == "__main__":
    try:
        print(f"Sandboxes run Kubernetes {chosen_version()}.")
    except SandboxError as error:
        sys.exit(str(error))
