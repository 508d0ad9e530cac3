"""`identity`: a ServiceAccount whose short-lived token stands in for a stored key."""

from pydantic import Field

from basalt.api.base import Model
from basalt.api.conflicts import Conflict, has, matches
from basalt.api.secret import OBJECT_NAME

ROLE_ARN = r"^arn:aws[-a-z]*:iam::[0-9]{12}:role/[!-~]+$"
MAX_ROLE_ARN = 2048
ROLE_ANNOTATION = "eks.amazonaws.com/role-arn"
DEFAULT_REGION = "us-east-1"

APPROVED = "basalt/identity-approved"
"""On an object that is older than the admission policy. Its value is the uid of the policy's binding."""
PROBE = "basalt/identity-probe"
"""The admission policy refuses this annotation, and says since when it has been in force."""

URL_IN_SPEC = Conflict(has("identity") & has("urlFrom"), "identity needs url, not urlFrom")
"""Admission cannot see into a Secret, and whoever may write one could send the token elsewhere."""


class Identity(Model):
    service_account_name: str = Field(max_length=253, pattern=OBJECT_NAME)
    """A ServiceAccount of this namespace."""


class BearerIdentity(Identity):
    """A ServiceAccount whose short-lived token is sent as a bearer token."""

    audience: str = Field(max_length=512, pattern=r"^[!-~]+$")
    """What the receiver expects."""

    # These are the usual names. The operator also asks the API server for its own.
    conflicts = (
        Conflict(
            matches("audience", "^(https://)?(kubernetes[.]default|sts[.]amazonaws[.]com)"),
            "audience cannot be the API server's or STS's",
        ),
    )


class AwsIdentity(Identity):
    """A ServiceAccount whose short-lived token is exchanged at STS for an IAM role."""

    role_arn: str | None = Field(default=None, max_length=MAX_ROLE_ARN, pattern=ROLE_ARN)
    """The default is the account's eks.amazonaws.com/role-arn."""


def aws_domain(region: str) -> str:
    return "amazonaws.com.cn" if region.startswith("cn-") else "amazonaws.com"
