"""Chinese names, which have no capitals and no spaces to mark them.

Wherever a surname stands, two readings compete: a name followed by words, or words alone. Each has a probability,
from the characters that names use and from jieba's word frequencies, and the neighbouring words tip the balance.
All scores are natural logarithms.
"""

import math
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from .lexicon import entries, jieba, vocabulary
from .shapes import HAN
from .spans import Span

_WORDS_IN_CORPUS = math.log(60_000_000)
_PRIOR = {1: -5.5, 2: -3.5}  # That a word is a name, by the length of the given name.
_UNSEEN = -12.0
_LEAST_LIKENESS = -1.0
_COMPOUND_SURNAMES = (
    "欧阳|司马|上官|诸葛|司徒|皇甫|令狐|慕容|夏侯|尉迟|公孙|长孙|宇文|端木|轩辕|南宫|独孤|闻人|申屠|呼延|东方|西门"
)
_NOT_IN_NAMES = frozenset(
    "的了是在和与及或吗呢吧啊呀么们这那我你他她它说把被给就都也还很等个不没要让跟对到从去于将市县省区镇"
)
_WORDS_AND_GIVEN_NAMES = vocabulary(
    "建国 建军 建华 建设 国庆 国强 红梅 玉兰 桂花 兰花 雪梅 海燕 文明 光明 胜利 卫东 爱国 向阳 和平 振兴 春花"
)
_ENDS_OF_PLACES = "口港界庄山堡城河湖寺庙宫楼牌岛桥阁堂族汇"
_TITLES = (
    "先生|女士|小姐|太太|老师|教授|医生|大夫|律师|经理|主任|老板|同学|师傅|阿姨|叔叔|奶奶|爷爷|博士|护士|警官|同志"
    "|总监|[局处科校院部队组厂所县市]长|书记|会计|教练|主管|秘书"
)
_CUES_BEFORE = (
    (7.0, "我叫|[他她]叫|名叫|叫做|(?:姓名|名字|[系件货款请责保办理定权租]人|户名|署名|签名|户主|车主)[是为叫]?:? ?"),
    (
        4.0,
        "(?:我是|客户|用户|患者|病人|同事|朋友|同学|员工|学生|老师|经理|医生|律师|记者|[原被]告人?|[甲乙]方|房东|租客|本人"
        "|儿子|女儿|老公|老婆|妻子|丈夫|[父母]亲|[爸妈哥姐弟妹]|孩子|室友|主任|总监|[局处校院部市]长|书记|教授|尊敬的|亲爱的"
        "|作者|乘客|业主|联系|告诉|通知|提醒|感谢|谢谢|转告|任命|[伤死]者|问问|麻烦|@|叫)[是:]? ?",
    ),
    (2.0, "[给找和跟与请让由问帮替向同对是及比、]|提到|咨询"),
    (1.0, f"[^{HAN}]|^"),
)
_CUES_AFTER = (
    (
        4.0,
        rf"{_TITLES}|的?(?:电话|手机|邮箱|身份证|护照|微信|地址|账[号户]|银行卡|简历|生日)"
        r"|[，,(]?[男女][，,)]|[，, (:]*1\d\d|[你您]好",
    ),
    (
        2.0,
        "说|表示|认为|告诉|提到|负责|[今昨明][天晚年]|[发打](?:个|消息|电话)|[问借欠写订考来去]|已经|刚|住|等人|同意|那边|、",
    ),
    (1.0, f"[^{HAN}]|$|[的和与跟在是把也要]"),
    (-6.0, "[省市县区镇乡村路街]|公司|集团|大学|大[道厦街]|小区|广场|花园|银行|酒店|医院|科技"),
)
_BEFORE = re.compile("(?:" + "|".join(f"({cue})" for _, cue in _CUES_BEFORE) + r")\Z")
_AFTER = re.compile("|".join(f"({cue})" for _, cue in _CUES_AFTER))
_EPONYM = re.compile(".{2,3}(?:定理|定律|公式|算法|变换|分布|消元|不等式|方程|级数)|李代数|.氏")
_FOREIGN = re.compile(rf"(?<=[{HAN}])[·•・](?=[{HAN}])")
_FOREIGN_CHARACTERS = frozenset(
    "阿埃艾爱安昂奥巴芭白拜班邦保鲍贝本比彼毕宾波伯勃博卜布查茨达戴黛丹道德登迪蒂丁东杜顿多厄恩尔法凡菲费芬夫弗福佛盖甘冈"
    "戈哥格根古哈海罕汉翰豪赫黑亨洪胡华惠霍基吉加贾简杰捷金卡凯坎康柯科克肯库夸奎拉莱赖兰朗劳勒雷蕾里理丽利莉列烈林琳隆卢"
    "鲁路露伦罗洛马玛迈麦曼梅门蒙米密明摩莫默姆穆娜纳奈南内尼妮宁纽努诺欧帕潘佩彭皮珀普齐奇恰乔切钦琼丘热瑞若撒萨塞赛桑瑟"
    "森沙莎珊尚什施史士舒丝司思斯松苏索塔泰坦汤唐特提廷图吐托瓦万旺威韦维温文沃乌伍西希锡夏肖谢辛欣休逊雅亚娅扬耶叶伊依易"
    "因英尤约泽扎詹珍芝朱兹佐买木提力"
)


