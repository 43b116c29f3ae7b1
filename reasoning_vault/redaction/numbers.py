"""Tells phone, card and document numbers from arithmetic, dates and quantities.

In order of weight: a word that says what the number is, a layout or checksum that only one kind has, and a mere
likeness, which counts only where nothing suggests arithmetic.
"""

import re
from collections.abc import Iterator

from stdnum import luhn

from .shapes import Shape, Shapes
from .spans import Span

# Five or more digits in groups. A dot or slash can join them too, as in phone numbers.
digit_runs = Shapes(Shape("NUMBER", r"(?:\(?\+ ?|\()?\d(?:(?:[ ./-]| - |\) ?[.-]?|[ -]?\(| {2})?\d){4,}"))

_CUES = {
    "DRIVING_LICENCE": r"driv(?:er'?s?'?|ing) licen[cs]e|licen[cs]e (?:number|no|#)|\bdl\b|驾驶证|驾照",
    "PASSPORT": r"passport|护照|通行证",
    "NATIONAL_ID": r"\b(?:ssn|itin|nino|nhs|aadhaar|cpf|dni)\b|social (?:security|insurance)|my social"
    r"|national insurance"
    r"|\b(?:national|tax|resident|citizen|personal|government|state) id|\bid (?:card|number|no)\b|identity (?:card|n)"
    r"|身份证|证件|社保",
    "PLATE": r"(?:licen[cs]e|number) plate|plate (?:number|no)|车牌",
    "CARD": r"\b(?:card|cc|visa|mastercard|amex|maestro)\b|卡号|[行用记蓄资的]卡",
    "ACCOUNT": r"\b(?:account|acct|routing|iban|sort code|qq)\b|[账帐][号户]|qq|微信",
    "PHONE": r"phone|\b(?:tel|mobile|cell|fax|call(?:ed|ing)?|dial|ring|text|sms|whatsapp|contact|reach(?:ed)?|desk"
    r"|office|landline|hotline|messages?|answering|hold of|(?:my|his|her|their|your|our|new|home|work) number)\b"
    r"|电话|手机|座机|传真|致电|拨打|联系|号码|热线|回电|打给",
}
_CUE = re.compile("|".join(f"(?P<{kind}>{cue})" for kind, cue in _CUES.items()), re.ASCII)
_CUE_LENGTHS = {"PHONE": range(7, 16), "CARD": range(12, 20), "ACCOUNT": range(6, 24), "NATIONAL_ID": range(7, 20)}
_CUE_ENDS = re.compile(r"\d{4}|[.!?] |[。！？]|\n\n")
_PHONE_LABEL = re.compile(r"(?i)[ (-]{1,3}(?:fax|office|mobile|cell|home|work|phone)\b")

_DOCUMENTS = Shapes(
    *(
        Shape(
            kind,
            rf"(?i:{_CUES[kind]})[^\d\n.。，]{{0,24}}?\.? ?\b"
            r"(?P<value>(?:[A-Z]{1,3}[ -]|[A-Za-z]+-?)?\d[A-Za-z\d]*(?:-[A-Z\d]+| \d{2,}| [A-Z]{1,3}\b)*)",
            re.compile(r"(?!\d{4}-\d\d-\d\d$|\d+(?: ?[a-z]+|-\d{1,4})$)(?=(?:\D*\d){2})(?:[ -]?\w){6}").match,
        )
        for kind in ("DRIVING_LICENCE", "PASSPORT", "NATIONAL_ID", "PLATE")
    )
)

