"""What every protocol's request shares."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from yarl import URL

from chat.errors import ChatError, invalid

from .events import Private
from .history import Json
from .model import Model
from .prompt import Image, Prompt, Tool

DATA_URL = re.compile(r"data:(image/[\w.+-]+)(?:;[\w=-]+)*?;base64,", re.IGNORECASE)


class Request(Private):
    url: URL
    headers: dict[str, str]
    body: Json


@lru_cache(maxsize=512)
def endpoint(base_url: str, path: str, query: str = "") -> URL:
    """`path`, already quoted, below `base_url`. An operator may have written its first folder, or all of it."""
    base = URL(base_url)
    root = base.raw_path.rstrip("/")
    written = next((start for start in (path, "/v1", "/api") if root.endswith(start) and path.startswith(start)), "")
    query = "&".join(filter(None, (base.raw_query_string, query)))
    return URL(f"{base.origin()}{root.removesuffix(written)}{path}{'?' if query else ''}{query}", encoded=True)


def bearer(model: Model) -> dict[str, str]:
    return {"authorization": f"Bearer {model.api_key}"} if model.api_key else {}


def given(**fields: Any) -> Json:
    """The fields that have a value. Zero and false are values."""
    return {name: value for name, value in fields.items() if value or value == 0}


def over(defaults: Mapping[str, Any], fields: Json) -> Json:
    """`fields` laid over `defaults`. Tables are merged, unless their `type` shows them to be different things."""
    merged = {**defaults, **fields}
    for name, default in defaults.items():
        value = fields.get(name)
        if isinstance(default, dict) and isinstance(value, dict):
            same_thing = "type" not in value or value["type"] == default.get("type", value["type"])
            merged[name] = over(default, value) if same_thing else value
    return merged


def unsupported(model: Model, option: str, detail: str = "") -> ChatError:
    what = f"`{option}` {detail}".strip()
    return invalid(f"Model {model.name!r} cannot honour {what}: the {model.protocol} protocol lacks it.", option)


def refuse(model: Model, prompt: Prompt, *options: str) -> None:
    """Refuse each of these options if it asks for anything. Many clients send a neutral value unasked."""
    asked = {
        "n": prompt.n != 1,
        "seed": prompt.seed is not None,
        "parallel_tool_calls": prompt.parallel_tool_calls is False and prompt.tools and prompt.tool_choice != "none",
    }
    for option in options:
        if asked[option] if option in asked else getattr(prompt, option):
            raise unsupported(model, option)


def schema_of(tool: Tool) -> Json:
    return {"type": "object", "properties": {}} if not tool.parameters else {"type": "object"} | tool.parameters


def inline(image: Image) -> tuple[str, str] | None:
    """The media type and base64 text of a data: URL, or None for a link."""
    if found := DATA_URL.match(image.url):
        return found[1].lower().replace("/jpg", "/jpeg"), image.url[found.end() :]
    if image.url[:5].lower() == "data:":
        raise invalid("An image's data: URL must look like data:image/png;base64,...", "messages")
    return None


def inline_only(model: Model, image: Image) -> tuple[str, str]:
    if found := inline(image):
        return found
    raise unsupported(model, "image_url", "with a link (send a data: URL)")