class _Character(NamedTuple):
    share: float  # How probable it is at this place in a name.
    likeness: float  # How much more probable than in other text.


@cache
def _characters(name: str) -> dict[str, _Character]:
    return {row[0]: _Character(float(row[1]), float(row[2])) for row in map(str.split, entries(name))}


@cache
def _not_names() -> frozenset[str]:
    """Ordinary words that jieba tags as people, or that look like a name."""
    return frozenset(entries("chinese-ordinary-words"))


@cache
def _starts() -> re.Pattern[str]:
    return re.compile(f"[{''.join(_characters('chinese-surnames'))}司上诸皇令慕尉公长宇端轩独闻呼东西](?=[{HAN}])")


@cache
def _familiar() -> re.Pattern[str]:
    """王总, 李老师, 老张 and 小明."""
    surnames = "".join(name for name, (share, _) in _characters("chinese-surnames").items() if share > -7.5)
    given = "".join(
        name
        for name, (share, likeness) in _characters("chinese-given-names").items()
        if share > -6.6 and likeness > 0.5
    )
    return re.compile(
        rf"(?:{_COMPOUND_SURNAMES}|[{surnames}])(?=(?P<title>{_TITLES}|[总工哥姐叔姨某]))|(?<=姓)[{surnames}]|[老小][{surnames}]|[小阿][{given}]"
    )


@lru_cache(maxsize=50_000)
def _word_score(word: str) -> float:
    """How probable the word is as something other than a name. jieba's frequencies include its uses as one."""
    score = math.log(jieba().suggest_freq(word)) - _WORDS_IN_CORPUS
    if not (surname := _characters("chinese-surnames").get(word[0])):
        return score
    if word in _not_names() or (len(word) > 1 and jieba().tag(word, False)[0][1] == "ns"):
        return max(score, -11.0)
    if len(word) == 1:
        return score - min(3.0, max(0.0, surname.likeness - 2))
    if len(word) > 3 or word[-1] in _ENDS_OF_PLACES or jieba().tag(word, False)[0][1] not in ("nr", "nrfg", "t"):
        return score
    # The tag for people is on many ordinary words too, so the characters have to agree with it.
    given = _characters("chinese-given-names")
    likeness = surname.likeness + sum(given[character].likeness for character in word[1:] if character in given)
    if len(word) == 3:
        return -30.0 if likeness > 1 and surname.likeness > 0.8 else score - 4
    return min(score, -17.0) if likeness > 5.5 and surname.likeness > 3 else score


def _as_words(text: str) -> float:
    return sum(map(_word_score, jieba().cut(text, False)))


def _cue(match: re.Match[str] | None, cues: tuple[tuple[float, str], ...]) -> float:
    return cues[match.lastindex - 1][0] if match and match.lastindex else 0.0


