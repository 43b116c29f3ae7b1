"""Prometheus metrics of the chat service. Labels are names that the operator chose, never a user's text."""

from prometheus_client import Counter, Histogram

turns = Counter("thinkvault_turns", "Attempts that reached a provider", ["model", "ending"])
tokens = Counter("thinkvault_tokens", "Tokens; input includes cached, output includes reasoning", ["model", "kind"])
first_token_seconds = Histogram(
    "thinkvault_first_token_seconds",
    "Time to the first token of the answer",
    ["model"],
    buckets=(0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 180, 600),
)
reasoning_characters = Histogram(
    "thinkvault_reasoning_characters",
    "Length of a reply's reasoning",
    ["model"],
    buckets=(100, 1_000, 4_000, 16_000, 64_000, 256_000),
)
parse_failures = Counter("thinkvault_parse_failures", "Replies that could not be decoded", ["model"])
unclosed_blocks = Counter("thinkvault_unclosed_blocks", "Replies that ended inside their reasoning", ["model"])
lone_closers = Counter("thinkvault_lone_closers", "Replies with a closing marker and no opener", ["model"])
late_closers = Counter("thinkvault_late_closers", "Lone closers that came after text had been shown", ["model"])
history_guard_hits = Counter("thinkvault_history_guard_hits", "Writes to history that had reasoning removed")
capture_failures = Counter("thinkvault_capture_failures", "Opted-in turns whose reasoning could not be kept")
refusals = Counter("thinkvault_limit_refusals", "Requests refused by a limit", ["limit"])
