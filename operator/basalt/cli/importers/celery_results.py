"""Where a Celery app's workers store results, as options of a queue, so that a Schedule can await them."""

from dataclasses import dataclass, field

from basalt.api.actions import broker_url
from basalt.api.actions.broker_url import REDIS, SENTINEL
from basalt.api.actions.url_parameters import BadUrl
from basalt.cli.importers.broker_address import is_local, is_printable
from basalt.cli.importers.report import Json

DO_NOT_AWAIT = (
    "Do not add awaitResult, a timeout or a concurrencyPolicy: each run would end as Unknown, and hold up "
    "the slots behind it."
)


@dataclass(slots=True)
class Results:
    options: Json = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    readable: bool = True


def _fault(backend: Json, broker: Json) -> str | None:
    if not (url := backend["url"]):
        return "the app has no result backend"
    if url.partition("://")[0].lower() not in (*REDIS, *SENTINEL):
        return "the app's result backend is not Redis"
    try:
        broker_url.parse(url, (*REDIS, *SENTINEL))
    except BadUrl as fault:
        return f"the URL of the app's result backend {fault}"
    if not backend["isJson"]:
        return "the app does not store results as plain JSON"
    if _is_sentinel(url) and not backend["masterName"]:
        return "the app's result_backend_transport_options have no master_name"
    both = _is_sentinel(url) and _is_sentinel(broker["url"])
    if both and backend["masterName"] != broker["options"].get("master_name"):
        return "the app's broker and result backend have different Sentinel masters"
    return None


def _is_sentinel(url: str) -> bool:
    return url.partition("://")[0].lower() in SENTINEL


def results(backend: Json, broker: Json, secret: str) -> Results:
    """`backend` and `broker` are what the probe found. `secret` is for a URL that cannot be shown."""
    if fault := _fault(backend, broker):
        remark = f"For all: {fault}, so Basalt cannot tell how a task has ended. {DO_NOT_AWAIT}"
        return Results(remarks=[remark], readable=False)
    url, found = backend["url"], Results({"resultPrefix": backend["prefix"]})
    if backend["settings"]:
        found.remarks.append(
            f"The app sets {' and '.join(backend['settings'])} for its result backend. Basalt reads only a "
            "URL, so write the same in options.resultUrl, or in a Secret that options.resultUrlFrom names."
        )
    if url == broker["url"]:
        return found
    if is_printable(url):
        found.options["resultUrl"] = url
        if is_local(url):
            found.remarks.append("The result backend's URL names this machine. Edit options.resultUrl.")
    else:
        found.options["resultUrlFrom"] = {"name": secret, "key": "result-url"}
        found.remarks.append(
            "The result backend's URL may hold credentials. Before a Schedule awaits results, put that URL "
            f"in the key result-url of the Secret {secret}."
        )
    if _is_sentinel(url):
        found.options["masterName"] = backend["masterName"]
        if backend["sentinelPassword"]:
            found.options["sentinelPasswordFrom"] = {"name": secret, "key": "sentinel-password"}
            if not broker["sentinelPassword"]:
                found.remarks.append(
                    f"Put Sentinel's password in the key sentinel-password of the Secret {secret}."
                )
    return found
