"""One JSON object a line, on standard error. Users' text is only ever a field's value."""

import logging
import time
import traceback

from pythonjsonlogger.orjson import OrjsonFormatter


def configure(level: str) -> None:
    formatter = OrjsonFormatter(
        "%(asctime)s %(levelname)s %(message)s",
        rename_fields={"asctime": "time", "levelname": "level", "message": "event"},
    )
    formatter.converter = time.gmtime
    formatter.default_time_format, formatter.default_msec_format = "%Y-%m-%dT%H:%M:%S", "%s.%03dZ"
    handler = logging.StreamHandler()
    handler.setFormatter(formatter)
    handler.addFilter(_without_error_text)
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("basalt").setLevel(level.upper())
    # It logs each retry, twice a second through an outage. The watches report what matters, once.
    logging.getLogger("kopf").setLevel(logging.CRITICAL)


def _without_error_text(record: logging.LogRecord) -> bool:
    if record.exc_info and (error := record.exc_info[1]):
        vars(record).update(crash_fields(error), exc_info=None, exc_text=None)
    return True


def crash_fields(error: BaseException) -> dict[str, str]:
    """An unforeseen error's kind and place, without its text, which might hold a secret."""
    return {"error": type(error).__name__, "traceback": "".join(traceback.format_tb(error.__traceback__))}
