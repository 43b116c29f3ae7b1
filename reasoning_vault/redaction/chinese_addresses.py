"""Chinese addresses: from a numbered house, building or flat, outwards to the province and on to the room."""

import re
from collections.abc import Iterator
from functools import partial

from .lexicon import jieba, vocabulary
from .shapes import HAN, Shape, Shapes
from .spans import Span

_COUNT = "[0-9零〇一二三四五六七八九十百]"
_NUMBER = rf"(?:[甲乙丙丁东西南北附负第]?(?:[A-Za-z]?{_COUNT}{{1,5}}(?:-\d{{1,4}})?[A-Za-z]?|[A-Za-z]))"
_PART = rf"{_NUMBER} ?(?:号[楼院馆]?|单元|[栋幢座塔室楼层弄巷组队排期区段房门户])"
_ESTATE = "小区|园区|[花家业技件意]园|大厦|大楼|公寓|广场|中心|新村|[苑城府湾庭]|SOHO"
_PLACE = rf"{_ESTATE}|胡同|社区|新区|国际|一品|[路街道巷弄里条村屯庄镇乡园厦居院舍坊邸郡墅]|[A-Z]{{3}} ?[A-Z]\d "
_HOME = "路|街|大道|胡同|小区|花园|家园|公寓"
_address = partial(Shape, "ADDRESS")
# The value is where the house is: the first numbered part, or the end of an address that has no number.
_HOUSES = Shapes(
    _address(rf"(?:{_PLACE})[东西南北中]?[段区]?[ ，,]?(?P<value>{_PART})"),
    _address(rf"(?:{_HOME}|大厦|[苑里城府]) ?(?P<value>\d{{1,4}}(?:-\d{{1,4}}){{1,3}})"),
    _address(rf"[{HAN}] ?(?P<value>{_NUMBER} ?(?:号楼|[栋幢座]) ?(?:{_NUMBER} ?(?:单元|[室楼层])|\d{{3,4}}\b))"),
    _address(rf"[市县区][{HAN}]{{1,4}}(?:[镇乡]|街道)[{HAN}]{{1,4}}(?P<value>村|社区)"),
    _address(rf"(?:地址[是为:]|住在?|寄[到往]|送到)[{HAN}]{{2,24}}(?P<value>{_HOME}|村)"),
)
_MORE = re.compile(
    rf"[ ，,、-]?{_PART}(?![线间])"
    rf"| ?(?P<estate>[{HAN}A-Z]{{1,10}}?(?:{_ESTATE}))"
    rf"| ?(?P<named>[{HAN}A-Z]{{2,8}}?)(?={_NUMBER} ?(?:号楼|单元|[栋幢座室])|\d+-\d+-\d)"
)
_ROOM_OR_POSTCODE = re.compile(
    r"[ -]?[A-Z]?(?:\d{1,4}(?:-\d{1,4}){1,3}|\d{2,4})(?![\d元年月日点个人件:.]| \d{4})|[ ，,]\d{6}(?!\d)"
)
_LEAD = re.compile(
    rf"(?:[{HAN}]|(?<=[省市区县镇乡道路街]) (?=[{HAN}])|[A-Z](?: [A-Z]\d)?|\d{{1,2}}(?=[路街巷段]|大街|号[大路]))++"
    r"[ ，,]?\Z"
)
_REGION = re.compile(rf"[{HAN}]{{2,}}?(?:省|市|自治[区州县]|特别行政区|区|县)")
_NOT_A_PLACE = re.compile(
    r"(?:[思电线回套网链公铁走一条]路|[知通频轨管味赛渠难报跑楼隧]道|[这那哪公心家手夜]里|[这那每一两三]条"
    r"|[逛上条]街|[医法学]院)[ ，,]?\Z"
)
# Metro lines and gates take 号 as well, and 一座 only counts something.
_NOT_A_HOUSE = re.compile(r"\w{1,2} ?号(?:线|文件|选手|门(?!口)|口|机|出口|窗口)|一[座层组排期段栋户门]")
_FIRST_SUFFIX = re.compile(".{1,6}[省市区县镇乡路街道村]")
_SHORT_NAME = re.compile(r".{0,4}[省市区县镇乡路街道村园苑厦里]|.{0,4}\Z")
_NOT_NOUNS = vocabulary("v p r c d t")  # jieba's tags
# Words that lead up to an address and are never part of one.
_STOPS = frozenset(
    "在到是于从去往至为的了住寄送给和与或我你他她们请把就离叫填写搬来有说这那找吧啊呢被改成对"
) | vocabulary(
    """地址 住址 位于 住在 家住 现住 现居 居住 租住 发生 定在 约在 记得 快递 外卖 发票 住所 住所地 所在地 地点
    寄到 寄往 寄至 送到 送往 送至 发到 发往 搬到 改成 改为 改到 换成 来到 前往 我家 他家 她家 我们 你们 他们
    公司 收货 户籍 户籍地 就是 还是 现在 坐落 坐落于 导航 到达 设在 位置 门牌 一下 这个 那个 老家 或者 以及"""
)


def _words_of_address(lead: str) -> list[tuple[str, str]]:
    """The tagged words after the last one that only leads up to an address."""
    words: list[tuple[str, str]] = jieba().tag(lead, False)
    position = len(lead)
    for index in reversed(range(len(words))):
        word = words[index][0]
        position -= len(word)
        # 和 and its like also occur in the names of streets, where a district comes just before.
        is_inside = (
            len(word) == 1 and word not in "在到是的住于去" and re.search("[省市区县镇].{0,2}\\Z", lead[:position])
        )
        if word in _STOPS and not is_inside and position < len(lead) - 1:
            return words[index + 1 :]
    return words


def _start_of_address(text: str, house: int) -> int | None:
    lead = _LEAD.search(text, max(0, house - 48), house)
    if not lead or (_NOT_A_PLACE.search(lead[0][-3:]) and not _REGION.search(lead[0])):
        return None
    words = _words_of_address(lead[0])
    start = house - sum(len(word) for word, _ in words)
    # Drop what is neither a place nor close enough to a suffix to be the name of one.
    for word, tag in words:
        rest = text[start:house]
        is_near = len(rest) <= 8 or _FIRST_SUFFIX.match(rest)
        if tag == "ns" or _REGION.fullmatch(word) or (is_near and (tag not in _NOT_NOUNS or _SHORT_NAME.match(rest))):
            break
        start += len(word)
    return start if house - start > 1 else None


def _end_of_address(text: str, end: int) -> int:
    for _ in range(10):
        more = _MORE.match(text, end)
        name = more and (more["estate"] or more["named"])
        if not more or (name and not _STOPS.isdisjoint(jieba().cut(name, False))):
            break
        end = more.end()
    last = _ROOM_OR_POSTCODE.match(text, end)
    return last.end() if last else end


def find_chinese_addresses(text: str) -> Iterator[Span]:
    covered = 0
    for house, end, kind in sorted(_HOUSES(text)):
        if end <= covered or _NOT_A_HOUSE.match(text, house):
            continue
        if (start := _start_of_address(text, house)) is not None:
            covered = _end_of_address(text, end)
            yield Span(start, covered, kind)
