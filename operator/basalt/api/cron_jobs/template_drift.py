"""Whether a CronJob's template, as the API server stores it, says the same as one that a person wrote."""

import re
from decimal import Decimal
from typing import Any

ADDED_BY_THE_SERVER: dict[str, tuple[Any, ...]] = {
    "apiVersion": ("v1",),
    "defaultMode": (420,),
    "divisor": ("0",),
    "dnsPolicy": ("ClusterFirst",),
    "expirationSeconds": (3600,),
    "failureThreshold": (3,),
    "imagePullPolicy": ("Always", "IfNotPresent"),
    "periodSeconds": (10,),
    "protocol": ("TCP",),
    "restartPolicy": ("Never",),
    "schedulerName": ("default-scheduler",),
    "scheme": ("HTTP",),
    "status": ("True",),
    "successThreshold": (1,),
    "terminationGracePeriodSeconds": (30,),
    "terminationMessagePath": ("/dev/termination-log",),
    "terminationMessagePolicy": ("File",),
    "timeoutSeconds": (1,),
    "volumeMode": ("Filesystem",),
}
_QUANTITY = re.compile(r"([0-9]{1,20}(?:\.[0-9]{0,9})?|\.[0-9]{1,9})(m|[kMGTPE]|[KMGTPE]i|[eE]-?[0-9]{1,2})?")
QUANTITIES = ("limits", "requests", "overhead", "sizeLimit", "divisor")
_Path = tuple[str, ...]


def quantity(value: Any) -> Any:
    if (match := _QUANTITY.fullmatch(str(value))) is None:
        return value
    number, unit = Decimal(match[1]), match[2] or "e0"
    if unit[1:] not in ("", "i"):
        return number.scaleb(int(unit[1:]))
    power = -1 if unit == "m" else "KMGTPE".index(unit[0].upper()) + 1
    return number * Decimal(1024 if unit.endswith("i") else 1000) ** power


def _is_default(key: str, value: Any) -> bool:
    # The server keeps the old name of serviceAccountName beside it.
    return key == "serviceAccount" or value in ADDED_BY_THE_SERVER.get(key, ())


def first_difference(written: Any, stored: Any, path: _Path = ()) -> _Path | None:
    if isinstance(written or stored, dict) and isinstance(written or {}, dict) == isinstance(
        stored or {}, dict
    ):
        ours, theirs = written or {}, stored or {}
        keys = [key for key in {**ours, **theirs} if key in ours or not _is_default(key, theirs[key])]
        found = (first_difference(ours.get(key), theirs.get(key), (*path, key)) for key in keys)
        return next(filter(None, found), None)
    if isinstance(written, list) and isinstance(stored, list) and len(written) == len(stored):
        pairs = enumerate(zip(written, stored, strict=True))
        return next(
            filter(None, (first_difference(*pair, (*path, str(index))) for index, pair in pairs)), None
        )
    if any(step in QUANTITIES for step in path[-2:]):
        written, stored = quantity(written), quantity(stored)
    # The server leaves out many fields that are empty, false or zero.
    same = (
        written == stored or (stored is None and not written) or (written is None and stored in ({}, [], ""))
    )
    return None if same else path or ("jobTemplate",)
