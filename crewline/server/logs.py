"""The log: one JSON object a line on standard error, and never what a caller wrote."""

import json
import logging
import traceback
from datetime import UTC, datetime

from crewline.core.settings import Settings


def start_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("crewline").setLevel(settings.log_level.upper())
    logging.captureWarnings(True)


class JsonLines(logging.Formatter):
    """Crewline's own records may add to the line, with `extra={"details": {...}}`."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "pid": record.process,
            "message": _message(record),
            **getattr(record, "details", {}),
        }
        # An exception's text can quote anything.
        if record.exc_info and (error := record.exc_info[1]):
            line["exception"] = type(error).__name__
            line["stack"] = "".join(traceback.format_tb(error.__traceback__))
        return json.dumps(line)


def _message(record: logging.LogRecord) -> str:
    match record.name.partition(".")[0]:
        case "crewline":
            return record.getMessage()
        case "uvicorn":  # its wording is fixed, and what a request held is in the arguments
            return str(record.msg).strip()
        case _:  # others, asyncio among them, write values into their wording
            return f"Reported at {record.pathname}:{record.lineno}"
