"""Turns a provider's failure into an error that a client may see.

A provider's message can quote our key, the model's raw output or reasoning that we passed back. So only a fault in
the request keeps its message, cut short where a quotation starts. Every other failure is told in our own words.
"""

import math
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from chat.errors import ChatError
from chat.reasoning import repair

from .jsontext import UNREADABLE, loads
from .model import Model
from .prompt import Prompt

MAX_MESSAGE = 500
MAX_RETRY_AFTER = 86_400
QUOTATION_LENGTH = 12

# The status that an error inside a 200 response would have had.
STATUS_OF_CODE = {
    "context_length_exceeded": 400,
    "exceed_context_size_error": 400,
    "invalid_prompt": 400,
    "invalid_request_error": 400,
    "validationException": 400,
    "authentication_error": 401,
    "permission_error": 403,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "throttlingException": 429,
    "timeout_error": 504,
}
# Several providers answer 400 or 429 to faults that are ours or the model's.
BAD_KEY = re.compile(r"(?:incorrect|invalid|missing).api.key|api.key.(?:is.)?(?:not.valid|invalid|expired)", re.I)
NO_CREDIT = re.compile(r"insufficient.(?:quota|balance)|spend_limit_reached|credit balance|API usage limits", re.I)
BAD_OUTPUT = re.compile(r"tool_use_failed|json_validate_failed|output_parse_failed|error parsing tool call", re.I)
STALE_CARRY = re.compile(r"signature|encrypted.content|thinking`? block|reasoning.(?:item|details)", re.I)
QUOTATION = re.compile(
    r"""<[|｜]|</?[\w:]*(?:think|thought|reason)|\[/?THINK\]|◁|\[?\{\s*\\?["']|input_value=|\braw(?:=| output)"""
    r"|failed_generation|(?<=failed to parse input)|(?<=model output:)|(?<=generated text:)",
    re.I,
)
SECRET = re.compile(r"\b(?:sk|gsk|xai|hf)[-_][\w*.-]{8,}|(?<=Bearer )\S{8,}|[\w+/=-]{80,}")


class ProviderError(ChatError):
    def __init__(
        self,
        status: int,
        code: str,
        message: str,
        *,
        retryable: bool = False,
        malformed: bool = False,
        retry_after: float | None = None,
        stale_carry: bool = False,
    ) -> None:
        super().__init__(status, code, message, retry_after=retry_after)
        self.retryable = retryable  # the same model may be asked again
        self.malformed = malformed  # we could not parse the reply
        self.stale_carry = stale_carry  # the provider refused the reasoning that we passed back


def failure(model: Model, what: str, *, code: str = "provider_error", status: int = 502, **flags: Any) -> ProviderError:
    return ProviderError(status, code, f"The provider of model {model.name!r} {what}.", **flags)


def unreadable(model: Model, what: str = "sent a reply that could not be read") -> ProviderError:
    return failure(model, what, code="provider_malformed", malformed=True)


def cut_off(model: Model) -> ProviderError:
    return failure(model, "stopped before the reply was complete", code="provider_cut_off", retryable=True)


def timed_out(model: Model, what: str) -> ProviderError:
    return failure(model, what, code="provider_timeout", status=504)


def bad_credentials(model: Model, what: str) -> ProviderError:
    return failure(model, what, code="provider_credentials")


class Report:
    """An error body in any provider's shape."""

    def __init__(self, body: Any) -> None:
        if isinstance(body, bytes):
            try:
                body = loads(body)
            except UNREADABLE:
                body = None  # a proxy's HTML page, say
        body = body[0] if isinstance(body, list) and body else body
        outer = body if isinstance(body, dict) else {"message": body}
        self.fields = outer | outer["error"] if isinstance(outer.get("error"), dict) else outer
        self.message = next(filter(None, map(self._message, ("message", "Message", "error", "detail"))), "")
        metadata = self.fields.get("metadata")
        if isinstance(metadata, dict) and (
            raw := _scalar(metadata.get("raw"))
        ):  # OpenRouter wraps its provider's error
            self.message = Report(raw.encode(errors="replace")).message or self.message
        self.codes = [_scalar(self.fields.get(name))[:100] for name in ("status_code", "code", "type", "status")]
        details = self.fields.get("details")
        self.details = [d for d in (details if isinstance(details, list) else [details]) if isinstance(d, dict)]

    def _message(self, name: str) -> str:
        value = self.fields.get(name)
        value = value.get("detail") if isinstance(value, dict) else value
        if isinstance(value, list):  # FastAPI's list of faults, whose `input` repeats what we sent
            return "; ".join(_field_fault(fault) for fault in value[:3] if isinstance(fault, dict))[:MAX_MESSAGE]
        return value[: 4 * MAX_MESSAGE] if isinstance(value, str) else ""

    def says(self, pattern: re.Pattern[str]) -> bool:
        detail_codes = (_scalar(detail.get("error_code") or detail.get("reason")) for detail in self.details)
        return bool(pattern.search(" ".join([self.message, *self.codes, *detail_codes])))

    def implied_status(self) -> int:
        statuses = (
            int(code) if re.fullmatch("[45][0-9][0-9]", code) else STATUS_OF_CODE.get(code) for code in self.codes
        )
        return next(filter(None, statuses), 500)


