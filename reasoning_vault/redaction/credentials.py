"""Keys, tokens and passwords: by their shape, or by the words that introduce them."""

import re
from itertools import pairwise

from .lexicon import GRAMMAR, WORD, traits_of, vocabulary
from .shapes import HAN, Shape
from .spans import PLACEHOLDER

_PREFIXED = (
    r"(?:sk|pk|rk|ak)[-_](?:[\w-]*[A-Z0-9][\w-]{11,}|[\w-]{11,}[A-Z0-9][\w-]*|[\w-]*[a-z]{20}[\w-]*)",
    r"(?:gh[pousr]|github_pat|hf|gsk|r8|npm|whsec|shp(?:at|ss|ca|pa)|do[opr]_v1|lin_api|sbp|ntn|dckr_pat)"
    r"_\w*[A-Za-z0-9]{16}\w*",
    r"(?:gl(?:pat|rt|dt)|xai|pplx|nvapi|pypi|tvly|csk|GOCSPX|sq0(?:atp|csp))-[\w-]*(?:[A-Z0-9]|[a-z]{16})[\w-]{9,}",
    r"(?:xox[a-z]|xapp)-[\w-]{10,}",
    r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{12,}",
    r"(?:LTAI|AKID|AKLT)[A-Za-z0-9]{12,}",
    r"(?:AIza|ya29\.|hvs\.|AGE-SECRET-KEY-)[\w-]{20,}",
    r"(?:SK|AC|dapi|key-)[0-9a-f]{32}",
    r"[0-9a-f]{32}(?:-us\d+|\.[A-Za-z0-9]{16})",
    r"SG\.[\w-]{16,}\.[\w-]{16,}",
    r"\d{8,10}:AA[\w-]{30,}",
    r"eyJ[\w-]{8,}={0,2}(?:\.[\w-]+={0,2})+",
)
_KEY_LINE = r"[A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----"
_PASSWORD = r"(?i:pass(?:word|wd|phrase|code)|(?:\b|_)(?:pwd|pw)|_pass|密码|口令)"
_KEY = r"(?i:secret|token|(?:\b|_|api|access|secret|account|app)key|credentials?|密钥|秘钥|令牌)"
_OWNER = r"(?i: (?:for|of|to|on) (?:[\w@.'-]+ ){0,3}?[\w@.'-]+)?"
_IS = (
    r"""(?:["'*\]]* *(?::=|=>|[:=])(?:\*\*)? *"""
    r"|(?i: (?:is|was|should be|will be|(?:is|was|has been) (?:now|still|just|(?:re)?set to|changed to)):? +)"
    r"| ?(?:就?是|[改设置换]*[为成]|改成了) ?:? ?)"
)
# Printable ASCII. Punctuation at the end belongs to the sentence, except for marks that people like in passwords.
_BARE = r"[!#-&(-+\--9?-Z^_a-z~][!#-&(-_a-~]*[!#-&(-+\-/-9=@-\[^_a-z~]"
_QUOTED = r"""["'`“‘「](?P<value>[^\s"'`“”‘「」,)][^\n"'`“”「」]*)["'`”」]"""

_CODE = re.compile(
    r"(?:[a-z_]{3,}(?:[A-Z][a-z]+)*|(?:[A-Z][a-z]{2,})+|[A-Za-z_]+(?:\.\w+)+)[(\[][\w.,=()\[\]]*"  # A call or an index,
    r"|[A-Za-z_]+(?:\.[A-Za-z_]+)+\)*|\$\{?[A-Z_]+\}?|\$\{?[a-z_]+\}?"  # a variable,
    r"|[<{].*[>}]|%\(\w+\)s|[*x.]+"  # or a blank.
)
_IDENTIFIER = re.compile(r"[a-z]+(?:_[a-z]+)+|[A-Z]+(?:_[A-Z]+)+|[a-z]*[Pp]ass(?:word|wd)")
_ABOUT_A_PASSWORD = vocabulary(
    """wrong incorrect correct right invalid valid weak strong secure insecure safe unsafe short long empty blank null
    none nil true false str string text bytes int optional varchar char bool boolean good bad fine easy hard
    simple complex common unique different sensitive case case-sensitive private public visible hidden unknown
    known lost stolen chosen forgotten set reset sent kept shown given written present missing being going
    working important necessary mandatory something anything nothing less old new ready available part like
    plain plaintext log login access get make use enter unlock open sign protect prevent keep avoid verify check
    ensure required expired changed stored hashed saved used needed leaked encrypted compromised exposed shared
    provided updated rejected accepted"""
)


def _is_literal(value: str) -> bool:
    return not (_CODE.fullmatch(value) or "://" in value or PLACEHOLDER.fullmatch(value))


def _is_password(value: str) -> bool:
    word = value.lower().strip("!*()")
    traits = traits_of(word)
    if traits & GRAMMAR or word in _ABOUT_A_PASSWORD or (traits & WORD and word.endswith(("ed", "ly", "ing", "ble"))):
        return False
    return len(value) > 2 and _is_literal(value) and not _IDENTIFIER.fullmatch(value.rstrip(")"))