_BIRTH = r"(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"
_RESIDENT_ID = re.compile(rf"[1-8]\d{{5}}(?:19|20)\d\d{_BIRTH}\d{{4}}")
_OLD_RESIDENT_ID = re.compile(rf"[1-6][1-7]\d{{4}}[3-9]\d{_BIRTH}\d{{3}}")
_SSN = re.compile(r"\d{3}([ .-])\d\d\1\d{4}")
_CARD_GROUPS = re.compile(r"\d{4}([ .-]+)(?:\d{4}\1\d{4}\1\d{1,4}(?:\1\d{1,3})?|\d{6}\1\d{4,5}|\d{4}\1\d{4})")
_CHINESE_MOBILE = re.compile(r"(?:(?:00)?86[ -]?)?1[3-9]\d(?:[ .-]{0,2}\d{4}[ .-]{0,2}\d{4}|\d[ -]\d{3}[ -]\d{4})")
_PHONE = re.compile(
    r"\(?\+[1-9](?:\D{0,3}\d){7,14}"
    r"|(?:1[ -]?)?\(\d{2,5}\)[ .-]?\d{2,5}(?:[ .-]?\d{2,5}){1,3}"
    r"|(?:(?:00)?1[ .-])?\d{3}([.-])\d{3}\1\d{4}|1 [2-9]\d\d \d{3} \d{4}"
    r"|0\d{1,4}(?:[ /-]\d{2,8}){1,4}|0\d{1,3}(?:\.\d{2,4}){2,4}"
)
_LIKE_A_PHONE = re.compile(
    r"\d{2,3}(?:\.\d{2,4}){2,4}|[2-9]\d{9}|1[2-9]\d{9}|0[1-9]\d{7,10}|\d{2,5}(?:[ -]\d{2,8}){1,4}"
)
_DATE = (
    r"(?:(?:19|20)\d\d[./-](?:0?\d|1[0-2])(?:[./-][0-3]?\d)?|[0-3]?\d[./-][0-3]?\d[./-](?:19|20)?\d\d"
    r"|(?:19|20)\d\d(?:" + _BIRTH + r"(?:[ -]?[0-2]\d[0-5]\d(?:[0-5]\d)?)?)?)"
)
_NO_IDENTIFIER = re.compile(
    rf"\(?{_DATE}(?:(?: - |[ /-]){_DATE})*(?: \d\d?)?|[(+]*\d+\.\d+|\d{{1,3}}(?:\.\d{{1,3}}){{3}}|97[89]-[\d-]+"
    r"|[1-9]\d*00 ?- ?\d+000|[1-9]\d0 ?- ?\d\d?00|\d{1,3}(?: \d{3})* 000"
)
_LIST = re.compile(r"(?:\d{1,2} )+\d+|\d{1,3}(?: \d{3})+|\d+(?:(?: - |/)\d+)+")
_OPERATOR_BEFORE = re.compile(r"(?:[\d)] ?[=+*/^%<>x-]|[×÷≈≡√$€£¥^]|\\(?:times|cdot|boxed\{|frac\{)|\d[,.]|\bmod) ?\Z")
_OPERATOR_AFTER = re.compile(
    r" ?(?:[=+*/^<>x]=? ?[\d(]|- \d|[×÷≈≡%元万亿]|\\(?:times|cdot|div)"
    r"|(?:mod|is (?:not )?(?:a )?(?:prime|divisible|even|odd))\b)"
)
_SPACED_OPERATOR = re.compile(r"(?:[\d!] [=+*^x] |[\d)] ?[×÷≈≡*] ?|\d[=.]|\d! is )\Z")
_NEXT_IN_LIST = re.compile(r" ?/ ?\d{7}|x\d")
_QUANTITY = re.compile(
    r"\b(?:sum|product|equals?|prime|factor\w*|divi[ds]\w*|multipl\w*|squared?|root|digits|integers?|timestamp|epoch"
    r"|population|isbn|sequence|array|\w*seconds)\b|等于|[乘除]以|质数|素数|时间戳|计算|平方"
    # These have other meanings, and count only right before the number.
    r"|(?:\b(?:total|results?|answer|gives|get|times|plus|minus|value|seed|input|output|order|invoice|tracking|commit"
    r"|range|between|max\w*|limit|return|count|size)(?: (?:is|of|was|be|number|id|no))*"
    r"|结果|答案|订单|单号|总[数计额]|=)[是为:#* ]*\Z",
    re.ASCII,
)
_EXTENSION = re.compile(r"(?i),? ?(?:x|ext\.? ?|extension |转)\d{1,6}\b")
_GLUED_BEFORE = re.compile(r"(?:[A-Za-z]|[A-Fa-f\d]-)\Z")
_GLUED_AFTER = re.compile(r"[A-Za-z]|-[\d]*[a-f]")
_GROUP = re.compile(r"[^ /]+")


def digits_of(number: str) -> str:
    return number if number.isdigit() else re.sub(r"\D", "", number)


def _cued_kind(before: str, length: int) -> str | None:
    """The kind named by the nearest word in the same sentence that suits a number of this length."""
    for cue in reversed(list(_CUE.finditer(before))):
        if _CUE_ENDS.search(before.replace("no. ", "no  ").replace("tel. ", "tel  "), cue.end()):
            break
        if length in _CUE_LENGTHS.get(kind := str(cue.lastgroup), range(6, 20)):
            return None if _QUANTITY.search(before.rstrip("= "), cue.end()) else kind
    return None


def _certain_kind(number: str, digits: str) -> str | None:
    if _RESIDENT_ID.fullmatch(digits) or _SSN.fullmatch(number):
        return "NATIONAL_ID"
    if _CHINESE_MOBILE.fullmatch(number) or (len(digits) >= 8 and _PHONE.fullmatch(number)):
        return "PHONE"
    if _CARD_GROUPS.fullmatch(number) and (luhn.is_valid(digits) or (len(digits) == 16 and digits[0] in "3456")):
        return "CARD"
    if 16 <= len(digits) <= 19 and digits.startswith("62"):  # Some UnionPay cards have no check digit.
        return "CARD"
    return "CARD" if 14 <= len(digits) <= 19 and digits[0] in "23456" and luhn.is_valid(digits) else None