def _scalar(value: object) -> str:
    return str(value) if isinstance(value, str | int) else ""


def _field_fault(fault: dict[str, Any]) -> str:
    path = fault.get("loc")
    return ".".join(map(_scalar, path if isinstance(path, list) else [])) + ": " + _scalar(fault.get("msg"))


def from_response(model: Model, prompt: Prompt, status: int, headers: Mapping[str, str], body: bytes) -> ProviderError:
    error = _classify(model, prompt, status, headers, Report(body))
    if error.status != 400:
        error.retryable = {"true": True, "false": False}.get(headers.get("x-should-retry", ""), error.retryable)
    return error


def from_event(model: Model, prompt: Prompt, body: Any, *, after_output: bool) -> ProviderError:
    """An error inside a 200 response. Once the model has spoken, the request was not at fault."""
    report = Report(body)
    status = report.implied_status()
    if status >= 500 or (after_output and status != 429):
        status = 504 if status == 504 else 200
    return _classify(model, prompt, status, {}, report)


def _classify(model: Model, prompt: Prompt, status: int, headers: Mapping[str, str], report: Report) -> ProviderError:
    wait = _retry_after(headers, report)
    if status in (401, 403) or report.says(BAD_KEY):
        return bad_credentials(model, f"refused this server's credentials (HTTP {status})")
    if status == 402 or report.says(NO_CREDIT):
        return failure(model, "says that this server's account is out of credit", code="provider_quota")
    if status == 429:
        return failure(model, "is limiting requests", code="rate_limited", status=429, retryable=True, retry_after=wait)
    if "failed_generation" in report.fields or report.says(BAD_OUTPUT):
        return failure(model, "could not use what the model wrote", retryable=True)
    if status in (400, 413, 415, 422) or (status == 404 and not model.configured):
        message = _safe_message(report.message, model, prompt) or f"The provider refused the request (HTTP {status})."
        return ProviderError(400, "invalid_request", message, stale_carry=report.says(STALE_CARRY))
    if status in (408, 504):
        return failure(model, "timed out", code="provider_timeout", status=504, retryable=True)
    if status == 404:
        return failure(model, "does not know this model or URL (HTTP 404); check its `model` and `base_url`")
    if 300 <= status < 400:
        return failure(model, f"answered with a redirect (HTTP {status}), which is not followed; check its `base_url`")
    if status == 200:
        return failure(model, "reported an error during the reply", retryable=True)
    return failure(model, f"failed (HTTP {status})", retryable=status >= 500 or status in (409, 424), retry_after=wait)


def _retry_after(headers: Mapping[str, str], report: Report) -> float | None:
    return next((min(max(wait, 0), MAX_RETRY_AFTER) for wait in _waits(headers, report) if math.isfinite(wait)), None)


def _waits(headers: Mapping[str, str], report: Report) -> Iterator[float]:
    with suppress(ValueError):
        yield float(headers.get("retry-after-ms", "")) / 1000
    with suppress(ValueError):
        yield float(headers.get("retry-after", ""))
    with suppress(ValueError, OverflowError):
        yield parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time()
    for detail in report.details:
        with suppress(ValueError):
            yield float(_scalar(detail.get("retryDelay")).removesuffix("s"))


def _safe_message(message: str, model: Model, prompt: Prompt) -> str:
    for secret in (model.api_key, *model.headers.values()):
        if len(secret) >= 6:
            message = message.replace(secret, "[removed]")
    message = SECRET.sub("[removed]", message)
    quotation = QUOTATION.search(message)
    end = min(quotation.start() if quotation else len(message), MAX_MESSAGE)
    if carried := "\n".join(_sentences([step.carried for step in prompt.messages])):
        starts = range(min(end, len(message) - QUOTATION_LENGTH + 1))
        end = next((at for at in starts if message[at : at + QUOTATION_LENGTH] in carried), end)
    kept = repair(message[:end]).strip()
    return f"{kept} […]" if kept and end < len(message) else kept


def _sentences(state: Any) -> Iterator[str]:
    """The text in carried state, without the names of types that any message about it would mention."""
    if isinstance(state, str) and not re.fullmatch(r"[a-z_.]{,24}", state):
        yield state
    elif isinstance(state, dict | list):
        for value in state.values() if isinstance(state, dict) else state:
            yield from _sentences(value)