def _is_phrase(value: str) -> bool:
    words = value.split()[:4]
    return not any(traits_of(word) & GRAMMAR for word in words) and sum(map(_is_password, words)) >= 2


def _is_key(value: str) -> bool:
    has_digits_and_letters = re.search(r"\d", value) and re.search(r"[A-Za-z]", value)
    is_variable = re.fullmatch(r"[a-z]+(?:_[a-z]+)+\d*|(?:sha|md|base|utf|aes|rsa|int)-?\d+[a-z]*", value)
    is_long = len(value) >= 24 and not value.islower() and not value.isupper() and "_" not in value
    return (
        len(value) >= 8
        and _is_literal(value)
        and not is_variable
        and bool(has_digits_and_letters or is_long or _is_random(value))
    )


def _is_random(value: str) -> bool:
    """Random base64 keeps switching between capitals, small letters and digits. Identifiers, paths and hex do not."""
    sample = value[:200]
    classes = [2 if letter.isdigit() else letter.isupper() for letter in sample if letter.isalnum()]
    if len(classes) < 20 or min(classes.count(False), classes.count(True)) < len(classes) / 10:
        return False
    in_words = sum(len(word) for word in re.findall(r"[A-Z]?[a-z]{3,}", sample) if traits_of(word))
    return sum(a != b for a, b in pairwise(classes)) > len(classes) * 0.3 and in_words < len(classes) * 0.4


CREDENTIALS = (
    Shape("SECRET", rf"\b(?:{'|'.join(_PREFIXED)})"),
    Shape("SECRET", rf"-----BEGIN {_KEY_LINE}(?:-{{0,4}}[^-])*-----END {_KEY_LINE}"),
    Shape("SECRET", rf"-----BEGIN {_KEY_LINE}(?:(?:\s|\\[rn])*[A-Za-z0-9+/=]{{16,}})+"),
    Shape("SECRET", r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/(?P<value>[\w/-]{16,})"),
    Shape("SECRET", r"://[\w.%+@-]*:(?P<value>\d*[!#-&(-.:-~](?:[!#-&(-.0-~]|/[!#-&(-.0-~])*|\d+)@[\w\[]", _is_literal),
    Shape(
        "SECRET",
        rf"(?i:passphrase|(?:seed|recovery) phrase|mnemonic){_IS}(?P<value>[a-z]+(?: [a-z]+){{2,}})",
        _is_phrase,
    ),
    Shape("SECRET", r"\b(?:[Bb]earer|Basic) (?P<value>[\w.~+/-]{8,}[\w=]=?)", _is_key),
    Shape("SECRET", r"(?:\bcurl [^\n]*?-(?:u|-user) \w+:|\bsshpass -p ?|\bmysql -[^\n]*? -p)(?P<value>[!-~]{4,})"),
    Shape("SECRET", rf"(?:{_PASSWORD}{_OWNER}(?:{_IS}| to | )|密码|(?i:identified by) ){_QUOTED}", _is_literal),
    Shape("SECRET", rf"{_PASSWORD}{_OWNER}{_IS}(?P<value>{_BARE})", _is_password),
    Shape(
        "SECRET",
        rf"{_PASSWORD}{_OWNER} to (?P<value>{_BARE})",
        lambda value: _is_password(value) and not traits_of(value),
    ),
    Shape("SECRET", rf"(?:密码|口令)(?:是|为)?: ?(?P<value>[{HAN}]{{1,8}}[A-Za-z\d]{{2,}})"),
    Shape(
        "SECRET",
        rf"{_KEY}{_OWNER}{_IS}{_QUOTED}",
        lambda value: " " not in value and _is_key(re.sub(r"[(\[]", "", value)),
    ),
    Shape("SECRET", rf"(?:{_PASSWORD} |密码|口令)(?P<value>{_BARE})", re.compile(r"(?=.{5})(?=.*\d)").match),
    Shape("SECRET", rf"""{_KEY}{_OWNER}(?:{_IS}| ?)["'`“]?(?P<value>[\w+/][\w+/.~!@#$%^*-]{{6,}}[\w+/]=*)""", _is_key),
    Shape(
        "SECRET",
        r"(?:\b(?i:pin|cvv2?|cvc|otp|(?:security|verification|2fa|one-time) code)(?i: code| number)?"
        rf"|验证码|安全码|密码)(?:{_IS}| ?)(?P<value>\d{{3,8}})\b",
    ),
    Shape("SECRET", r"(?:AKIA|ASIA)[A-Z0-9]{16}\W+(?:[a-z ]+\W+)?(?P<value>[A-Za-z0-9+/]{40})"),
    Shape("SECRET", r"[\w+/-]{28}[\w+/-]*=*", _is_random),
)
