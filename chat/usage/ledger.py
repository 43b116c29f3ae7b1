"""An attempt's way into the ledger, the metrics and the log."""

import logging
from uuid import UUID

import msgspec

from chat import metrics

from .counting import Spent

logger = logging.getLogger("chat.turns")


class Entry(msgspec.Struct, kw_only=True):
    """A ledger row, apart from who asked."""

    turn: UUID
    request_id: str
    model: str
    finish_reason: str
    spent: Spent
    first_token_ms: int | None
    duration_ms: int
    error: str | None = None  # our code for it, never the provider's words


def report(entry: Entry) -> None:
    spent = entry.spent
    metrics.turns.labels(entry.model, entry.finish_reason).inc()
    counts = {
        "input": spent.input_tokens,
        "output": spent.output_tokens,
        "reasoning": spent.reasoning_tokens,
        "cached": spent.cached_tokens,
    }
    for kind, tokens in counts.items():
        if tokens:
            metrics.tokens.labels(entry.model, kind).inc(tokens)
    if entry.first_token_ms is not None:
        metrics.first_token_seconds.labels(entry.model).observe(entry.first_token_ms / 1000)
    fields = {
        "request_id": entry.request_id,
        "turn": entry.turn,
        "model": entry.model,
        "ending": entry.finish_reason,
        "error": entry.error,
        "tokens": counts,
        "estimated": spent.estimated,
        "first_token_ms": entry.first_token_ms,
        "duration_ms": entry.duration_ms,
    }
    logger.info("turn", extra={"fields": fields})