def _readings(text: str, start: int) -> Iterator[tuple[int, float]]:
    """Where a name that starts here could end, and how probable its characters are."""
    given_names = _characters("chinese-given-names")
    surnames = [(start + 1, _characters("chinese-surnames").get(text[start]))]
    if f"{text[start : start + 2]}|" in f"{_COMPOUND_SURNAMES}|":
        surnames.append((start + 2, _Character(-7.5, 3.0)))
    for end, surname in surnames:
        if surname is None:
            continue
        score, likeness = surname
        for length, character in enumerate(text[end : end + 2], 1):
            if character in _NOT_IN_NAMES or not "\u3400" <= character <= "\u9fff":
                break
            given = given_names.get(character) or _Character(_UNSEEN, -1.0)
            score, likeness = score + given.share, likeness + given.likeness
            if length == 2 and text[end : end + 2] in _WORDS_AND_GIVEN_NAMES:
                score += 3
            if likeness > _LEAST_LIKENESS and text[start : end + length] not in _not_names():
                # A last character that is usually a word, such as 发 or 问, more often starts what follows.
                yield end + length, score + _PRIOR[length] + min(0.0, given.likeness) / 2


def _best_name(text: str, start: int) -> tuple[float, int, int] | None:
    if (
        not (readings := list(_readings(text, start)))
        or _EPONYM.match(text, start)
        or text[start : start + 3] in _not_names()
    ):
        return None
    left, right = max(0, start - 3), start + 7
    gain = _as_words(text[left:start]) - _as_words(text[left:right])
    scores = [(gain + score + _as_words(text[end:right]), end) for end, score in readings]
    if max(scores)[0] < -10:
        return None
    before = _cue(_BEFORE.search(text, max(0, start - 6), start), _CUES_BEFORE)
    score, end = max((score + before + _cue(_AFTER.match(text, end), _CUES_AFTER), end) for score, end in scores)
    return (score, start, end) if score > 0 else None


def _is_nickname(word: str) -> bool:
    return bool(_familiar().fullmatch(word)) and word not in _not_names() and word[1] in "明红李王张刘陈赵杨黄"


def _is_own_word(text: str, start: int, end: int) -> bool:
    """Whether no ordinary word straddles either end of the stretch or covers it."""
    position = left = max(0, start - 3)
    for word in jieba().cut(text[left : end + 3], False):
        inside = position < end and position + len(word) > start
        if inside and len(word) > 1 and _word_score(word) > -13.5 and not _is_nickname(word):
            return False
        position += len(word)
    return True


def _familiar_names(text: str) -> Iterator[Span]:
    for match in _familiar().finditer(text):
        start, end = match.span()
        surname = _characters("chinese-surnames").get(match[0])
        if surname and surname.likeness < 1.5 and len(match["title"] or "") == 1:
            continue
        reach = end + 1 if match["title"] and len(match["title"]) == 1 else end
        if match[0] not in _not_names() and _is_own_word(text, start, reach):
            yield Span(start, match.end("title") if match["title"] else end, "PERSON")


def _foreign_names(text: str) -> Iterator[Span]:
    for dot in _FOREIGN.finditer(text):
        start, end = dot.span()
        while start > max(0, dot.start() - 7) and text[start - 1] in _FOREIGN_CHARACTERS:
            start -= 1
        while end < min(len(text), dot.end() + 8) and text[end] in _FOREIGN_CHARACTERS:
            end += 1
        if start < dot.start() and end > dot.end() and end - start > 4:
            yield Span(start, end, "PERSON")


def find_chinese_names(text: str) -> Iterator[Span]:
    names = filter(None, (_best_name(text, surname.start()) for surname in _starts().finditer(text)))
    taken: set[int] = set()
    for _, start, end in sorted(names, reverse=True):
        if taken.isdisjoint(range(start, end)):
            taken.update(range(start, end))
            yield Span(start, end, "PERSON")
    yield from (span for span in _familiar_names(text) if span.start not in taken)
    yield from _foreign_names(text)
