"""Logs and error reports that say where something failed, and never what text was being handled.

An exception's message is treated as text: a database error quotes the row, a KeyError the key.
"""

import logging
import re
import traceback

import msgspec
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.views.debug import ExceptionReporter

PLACEHOLDER = re.compile(r"%(?:\(\w+\))?[srd]")


def describe(error: BaseException) -> list[str]:
    """The type and the frames of an exception and of each that led to it."""
    lines: list[str] = []
    seen: list[BaseException] = []
    cause: BaseException | None = error
    while cause is not None and cause not in seen:
        seen.append(cause)
        # Error codes say what went wrong without quoting anything.
        codes = [
            str(code) for name in ("errno", "sqlite_errorname", "sqlstate") if (code := getattr(cause, name, None))
        ]
        lines.append(" ".join([f"{type(cause).__module__}.{type(cause).__qualname__}", *codes]))
        frames = traceback.walk_tb(cause.__traceback__)
        lines += [f"  {frame.f_code.co_filename}:{line} in {frame.f_code.co_name}" for frame, line in frames]
        cause = cause.__cause__ or cause.__context__
    return lines


class JsonFormatter(logging.Formatter):
    """One JSON object a line. `extra={"fields": {...}}` adds keys to it."""

    def format(self, record: logging.LogRecord) -> str:
        error = record.exc_info[1] if record.exc_info else None
        line = {
            "time": round(record.created, 3),
            "level": record.levelname,
            "logger": record.name,
            # Celery and asyncio fill their messages in with the exception's own.
            "message": PLACEHOLDER.sub("…", str(record.msg).partition("\n")[0]) if error else record.getMessage(),
            **getattr(record, "fields", {}),
        }
        request = getattr(record, "request", None)
        if request_id := getattr(request, "id", None):
            line["request_id"] = request_id
        if match := getattr(request, "resolver_match", None):
            line["route"] = match.route
        if error:
            line["exception"] = describe(error)
        return msgspec.json.encode(line, enc_hook=str).decode()


class TextlessReporter(ExceptionReporter):
    """For the debug page and error mails, which otherwise show local variables, the request and the settings."""

    def get_traceback_text(self) -> str:  # type: ignore[override]
        return "\n".join(describe(self.exc_value)) if self.exc_value else ""

    def get_traceback_html(self) -> SafeString:
        return format_html("<pre>{}</pre>", self.get_traceback_text())
