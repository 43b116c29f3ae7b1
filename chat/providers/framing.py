"""Cuts a response body into JSON values, wherever the network cut it.

All the values of one read are decoded in one call. Only when that fails are they taken one at a time, so that those
before a bad one still count. Each byte is scanned a fixed number of times, however long an event is.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

import msgspec

from .jsontext import UNREADABLE, loads

MAX_EVENT_BYTES = 16 * 2**20  # also the limit of a reply that is not streamed

T = TypeVar("T")

DATA_LINES = re.compile(rb"\ndata:(.*)")
ERROR_LINES = re.compile(rb"\nerror:(.*)")  # llama.cpp's own field
ERROR_EVENT = re.compile(rb"\nevent: ?error$", re.MULTILINE)


class EventTooLarge(Exception):
    pass


class ErrorEvent(Exception):
    """The provider reported a failure inside a 200 response."""

    def __init__(self, body: object) -> None:
        super().__init__()
        self.body = body


class Schema(Generic[T]):
    """Decodes JSON to one of a protocol's structs."""

    def __init__(self, struct: type[T]) -> None:
        self._struct = struct
        self._decode_lines = msgspec.json.Decoder(struct, strict=False).decode_lines

    def at_once(self, text: bytes) -> list[T] | None:
        try:
            return self._decode_lines(text)
        except UNREADABLE:
            return None

    def with_care(self, text: bytes) -> list[T]:
        if (values := self.at_once(text)) is not None:
            return values
        value = loads(text)
        return [self.convert(item) for item in (value if isinstance(value, list) else [value])]

    def convert(self, value: object) -> T:
        return msgspec.convert(value, self._struct, strict=False)


class Framing(Generic[T]):
    """The whole body is one JSON value. Subclasses find values sooner."""

    def __init__(self, schema: Schema[T]) -> None:
        self.schema = schema
        self.held = bytearray()
        self.done = False  # the provider said that nothing follows

    def feed(self, data: bytes) -> Iterable[T]:
        self.hold(data)
        return ()

    def close(self) -> Iterable[T]:
        self.done = True
        return self.schema.with_care(bytes(self.held))

    def hold(self, data: bytes) -> None:
        self.held += data
        if len(self.held) > MAX_EVENT_BYTES:
            raise EventTooLarge

    def complete(self, data: bytes, end: int) -> bytes:
        """What was held and `data` up to `end`. The rest is held."""
        if not self.held and end == len(data):
            return data
        block = b"".join((self.held, data[:end]))
        self.held = bytearray(data[end:])
        return block

    def last_value(self, values: Iterable[T]) -> Iterator[T]:
        """An event that the body ends in counts if it is whole, and is a cut stream if not."""
        try:
            yield from values
        except UNREADABLE:
            return


class JsonLines(Framing[T]):
    def feed(self, data: bytes) -> Iterable[T]:
        end = data.rfind(b"\n") + 1
        if not end:
            return super().feed(data)
        block = self.complete(data, end)
        return self.schema.at_once(block) or self._one_by_one(block)

    def close(self) -> Iterable[T]:
        return self.last_value(self._one_by_one(bytes(self.held)))

    def _one_by_one(self, block: bytes) -> Iterator[T]:
        for line in block.split(b"\n"):
            yield from self.schema.with_care(line)


class ServerSentEvents(Framing[T]):
    after_carriage_return = False

    def feed(self, data: bytes) -> Iterable[T]:
        if self.after_carriage_return or b"\r" in data:
            data = self._with_line_feeds(data)
        end = data.rfind(b"\n\n") + 2
        if end == 1 and not (data.startswith(b"\n") and self.held.endswith(b"\n")):
            return super().feed(data)
        block = b"\n" + self.complete(data, end)
        if b"error" in block and (b"\nerror:" in block or ERROR_EVENT.search(block)):
            return self._one_by_one(block)
        payloads = DATA_LINES.findall(block)
        done = bool(payloads) and payloads[-1] in (b" [DONE]", b"[DONE]")
        values = self.schema.at_once(b"\n".join(payloads[:-1] if done else payloads))
        if not values:
            return self._one_by_one(block)
        self.done = done
        return values

    def close(self) -> Iterable[T]:
        return self.last_value(self._one_by_one(b"\n" + self.held))

    def _with_line_feeds(self, data: bytes) -> bytes:
        rest = data.removeprefix(b"\n") if self.after_carriage_return else data
        pairs = b"\n" in rest  # else a carriage return ends a line alone, or its line feed is still to come
        self.after_carriage_return = not pairs and rest.endswith(b"\r")
        return rest.replace(b"\r", b"" if pairs else b"\n")

    def _one_by_one(self, block: bytes) -> Iterator[T]:
        for text in block.split(b"\n\n"):
            event = b"\n" + text
            payload = b"\n".join(DATA_LINES.findall(event)).strip()
            if errors := ERROR_LINES.findall(event):
                raise ErrorEvent(b"\n".join(errors))
            if ERROR_EVENT.search(event):
                raise ErrorEvent(payload)
            if text.lstrip().startswith(b"{"):  # Gemini breaks off with a bare error body
                raise ErrorEvent(text)
            if payload == b"[DONE]":
                self.done = True
                return
            if payload.startswith((b"{", b"[")) or b"\nevent:" not in event:  # a named ping may hold any text
                yield from self.schema.with_care(payload)
