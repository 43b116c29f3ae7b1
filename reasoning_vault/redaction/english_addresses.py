"""Street addresses in Latin script: a street with its number, then flats and floors, then a town with a postcode.

A town without a postcode stays, as it does anywhere else.
"""

import re
from collections.abc import Iterator

from .lexicon import EVERYDAY, GRAMMAR, MAJOR_PLACE, TERM, WORD, traits_of
from .shapes import CAPITAL, LETTER, Shape, Shapes
from .spans import Span


def _either(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


_TYPES = _either("street avenue boulevard blvd road lane crescent parkway pkwy highway hwy terrace plaza ave rd st str")
# These are also ordinary words, so they need their capital or some other sign.
_WEAK_TYPES = _either(
    """Drive Dr Court Ct Place Pl Way Square Sq Circle Cir Close Grove Gardens? Park Row Walk Trail Loop Alley Ln Mews
    Hills? Heights Ridge Point Pike Pass Path Parade Quay Wharf Crossing Cove Creek Run View Vista Green Gate Rise End
    Broadway Estates? Manor Meadows? Landing Junction Harbou?r Turnpike Expressway Freeway Causeway Esplanade Circuit
    Cres Tce Ter Commons? Villas? Valley Springs? Route Bypass Mall Center Centre Fields? Glen Hollow Bend Trace Yard"""
)
_TYPES_FIRST = _either(
    r"""rue avenue avenida avda\.? av\.? bd boulevard chemin allée impasse quai route place cours via viale vicolo corso
    piazza piazzale strada largo calle c/ carrer carretera ctra\. camino paseo plaza rambla ronda rua r\. travessa praça
    estrada alameda rodovia ul\.? ulica al\. aleja os\. pl\. jalan jl\.? ул\. улица λεωφόρος οδός"""
)
_TYPES_LAST = _either(
    r"""stra(?:ss|ß)e str\.? gasse weg platz allee damm ufer straat laan gracht plein kade dreef singel vej gade stræde
    vænget? allé gatan? vägen väg gränd veien vegen vei katu kuja tie polku braut vegur stræti utca útja cesta ulica
    caddesi sokak"""
)
_TYPES_APART = _either(r"u\. út tér krt\. rkp\. köz kapu tee põik mnt tn nám\. ring cad\. sok\.")
_NAME = rf"(?:[{CAPITAL}][{LETTER}'-]*\.?|\d+(?:st|nd|rd|th))"
_ANY = rf"(?:[{LETTER}][{LETTER}'-]*\.?|\d+(?:st|nd|rd|th))"
_LINK = r"(?:(?:d[aeiou]s?|de[ilr]|de(?:lla|lle|gli)|l[aeo]s?|el|van|von|the|of|e|y) |[dl]')"
_NAMES = rf"{_LINK}*{_NAME}(?: {_LINK}*{_NAME})*"
_NUMBER = r"\d{1,6}(?:[A-Za-z]\b|\b)(?:[/-]\d{1,4}[A-Za-z]?\b)?"
_SIDE = r"(?: (?:[NS][EW]?|[EW]|(?:North|South)(?:east|west)?|East|West)\b)?"
_UNIT = (
    r"(?:(?i:apt|apartment|suite|ste|unit|flat|floor|fl|room|rm|building|bldg|block|level|lot|piso|p\.?o\.? box)\.? ?#?"
    r"(?:[A-Za-z]?-?\d{1,5}(?:-?[A-Za-z])?|[A-Z])|# ?\d{1,5}[A-Za-z]?|\d{1,3}(?:st|nd|rd|th) (?i:floor))\b"
)
_GAP = r"(?:[ \t]*[,\r\n][,\s]*| +)"
_POSTCODE = r"(?:(?i:[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d)|\d{4} ?[A-Z]{2}|\d{2,5}-\d{3,4}|\d{3} \d\d|\d{4,6})\b"
_CUE = (
    r"(?i:address(?: is| to)?:?|(?:live[sd]?|living|located|resides?|residing|staying|stays?|situated) (?:at|on|in)"
    r"|(?:ship|deliver|sen[dt]|mail|return|move)\w*(?: it| this| them)? to:?)\s+"
)
_STREET = rf"(?:{_NUMBER} )*{_NAMES}(?: {_TYPES_APART}| {_TYPES_LAST})?(?: {_NUMBER}\.?)?"


def _names_a_street(value: str) -> bool:
    """Not "3 cars on the road", "a 4 lane highway" or "a 5 minute drive"."""
    words = [word.strip(".") for word in value.lower().split() if not word[0].isdigit()]
    is_measure = re.search(
        r"(?i)\d (?:min|hour|mile|km|meter|metre|lane|way|day|year|foot|feet|block|car)\w{0,4}\b", value
    )
    return not is_measure and not any(len(word) > 1 and traits_of(word) & GRAMMAR for word in words)


def _has_rare_word(value: str) -> bool:
    words = re.findall(rf"[{LETTER}]{{3,}}", value)
    return any(not traits_of(word) & (WORD | TERM | MAJOR_PLACE) for word in words)


def _is_numbered_street(value: str) -> bool:
    return bool(re.search(r"\d", value)) and _has_rare_word(value)


def _is_foreign_street(value: str) -> bool:
    first = value.split()[0].lower()
    return first not in ("via", "place", "route") or (value[0].isupper() and _has_rare_word(value))


_STREETS = Shapes(
    *(
        Shape("ADDRESS", pattern, confirm)
        for pattern, confirm in (
            (
                rf"\b{_NUMBER},? (?:{_NAME} ){{1,5}}(?:(?i:{_TYPES}|{_WEAK_TYPES})|[A-Z]+ {_TYPES})\b{_SIDE}",
                _names_a_street,
            ),
            (rf"\b{_NUMBER} (?:{_ANY} ){{1,3}}(?i:{_TYPES}|drive|court|ln|dr|ct)\b{_SIDE}", _names_a_street),
            (rf"\b{_NUMBER} (?:[NSEW]\.? )?(?:Broadway|(?:Highway|Hwy|Route|County Road) \d+)\b", None),
            (rf"(?:{_NAME} ){{1,3}}(?:Street|Road|Avenue|Lane|St\.?|Rd\.?) (?:No\.? ?)?{_NUMBER}", _names_a_street),
            (rf"\b{_NUMBER},? (?i:{_TYPES_FIRST}) {_NAMES}", None),
            (rf"\b(?i:{_TYPES_FIRST}) {_NAMES},? (?:n[º°o]\.? ?)?{_NUMBER}", _is_foreign_street),
            (rf"\b{_NUMBER},? (?:rue|avenida|calle|rua|chemin) {_LINK}*{_ANY}", None),
            (rf"\b(?:rue|avenida|calle|rua|viale|piazza|ul\.) (?:{_ANY} ){{1,5}}{_NUMBER}", None),
            (rf"(?:{_NAME} )?[{LETTER}-]{{3,}}(?i:{_TYPES_LAST}) {_NUMBER}", _has_rare_word),
            (rf"(?:{_NAMES}|{_ANY}) (?:(?i:{_TYPES_LAST})|{_TYPES_APART}) {_NUMBER}", _has_rare_word),
            (rf"(?P<value>(?:{_NUMBER} )+{_NAMES}(?: {_NUMBER})?|{_NAMES} {_NUMBER})\.?{_GAP}{_UNIT}", _names_a_street),
            (rf"(?P<value>(?:{_NUMBER} )+(?:{_ANY} ){{1,3}}{_NUMBER})\.?{_GAP}{_UNIT}", _has_rare_word),
            (rf"\b{_NUMBER} {_NAMES} {_NUMBER}", _has_rare_word),
            (
                rf"(?P<value>\b{_NUMBER} {_NAMES}){_GAP}{_NAMES},? (?:[A-Z]{{2,3}} \d{{4,5}}|[A-Z]{{1,2}}\d\w? \d[A-Z]{{2}})\b",
                None,
            ),
            (rf"(?P<value>{_NAMES} {_NUMBER}){_GAP}\d{{4,5}} {_NAME}", _has_rare_word),
            (rf"{_CUE}(?P<value>{_NUMBER} (?:{_NUMBER} )?{_NAMES}(?: {_NUMBER})?)", _names_a_street),
            (rf"{_CUE}(?P<value>(?:{_NAMES} and )?{_STREET})", _is_numbered_street),
            (
                rf"{_CUE}(?P<value>(?:{_NUMBER} )?(?:{_ANY} ){{1,2}}{_NUMBER})",
                lambda value: _has_rare_word(value) and _names_a_street(value),
            ),
            (rf"{_CUE}(?P<value>(?:{_NAME} ){{1,3}}(?i:{_TYPES}))\b", None),
            (
                rf"(?i:(?:the )?(?:corner|intersection) of) {_STREET}(?: {_TYPES})? (?:and|&) {_STREET}",
                re.compile(r".* of .*[a-z]{3}").match,
            ),
            (
                rf"(?:the )?corner of (?:\d+ )?(?:{_ANY} ){{1,3}}(?:\d+\.? )?and (?:\d+ )?{_ANY}(?: (?i:{_TYPES}|{_WEAK_TYPES}s?)\b| {_NUMBER})?",
                _has_rare_word,
            ),
            (r"(?i)\b(?:p\.? ?o\.? ?box|post office box|postfach|private bag) #?\d+", None),
            (
                rf"(?i)\b(?:(?:psc|unit|cmr) \d+,? box \d+|(?:usns|usnv|uss|uscgc) {_ANY}){_GAP}[adf]po,? a[aep] \d{{5}}",
                None,
            ),
        )
    ),
    Shape(
        "POSTCODE", rf"(?i:\bzip(?: ?code)?|\bpost(?:al)? ?code|邮编|邮政编码)(?i: is|是|为)?:? ?(?P<value>{_POSTCODE})"
    ),
)
# Towns and flats are matched in place and within a few lines, which bounds what `re` can be made to do.
_REACH = 120
_BEFORE = re.compile(rf"(?:\b{_UNIT}{_GAP}){{0,3}}(?<![\d.:/-])(?:\d{{1,6}} )?$")
_UNITS = re.compile(rf"(?:\.?{_GAP}{_UNIT}){{1,4}}")
_TOWN_WORD = rf"(?>[{LETTER}][{LETTER}'-]*(?:(?<=\b[Ss]t)\.)?|\d\d\b)"
_TOWN = re.compile(
    rf"\.?(?P<town>(?:(?>{_GAP}){_TOWN_WORD}){{0,7}}?)(?>{_GAP}){_POSTCODE}(?![.,:/-]\d|%| \d)"
    rf"(?P<after> [{CAPITAL}][{LETTER}-]+)?"
)


def _end_of_address(text: str, end: int) -> int:
    if units := _UNITS.match(text, end, end + _REACH):
        end = units.end()
    if not (town := _TOWN.match(text, end, end + _REACH)):
        return end
    words = re.findall(rf"[{LETTER}]+", town["town"])
    is_prose = any(traits_of(word) & GRAMMAR and not word.isupper() for word in words[:-1]) or (
        words and words[-1].islower() and traits_of(words[-1]) & EVERYDAY
    )
    if is_prose or re.search(r"(?i)\b(?:phone|tel|fax|call|order|since|in \d{4}$)\b", town[0]):
        return end
    return town.start("after") if town["after"] and words else town.end()


def find_english_addresses(text: str) -> Iterator[Span]:
    for span in _STREETS(text):
        if span.kind == "ADDRESS":
            start = span.start
            while (
                (word := re.match(r"(\w+) ", text[start : span.end]))
                and traits_of(word[1]) & GRAMMAR
                and word[1].istitle()
            ):
                start += word.end()
            before = _BEFORE.search(text, max(0, start - 40), start)
            span = Span(before.start() if before else start, _end_of_address(text, span.end), span.kind)
        yield span
