"""Request bodies: JSON in, a checked value or an error that names the field out."""

import codecs
import json
import re
from collections.abc import Iterable
from typing import IO, Any, TypeVar

import msgspec
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request
from rest_framework.serializers import Serializer

from chat.errors import invalid
from chat.providers.jsontext import dumps

T = TypeVar("T")

MAX_NESTING = 100
MAX_BRACKETS = 1_000_000  # each may be a list or an object to build
SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")
FIELD_IN_ERROR = re.compile(r"at `\$\.(.+)`$|field `(.+?)`")


def decode(body: bytes, shape: type[T]) -> T:
    body = body.removeprefix(codecs.BOM_UTF8)
    if len(body) > MAX_BRACKETS and body.count(b"[") + body.count(b"{") > MAX_BRACKETS:
        raise invalid(f"The body has more than {MAX_BRACKETS:,} opening brackets.")
    try:
        return _decode(body, shape)
    except msgspec.ValidationError as error:
        field = FIELD_IN_ERROR.search(str(error))
        raise invalid(f"{error!s:.300}", param=field and f"{field[1] or field[2]:.100}") from None
    except UnicodeDecodeError:
        raise invalid("The body is not UTF-8 text.") from None
    except (msgspec.DecodeError, ValueError) as error:
        raise invalid(f"The body is not valid JSON. {error}") from None
    except RecursionError:
        raise invalid(f"The body nests deeper than {MAX_NESTING} levels.") from None


def _decode(body: bytes, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(body, type=shape)
    except msgspec.DecodeError as error:
        if isinstance(error, msgspec.ValidationError) or not SURROGATE.search(body):
            raise
    # JavaScript leaves half an emoji where it cuts a string, and only the standard library reads that.
    return msgspec.json.decode(dumps(json.loads(body.decode())), type=shape)


def check_nesting(value: Any, name: str) -> None:
    """For free-form JSON, which later steps encode and walk recursively."""
    level = [value]
    for _ in range(MAX_NESTING + 1):
        containers = (
            item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list)
        )
        if not (level := [child for container in containers for child in container]):
            return
    raise invalid(f"`{name}` nests deeper than {MAX_NESTING} levels.", param=name)


def refuse_unknown_fields(serializer: Serializer[Any]) -> None:
    """REST framework ignores them, so a misspelt opt-out or scope would pass for done."""
    if unknown := serializer.initial_data.keys() - serializer.fields.keys():
        raise invalid(f"Unknown field `{min(unknown):.100}`. The fields are {', '.join(serializer.fields)}.")


class JSONParser(BaseParser):
    media_type = "application/json"

    def parse(self, stream: IO[bytes], media_type: str | None = None, parser_context: Any = None) -> Any:
        return decode(stream.read(), object)


class AlwaysJSON(BaseContentNegotiation):
    """Whatever the headers say: `curl -d` calls every body a form, and clients accept all sorts."""

    def select_parser(self, request: Request, parsers: Iterable[BaseParser]) -> BaseParser:
        return next(iter(parsers))

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type
