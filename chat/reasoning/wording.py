"""The words and punctuation that surround a marker when a sentence talks about it, in English and Chinese."""

import re

QUOTES = {'"': '"', "'": "'", "`": "`", "“": "”", "‘": "’", "«": "»", "„": "“", "「": "」", "『": "』"}
BRACKETS = {"(": ")", "（": "）", "[": "]", "【": "】", "《": "》", "*": "*", "|": "|", "<code>": "</code>"}


def _any_of(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


_NOUNS = _any_of("tag token block marker element section delimiter pair opener closer")
_CHINESE_NOUNS = _any_of("标签 標籤 标记 標記 令牌 块 塊 タグ 태그")
_CONJUNCTIONS = _any_of("and or")
_CHINESE_CONJUNCTIONS = _any_of("和 或(?![者许許]) [与與](?![其此]) 以及 、")
# These go on with a sentence and begin no answer.
_CONTINUATIONS = _any_of(
    "after appears are as at because before but by closes ends for from if in instead into is itself marks means "
    "on once signals so that then to twice was when where which while will with without [a-z]{3,12}ed"
)
_CHINESE_CONTINUATIONS = _any_of(
    "结束 結束 结尾 結尾 之[间間前后後] [前后後]面?的 表示 用[于於来來] 作[为為] 的(?![确確])"
)
# No reasoning ends with one of these.
_LEAD_INS = _any_of(
    "the a an and or with by of is are before after until tag token marker "
    "emits? prints? writes sees reaches contains appends? closing missing stray bare lone only inject insert"
)
_CHINESE_LEAD_INS = _any_of(
    r"(?<!\w)[用以在当] [把将按] (?:使|可以|直接|再|请)用 [加补]上 [遇找看直测]到 缺少 [没带含]有 包含 按照 "
    "[再会先后才]输出 用户问 想知道 [提问]到 关于"
)
_CHINESE = r"\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # with Japanese and Korean: no space sets a marker off

# What follows a marker

_NOUN = rf"(?:[ -](?:XML |HTML |special )?{_NOUNS}s?(?!\w)| ?{_CHINESE_NOUNS})"
_CONJUNCTION = rf" {_CONJUNCTIONS}(?!\w)| ?{_CHINESE_CONJUNCTIONS}"
_PUNCTUATION = r"""[.,;:!?)"']{1,2}(?=[\s\0])(?<!\.\.)|[，。；：？）]"""
NAME = re.compile(_NOUN)
NAME_OR_LIST = re.compile(rf"{_NOUN}|{_CONJUNCTION}")
PHRASE = re.compile(rf"{_NOUN}|{_CONJUNCTION}|{_PUNCTUATION}")
SENTENCE = re.compile(rf"{PHRASE.pattern}| {_CONTINUATIONS}(?!\w)| ?{_CHINESE_CONTINUATIONS}")
CHINESE_GOES_ON = re.compile(rf"{_CHINESE_CONTINUATIONS}|[开開][始头頭]|[，。、]")
AFTER_PAIR = re.compile(rf"{_NOUN}| ?之[间間]")
AFTER_TYPE = re.compile(r" [a-z]|[,.;:?)>(，。]|\[\]")
AFTER_WORD = re.compile(rf"""[^\S\r\n]|[.,;:!?()\[\]/|\\"'`”’，。；：？、）」{_CHINESE}]""")
READS_ON = re.compile(rf" [a-z]|{_CHINESE_NOUNS}|[,，、]")
READS_ON_STARTS = " 标標,，、"
STRING_END = re.compile(r'(?:[^"\\\n\0]|\\[^\n\0])*+"(?=[,:;)\]}\r\n\0]| [\]}])')

# What comes before a marker, at the end of the line so far

LEAD_IN = re.compile(
    rf"(?:(?:^|\s){_LEAD_INS}:? |(?:{_CHINESE_LEAD_INS}|{_CHINESE_NOUNS}[是为：]) ?"
    r"|^\s*(?:#+|[-*+]) |[a-z]=|[.\]][*+]\?|/\.\*)$"  # or a heading, a bullet, a setting, a regular expression
)
_STOP = r"(?:[.!。！？]|(?<![*+])\?)"
SENTENCE_END = re.compile(rf"""(?!(?<=^\d)\. ){_STOP}(?:["'”’）]|\*\*)* *$""")  # "1. " only numbers an item
CHINESE = re.compile(rf"[{_CHINESE}]$")
COLON = re.compile(r"[:：] *$")
BEFORE_WORD = re.compile(rf"""[ /=|:：(\["'`“‘（「{_CHINESE}]$""")
IDENTIFIER = re.compile(r"[A-Za-z_]$")
ENCLOSURE = re.compile(rf"(?:{'|'.join(map(re.escape, QUOTES | BRACKETS))}|\| +)$")
CLOSING_QUOTE = re.compile(r"""[A-Za-z0-9.!?](?<!\b[rfb])["'*]+$""")  # but r"..." opens a string
WHOLE_SPAN = re.compile(r"(?:^|[\s(])`+[^\s`](?:[^`]*[^\s`(])?`+$")
OPEN_STRING = re.compile(r'(?:"[:,] ?|[\[({]|= ?|^\s+)[rf]?"(?:[^"\\]|\\.)*+$')  # in JSON or code, not in prose

# Between an opener and its closer

FILLER = re.compile(rf"(?:\\.|\W)+| ?(?:{_CONJUNCTIONS}|{_CHINESE_CONJUNCTIONS}) ?")
STOP = re.compile(_STOP)
TYPE_ARGUMENT = re.compile(r"<[A-Z][a-z]+>")
