"""E-mail and network addresses, and documents whose numbers have a shape of their own."""

import ipaddress
import re
from collections.abc import Iterator

from stdnum import iban

from .shapes import HAN, LETTER, Shape, Shapes
from .spans import Span

_NOT_A_MAILBOX = re.compile(r"://.*|git@.*|.*@\dx\.(?:png|jpe?g|webp|gif|svg)")
_BIRTH = r"(?:19|20)\d\d[ -]?(?:0[1-9]|1[0-2])[ -]?(?:[0-2]\d|3[01])"
_PROVINCES = "京津沪渝冀豫云辽黑湘皖鲁新苏浙赣鄂桂甘晋蒙陕吉闽贵粤青藏川宁琼"
_AT = r" ?[\[({](?i:at)[\])}] ?"
_DOT = r"(?: ?[\[({](?i:dot)[\])}] ?| (?i:dot) )"


def _is_private_ip(value: str) -> bool:
    """Loopback addresses, masks and slices such as [1::2] say nothing about anyone."""
    try:
        address = ipaddress.ip_address(re.sub(r"\b0+(?=\d)", "", value))
    except ValueError:
        return False
    is_mask = value.startswith("255.") or address.is_unspecified
    return not (address.is_loopback or is_mask) and (address.version == 4 or bool(re.search(r"\d\w\w|\w\w\d", value)))


IDENTIFIERS = (
    Shape(
        "EMAIL",
        rf"(?:://[\w.-]*:[!#-.0-~]*)?[{LETTER}\d_](?:[{LETTER}\d_.%+-]|'[A-Za-z])*(?:@|%40)(?:[{LETTER}\d-]+\.)+[{LETTER}]{{2,}}",
        lambda value: not _NOT_A_MAILBOX.fullmatch(value),
    ),
    Shape("EMAIL", rf"(?:^|[^{HAN}])(?P<value>[{HAN}]{{2,4}}@(?:[\w-]+\.)+[a-z]{{2,}})"),
    Shape(
        "EMAIL", rf"[\w.+-]+(?:{_DOT}[\w+-]+)*(?:{_AT}[\w-]+(?:(?:{_DOT}|\.)[\w-]+)+| (?i:at) [\w-]+(?:{_DOT}[\w-]+)+)"
    ),
    Shape("EMAIL", r"[\w.+-]+ @ [\w-]+\.(?:com|net|org|edu|cn)\b"),
    Shape(
        "IP_ADDRESS",
        r"(?i)\b[0-9a-f]{1,4}(?:::?[0-9a-f]{1,4}){2,7}\b(?:::)?|\b[2f][0-9a-f]{3}::[0-9a-f]{1,4}\b",
        _is_private_ip,
    ),
    Shape(
        "MAC_ADDRESS",
        r"(?i)\b[0-9a-f]{2}(?:(?::[0-9a-f]{2}){5}|(?:-[0-9a-f]{2}){5})\b",
        re.compile(r"(?i).*[a-f]").match,
    ),
    Shape("NATIONAL_ID", rf"[1-8]\d{{5}}[ -]?{_BIRTH}[ -]?\d{{3}}(?:[Xx]| X\b)"),  # China, ending in a letter
    Shape("NATIONAL_ID", r"\b[A-CEGHJ-PR-TW-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]\b"),  # United Kingdom
    Shape("NATIONAL_ID", r"\b[A-Z]{1,2}\d{6} ?\([\dA]\)"),  # Hong Kong
    Shape("NATIONAL_ID", r"\b[A-Z][12]\d{8}\b"),  # Taiwan
    Shape("NATIONAL_ID", r"\b(?:[STFGMXYZ]\d{7}|\d{8})[A-Z]\b"),  # Singapore, Spain
    Shape("NATIONAL_ID", r"\b[A-Z]{5}\d{4}[A-Z]\b"),  # India
    Shape("NATIONAL_ID", r"\b[A-Z]{6}\d\d[A-Z]\d\d[A-Z]\d{3}[A-Z]\b"),  # Italy
    Shape("NATIONAL_ID", r"\b\d{3}\.\d{3}\.\d{3}-\d\d\b"),  # Brazil
    Shape("PASSPORT", r"\b(?:[A-Z]\d{8}|E[A-HJ-NP-Z]\d{7})\b"),
    Shape("DRIVING_LICENCE", r"\b[A-Z][A-Z9]{4}\d{6}[A-Z][A-Z9]\d[A-Z]{2}\b|\b[A-Z]\d{3,4}(?:-\d{2,5}){2,4}\b"),
    Shape(
        "PLATE",
        rf"[{_PROVINCES}] ?[A-Za-z][ ·•.-]?(?:[A-Za-z\d]{{5,6}}\b|[A-Z\d]{{4}}[挂学警港澳])",
        lambda value: (
            not re.search(r"[a-z]{3}|[a-z].*[A-Z]|[A-Z].*[a-z]", value)
            and (value[0] not in "新云黑" or bool(re.search(r"\d", value)))
        ),
    ),
    Shape(
        "ACCOUNT",
        r"(?:微信号?|\b(?i:wechat|weixin|wx|vx)(?i: id)?)(?:是|为|:| is)? ?\b(?P<value>[A-Za-z][\w-]{5,})",
        re.compile(r".*[\d_]").match,
    ),
    Shape("ACCOUNT", r"\bwxid_\w{6,}"),
)

_BOUNDED = Shapes(
    Shape("IP_ADDRESS", r"\d+(?:\.\d+){3,}", _is_private_ip),
    Shape("IBAN", r"\b[A-Za-z]{2}\d\d(?:[ -]?[A-Za-z\d]{4}){2}[A-Za-z\d -]"),
)
_VERSION = re.compile(r"(?i)(?:\bv|(?:version|release|build|section|版本号?)(?: is|是|为)?:? ?|\w==)\Z")
_IBAN_GROUP = re.compile(r"[ -]?[A-Za-z\d]{1,34}")
_MISTYPED_IBAN = re.compile(r"[A-Z]{2}\d\d(?: ?[A-Z\d]{4})(?: ?\d{4}){2,6}(?: ?\d{1,3})?(?![A-Za-z\d])")


def _iban_end(text: str, start: int) -> int | None:
    """Words may follow the last group, so the checksum says where the number ends."""
    end = start
    while (group := _IBAN_GROUP.match(text, end)) and (end := group.end()) - start <= 42:
        if end - start >= 15 and iban.is_valid(text[start:end], check_country=False):
            return end
    mistyped = _MISTYPED_IBAN.match(text, start)
    return mistyped.end() if mistyped else None


def find_ips_and_ibans(text: str) -> Iterator[Span]:
    for span in _BOUNDED(text):
        if span.kind == "IBAN":
            if end := _iban_end(text, span.start):
                yield span._replace(end=end)
        elif not _VERSION.search(text, max(0, span.start - 16), span.start):
            yield span