def _likely_kind(number: str, digits: str) -> str | None:
    value = int(digits)
    if _LIST.fullmatch(number) or digits.endswith("00000") or value & (value - 1) == 0 or value & (value + 1) == 0:
        return None
    if _OLD_RESIDENT_ID.fullmatch(number):
        return "NATIONAL_ID"
    is_timestamp = len(digits) in (13, 16, 19) and digits[0] == "1"
    if 12 <= len(digits) <= 19 and not is_timestamp and luhn.is_valid(digits):
        return "CARD"
    is_range = len(digits) < 10 and number.count("-") == 1 and not re.fullmatch(r"[2-9]\d\d-\d{4}", number)
    return "PHONE" if 7 <= len(digits) <= 13 and not is_range and _LIKE_A_PHONE.fullmatch(number) else None


class _Numbers:
    def __init__(self, text: str) -> None:
        self.text = text
        self.certain: list[Span] = []
        self.likely: list[Span] = []
        self.operands: set[str] = set()

    def judge(self, start: int, end: int) -> bool:
        """Say whether the run is settled, or may still be several numbers side by side."""
        text, number = self.text, self.text[start:end]
        digits = digits_of(number)
        if len(digits) < 6 or _NO_IDENTIFIER.fullmatch(number):
            return True
        if len(digits) > 23 or (len(digits) > 15 and "/" in number):
            return False
        before = text[max(0, start - 48) : start].lower()
        extension = _EXTENSION.match(text, end)
        has_operator = _OPERATOR_BEFORE.search(before[-9:]) or _OPERATOR_AFTER.match(text, end)
        certain = _certain_kind(number, digits)
        cued = _cued_kind(before, len(digits))
        if _is_arithmetic(text, start, end) and not (cued and certain):
            self.operands.add(digits)
            return True
        if not cued and len(digits) in _CUE_LENGTHS["PHONE"] and (_PHONE_LABEL.match(text, end) or extension):
            cued = "PHONE"
        is_glued = _GLUED_BEFORE.search(before[-2:]) or (_GLUED_AFTER.match(text, end) and not extension)
        if is_glued and not (cued or _CHINESE_MOBILE.fullmatch(number) or _RESIDENT_ID.fullmatch(number)):
            return False
        # These cues are the vaguest, so a layout outranks them.
        if kind := (certain or cued) if cued in (None, "PHONE", "ACCOUNT") else cued:
            self.certain.append(Span(start, extension.end() if extension and kind == "PHONE" else end, kind))
        elif has_operator or _QUANTITY.search(before[-32:]):
            self.operands.add(digits)
        elif kind := _likely_kind(number, digits):
            self.likely.append(Span(start, end, kind))
        return bool(kind)

    def judge_groups(self, start: int, end: int) -> None:
        """Look for a number of certain shape among neighbours, such as a card followed by its expiry date."""
        groups = [group.span() for group in _GROUP.finditer(self.text, start, end)]
        if len(groups) < 2 or max(end - start for start, end in groups) < 4:
            return
        index = 0
        while index < len(groups):
            first = groups[index][0]
            index += 1
            for count, (_, last) in reversed(list(enumerate(groups[index - 1 : index + 4]))):
                number = self.text[first:last]
                if 10 <= len(number) <= 24 and _certain_kind(number, digits_of(number)) and self.judge(first, last):
                    index += count
                    break


def _is_arithmetic(text: str, start: int, end: int) -> bool:
    """Only a number without a phone's or card's layout can be an operand."""
    if not text[start:end].lstrip("(+ ").replace(" - ", "").isdigit():
        return False
    is_addend = text[start] == "+" and (text[start + 1] == " " or text[start - 1 : start].isdigit())
    after = _OPERATOR_AFTER.match(text, end)
    is_list = _NEXT_IN_LIST.match(text, end)
    return bool(is_addend or (after and not is_list) or _SPACED_OPERATOR.search(text, max(0, start - 6), start))


def find_numbers(text: str) -> Iterator[Span]:
    numbers = _Numbers(text)
    for start, end, _ in digit_runs(text):
        if text[start] == "(" and ")" not in text[start:end]:
            start += 1
        if not numbers.judge(start, end):
            numbers.judge_groups(start, end)
    yield from _DOCUMENTS(text)
    yield from numbers.certain
    yield from (span for span in numbers.likely if digits_of(text[span.start : span.end]) not in numbers.operands)
