"""Bedrock's transport: signed requests and binary event streams."""

import asyncio
import re
import struct
import zlib
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, TypeVar

from . import errors
from .framing import MAX_EVENT_BYTES, ErrorEvent, EventTooLarge, Framing
from .model import Model

T = TypeVar("T")

PRELUDE = struct.Struct(">III")  # the frame's length, its headers' length, and their checksum
CHECKSUM = struct.Struct(">I")
IS_EVENT = b":message-type\x07\x00\x05event"
FAILURE_TYPE = re.compile(rb":(?:exception-type|error-code)\x07..([A-Za-z]+)", re.DOTALL)


async def sign(model: Model, url: str, headers: dict[str, str], body: bytes) -> dict[str, str]:
    # Finding or refreshing credentials may read files or call AWS.
    return await asyncio.to_thread(_sign, model, url, headers, body)


def _sign(model: Model, url: str, headers: dict[str, str], body: bytes) -> dict[str, str]:
    try:
        from botocore.auth import SigV4Auth
        from botocore.awsrequest import AWSRequest
        from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError
    except ImportError:
        raise errors.bad_credentials(model, "needs a bearer key, or thinkvault[bedrock] to sign requests") from None
    request = AWSRequest("POST", url, headers, body)
    try:
        credentials = _botocore_session().get_credentials()
        if credentials is None:
            raise NoCredentialsError
        SigV4Auth(credentials.get_frozen_credentials(), "bedrock", model.region).add_auth(request)
    except (BotoCoreError, ClientError) as error:
        raise errors.bad_credentials(model, f"needs AWS credentials ({type(error).__name__})") from None
    return dict(request.headers)


@cache
def _botocore_session() -> Any:
    from botocore.session import get_session

    return get_session()


class EventStream(Framing[T]):
    """botocore's parser is many times slower. A payload's fields say which event it is, so headers go unparsed."""

    needed = PRELUDE.size

    def feed(self, data: bytes) -> Iterable[T]:
        if len(self.held) + len(data) < self.needed:
            return super().feed(data)
        payloads, fault = self._cut(self.complete(data, len(data)))
        values = None if fault else self.schema.at_once(b"\n".join(payloads))
        return values or self._one_by_one(payloads, fault)

    def close(self) -> Iterable[T]:
        return ()

    def _cut(self, data: bytes) -> tuple[list[bytes], Exception | None]:
        """The payloads of the whole frames, as far as the first fault."""
        payloads: list[bytes] = []
        start, size, self.needed = 0, len(data), PRELUDE.size
        while size - start >= PRELUDE.size:
            length, headers_length, checksum = PRELUDE.unpack_from(data, start)
            end = start + length - CHECKSUM.size
            if start + length > size:
                if zlib.crc32(data[start : start + 8]) != checksum:
                    return payloads, ValueError()
                if length > MAX_EVENT_BYTES:
                    return payloads, EventTooLarge()
                self.needed = length
                break
            body = start + PRELUDE.size + headers_length
            if body > end or (zlib.crc32(data[start:end]),) != CHECKSUM.unpack_from(data, end):
                return payloads, ValueError()
            if data.find(IS_EVENT, start, body) < 0:
                return payloads, _failure(data[start:body], data[body:end])
            payloads.append(data[body:end])
            start += length
        self.held += data[start:]
        return payloads, None

    def _one_by_one(self, payloads: list[bytes], fault: Exception | None) -> Iterator[T]:
        for payload in payloads:
            yield from self.schema.with_care(payload)
        if fault:
            raise fault


def _failure(headers: bytes, payload: bytes) -> ErrorEvent:
    kind = FAILURE_TYPE.search(headers)
    return ErrorEvent({"type": kind[1].decode() if kind else "", "message": errors.Report(payload).message})
