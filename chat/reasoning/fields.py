"""The fields of a message in which servers deliver reasoning that they have already separated."""

from collections.abc import Mapping
from typing import Any

# Lower-cased, in order of priority. Servers often send the same text under two names, so only the first counts.
REASONING_FIELDS = (
    "reasoningcontent",
    "reasoning_content",
    "thinkingcontent",
    "thinking",
    "reasoning",
    "reasoning_text",
)

# Lists of parts that hold reasoning (OpenRouter, MiniMax, LiteLLM), and the keys of a part that hold readable text.
_PART_LISTS = ("reasoning_details", "thinking_blocks", "reasoning_items")
_TEXT_KEYS = ("text", "thinking", "reasoning", "summary", "content", "reasoningContent", "reasoningText")
_REASONING_PARTS = ("thinking", "reasoning", "redacted_thinking")


def field_reasoning(message: Mapping[str, Any]) -> str | None:
    """The first reasoning in a message's fields that is not blank."""
    fields = {name.lower(): value for name, value in message.items()}
    vendor = {name.lower(): value for name, value in (fields.get("provider_specific_fields") or {}).items()}
    values = [source.get(name) for source in (fields, vendor) for name in REASONING_FIELDS + _PART_LISTS]
    values.append([part for part in _parts(message) if _is_reasoning(part)])
    return next((text for text in map(_text, values) if text.strip()), None)


def content_text(message: Mapping[str, Any]) -> str:
    """A message's content, without the parts that are typed as reasoning."""
    return _text([part for part in _parts(message) if not _is_reasoning(part)])


def _parts(message: Mapping[str, Any]) -> list[Any]:
    content = message.get("content")
    return content if isinstance(content, list) else [content]


def _is_reasoning(part: object) -> bool:
    if not isinstance(part, Mapping):
        return False
    return str(part.get("type")).startswith(_REASONING_PARTS) or bool(
        part.get("thought") or part.get("reasoningContent")
    )


def _text(value: object) -> str:
    if isinstance(value, list):
        return "".join(map(_text, value))
    if isinstance(value, Mapping):
        return next(filter(None, (_text(value.get(key)) for key in _TEXT_KEYS)), "")
    return value if isinstance(value, str) else ""
