"""JSON by msgspec. It rejects half a surrogate pair, which models do send, so the standard library takes those."""

import json
from typing import Any

import msgspec

# What either library raises for text that is not JSON, is nested too deeply or has the wrong shape.
UNREADABLE = (msgspec.MsgspecError, ValueError, RecursionError)


def loads(text: bytes | str) -> Any:
    try:
        return msgspec.json.decode(text)
    except (msgspec.DecodeError, UnicodeError):
        return json.loads(text if isinstance(text, str) else text.decode(errors="replace"), strict=False)


def dumps(value: Any) -> bytes:
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError:
        text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=msgspec.to_builtins)
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()
