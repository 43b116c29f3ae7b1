"""Street addresses in Latin script: a street with its number, then flats and floors, then its town and postcode."""

import re
from collections.abc import Iterator
from functools import partial

from .lexicon import EVERYDAY, GRAMMAR, MAJOR_PLACE, NAME, PLACE, TERM, WORD, traits_of
from .shapes import CAPITAL, LETTER, Shape, Shapes
from .spans import Span


def _either(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


_TYPES = _either("street avenue boulevard blvd road lane crescent parkway pkwy highway hwy terrace plaza ave rd st str")
# Postal services' other street types. They are ordinary words too, so the name before them needs its capitals.
_WEAK_TYPES = _either(
    """alley annex approach arcade avenue bank bay beach bend bluff boardwalk branch brae bridge brook broadway burg
    bypass camp canyon cape causeway center centre chase cir circle circuit circus cliff close club common
    concourse corner course court cove creek cres crest croft crossing crossroad ct curve dale dam dell divide
    dr drive end esplanade estate expressway extension fall ferry field flat ford forest forge fork fort freeway
    garden gate gateway glade glen grange green grove harbor harbour haven heights hill hollow inlet island isle
    junction key knoll lake land landing light ln loaf lock lodge loop mall manor meadow mews mill mission
    motorway mount mountain neck orchard oval overpass parade park parkway pass passage path pike pine pl place
    plain plaza point port prairie promenade quay radial ramp ranch rapid reach rest ridge rise river road route
    row run shoal shore skyway spring spur sq square station strand stream street summit tce ter throughway
    tower trace track trafficway trail tunnel turnpike underpass union vale valley viaduct view villa village
    ville vista walk walkway wall way well wharf wood wynd yard"""
)
_CAPITAL_TYPES = f"(?:{_WEAK_TYPES.title()}|{_WEAK_TYPES.upper()})[sS]?"
_TYPE = f"(?:(?i:{_TYPES}|drive|court|way|place|close)|{_CAPITAL_TYPES})"
_ANY_TYPE = rf"(?:{_TYPES}|{_WEAK_TYPES})s?\b"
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
_NAME = rf"(?:[{CAPITAL}]\.|(?:St|Dr|Mt|Ft|Jr|Sta|Gen|Av)\.|[{CAPITAL}][{LETTER}'-]*|\d+(?:st|nd|rd|th))"
_ANY = rf"(?:[{LETTER}][{LETTER}'-]*\.?|\d+(?:st|nd|rd|th))"
_LINK = r"(?:(?:d[aeiou]s?|de[ilr]|de(?:lla|lle|gli)|l[aeo]s?|el|van|von|the|of|e|y) |[dl]')"
_NAMES = rf"{_LINK}*{_NAME}(?: {_LINK}*{_NAME})*"
_NUMBER = r"\d{1,6}(?:[A-Za-z]\b|\b)(?:[/-]\d{1,4}[A-Za-z]?\b)?"
_SIDE = r"(?: (?:[NS][EW]?|[EW]|(?:North|South)(?:east|west)?|East|West)\b)?"
_UNIT_NAMES = _either(
    r"apt apartment suite ste unit flat floor fl room rm building bldg block blk level studio plot lot p\.?o\.?\sbox"
)
_UNIT = (
    rf"(?:(?i:{_UNIT_NAMES})\.? ?#?"
    r"(?:[A-Za-z]?-?\d{1,5}(?:-?[A-Za-z])?|[A-Z])|# ?\d{1,5}(?:-\d{1,4})?[A-Za-z]?|\d{1,3}(?:st|nd|rd|th) (?i:floor))\b"
)
_GAP = r"(?:[ \t]*[,\r\n][,\s>]*| +)"
_LETTERED_POSTCODE = r"(?i:[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d)"
_POSTCODE = rf"(?:{_LETTERED_POSTCODE}|\d{{4}} ?[A-Z]{{2}}|\d{{2,5}}-\d{{3,4}}|\d{{3}} \d\d|\d{{4,6}})\b"
_TOWN_AND_CODE = rf"{_NAMES},? (?:[A-Z]{{2,3}},? \d{{4,5}}|{_LETTERED_POSTCODE})\b"
_CUE = (
    r"(?i:address(?: is| to)?:?|(?:live[sd]?|living|located|resides?|residing|staying|stays?|situated) (?:at|on|in)"
    r"|(?:ship|deliver|sen[dt]|mail|return|move)\w*(?: it| this| them)? to:?)\s+"
)
_STREET = rf"(?:{_NUMBER} )*{_NAMES}(?: {_TYPES_APART}| {_TYPES_LAST})?(?: {_NUMBER}\.?)?"


def _names_a_street(value: str) -> bool:
    """Not "3 cars on the road", "a 4 lane highway" or "a 5 minute drive"."""
    words = [word.strip(".") for word in value.lower().split()[1:] if not word[0].isdigit()]
    is_measure = re.search(
        r"(?i)\d (?:min|hour|mile|km|meter|metre|lane|way|day|year|foot|feet|block|car)\w{0,4}\b", value
    )
    return not is_measure and not any(len(word) > 1 and traits_of(word) & GRAMMAR for word in words)


def _has_rare_word(value: str) -> bool:
    words = re.findall(rf"[{LETTER}]{{3,}}", value)
    return any(
        not traits_of(word) & (WORD | TERM | MAJOR_PLACE) and (len(word) > 4 or word[1:].islower()) for word in words
    )


def _is_numbered_street(value: str) -> bool:
    return bool(re.search(r"\d", value)) and _has_rare_word(value)


def _is_plain_street(value: str) -> bool:
    """Not "at 10 AM Eastern"."""
    words = value.split()[1:]
    return _names_a_street(value) and not any(word.isupper() or traits_of(word) & TERM for word in words)


def _is_foreign_street(value: str) -> bool:
    first = value.split()[0].lower()
    return first not in ("via", "place", "route") or (value[0].isupper() and _has_rare_word(value))


def _is_rare_street(value: str) -> bool:
    return _has_rare_word(value) and _names_a_street(value)


_address = partial(Shape, "ADDRESS")
_FEW_WORDS = rf"(?:{_ANY} ){{1,3}}"
_FEW_NAMES = rf"(?:{_NAME} ){{1,5}}"
_SMALL_NUMBER = _either("One Two Three Four Five Six Seven Eight Nine Ten")
_STREETS = Shapes(
    # 12 Elm Close, 12 elm street, One Elm Plaza, Elm Road 12
    _address(rf"\b{_NUMBER},? {_FEW_NAMES}{_TYPE}\b{_SIDE}", _names_a_street),
    _address(rf"\b{_NUMBER} {_FEW_WORDS}(?i:{_TYPES}|drive|court|ln|dr|ct)\b{_SIDE}", _names_a_street),
    _address(rf"\b(?:at|to) (?P<value>{_NUMBER} {_FEW_WORDS}(?:way|place|close|square|grove))\b", _names_a_street),
    _address(rf"\b{_NUMBER} (?:[NSEW]\.? )?(?:Broadway|(?:Highway|Hwy|Route|County Road) \d+)\b"),
    _address(rf"\b{_SMALL_NUMBER} {_FEW_NAMES}(?:Street|Avenue|Road|Plaza|Square|Way|Loop|Place)\b", _names_a_street),
    _address(rf"{_FEW_NAMES}(?:Street|Road|Avenue|Lane|St\.?|Rd\.?) (?:No\.? ?)?{_NUMBER}", _names_a_street),
    # 12 rue de la Paix, Via Roma 12, Hauptstraße 12, Kossuth u. 12
    _address(rf"\b{_NUMBER},? (?i:{_TYPES_FIRST}) {_NAMES}", _has_rare_word),
    _address(rf"\b(?i:{_TYPES_FIRST}) {_NAMES},? (?:n[º°o]\.? ?)?{_NUMBER}", _is_foreign_street),
    _address(rf"\b{_NUMBER},? (?i:rue|avenida|calle|rua|chemin) {_LINK}*(?:{_NAMES}|{_ANY})"),
    _address(rf"\b(?:rue|avenida|calle|rua|viale|piazza|ul\.) (?:{_ANY} ){{1,5}}{_NUMBER}"),
    _address(rf"(?:{_NAME} )?[{LETTER}-]{{3,}}(?i:{_TYPES_LAST}) {_NUMBER}", _has_rare_word),
    _address(rf"(?:{_NAMES}|{_ANY}) (?:(?i:{_TYPES_LAST})|{_TYPES_APART}) {_NUMBER}", _has_rare_word),
    # Any street, known by the flat, the second number or the town beside it
    _address(rf"\b{_UNIT}{_GAP}(?:{_NUMBER} {_NAMES} {_NAME}|{_FEW_NAMES}{_TYPE}\b)", _names_a_street),
    _address(rf"(?P<value>(?:{_NUMBER} )+{_NAMES}(?: {_NUMBER})?|{_NAMES} {_NUMBER})\.?{_GAP}{_UNIT}", _names_a_street),
    _address(rf"(?P<value>(?:{_NUMBER} )+{_FEW_WORDS}{_NUMBER})\.?{_GAP}{_UNIT}", _has_rare_word),
    _address(rf"\b{_NUMBER} {_NAMES} {_NUMBER}", _has_rare_word),
    _address(rf"(?P<value>\b{_NUMBER} {_FEW_WORDS}{_ANY_TYPE}){_GAP}{_UNIT}", _names_a_street),
    _address(
        rf"(?P<value>\b{_NUMBER} {_FEW_WORDS}{_ANY}), "
        rf"(?:{_ANY},? ){{1,3}}(?:[a-z]{{2}} \d{{5}}|{_LETTERED_POSTCODE})\b",
        _names_a_street,
    ),
    _address(rf"(?P<value>\b{_NUMBER} {_NAMES}){_GAP}{_TOWN_AND_CODE}"),
    _address(rf"(?P<value>{_NAMES} {_NUMBER}){_GAP}\d{{4,5}} {_NAME}", _has_rare_word),
    # Any street, known by the words before it
    _address(rf"\bat (?P<value>{_NUMBER} {_NAME} {_NAMES})", _is_plain_street),
    _address(rf"{_CUE}(?P<value>{_NUMBER} (?:{_NUMBER} )?{_NAMES}(?: {_NUMBER})?)", _names_a_street),
    _address(rf"{_CUE}(?P<value>(?:{_NAMES} and )?{_STREET})", _is_numbered_street),
    _address(rf"{_CUE}(?P<value>(?:{_NUMBER} )?(?:{_ANY} ){{1,2}}{_NUMBER})", _is_rare_street),
    _address(rf"{_CUE}(?P<value>(?:{_UNIT},? |{_NUMBER} )+(?:{_ANY} ){{1,3}}?{_ANY_TYPE})", _names_a_street),
    _address(rf"{_CUE}(?P<value>{_FEW_NAMES}(?i:{_TYPES}))\b"),
    # Corners, boxes and military post
    _address(
        rf"(?i:(?:the )?(?:corner|intersection) of) {_STREET}(?: {_TYPES})? (?:and|&) {_STREET}",
        re.compile(r".* of (?!(?:Line|Set|Plane|Circle|Segment)s? ).*[a-z]{3}").match,  # Not geometry.
    ),
    _address(
        rf"(?:the )?corner of (?:\d+ )?{_FEW_WORDS}(?:\d+\.? )?and (?:\d+ )?{_ANY}"
        rf"(?: {_ANY_TYPE}| {_NUMBER})?",
        _has_rare_word,
    ),
    _address(r"(?i)\b(?:p\.? ?o\.? ?box|post office box|postfach|private bag) #?\d+"),
    _address(rf"(?i)\b(?:(?:psc|unit|cmr) \d+,? box \d+|(?:usn[sv]|uss|uscgc) {_ANY}){_GAP}[adf]po,? a[aep] \d{{5}}"),
    Shape(
        "POSTCODE", rf"(?i:\bzip(?: ?code)?|\bpost(?:al)? ?code|邮编|邮政编码)(?i: is|是|为)?:? ?(?P<value>{_POSTCODE})"
    ),
)
# Towns and flats are matched in place and within a few lines, which bounds what `re` can be made to do.
_REACH = 120
_BEFORE = re.compile(rf"(?:\b{_UNIT}{_GAP}){{0,3}}(?:\b(?i:no\.|{_UNIT_NAMES}\.?) ?|(?<![\d.:/-])\d{{1,6}} )?\Z")
_OPENER = re.compile(r"([A-Z][a-z]+) ")
_COUNTED = re.compile(
    r"(?i)\b(?:(?:top|step|chapter|section|part|figure|table|option|day|version) \d|(?:in|the) (?:19|20)\d\d )"
)
_UNITS = re.compile(rf"(?:\.?{_GAP}{_UNIT}){{1,4}}")
_TOWN_WORD = rf"(?>\(?[{LETTER}][{LETTER}')-]*(?:(?<=\b[Ss]t)\.)?|\d\d\b)"
_TOWN = re.compile(
    r"(?:(?<=\b[A-Z][a-z])\.|(?<=\b[A-Z][a-z]{2})\.|\.(?=,|\s*\n))?"  # The dot of St. or Ave., not a full stop.
    rf"(?P<town>(?:(?>{_GAP}){_TOWN_WORD}){{0,7}}?)(?>{_GAP}){_POSTCODE}(?![.,:/-]\d|%| \d)"
    rf"(?P<after> [{CAPITAL}][{LETTER}-]+)?"
)
_BARE_TOWN = re.compile(rf"(?>{_GAP})(?P<town>[{CAPITAL}][{LETTER}-]+(?: [{CAPITAL}][{LETTER}-]+){{0,2}})(?![\w':])")


def _end_of_postcode(text: str, end: int) -> int | None:
    if not (town := _TOWN.match(text, end, end + _REACH)):
        return None
    words = re.findall(rf"[{LETTER}]+", town["town"])
    if any(len(word) > 2 and traits_of(word) & GRAMMAR for word in words):
        return None
    if words and words[-1].islower() and len(words[-1]) > 3 and traits_of(words[-1]) & (EVERYDAY | PLACE) == EVERYDAY:
        return None
    if re.search(r"(?i)\b(?:phone|tel|fax|call|order|(?:in|by|on|at|of|to) (?:\w+ )?\d{4}\Z)\b", town[0]):
        return None
    return town.start("after") if town["after"] and words else town.end()


def _is_town(name: str) -> bool:
    traits = traits_of(name)
    if name.endswith((" District", " County", " Province")):
        return True
    if traits & GRAMMAR:
        return name.isupper()
    return bool(traits & (PLACE | MAJOR_PLACE)) or not any(
        traits_of(word) & (WORD | TERM | NAME) for word in name.split()[-1:]
    )


def _end_of_address(text: str, end: int) -> int:
    if units := _UNITS.match(text, end, end + _REACH):
        end = units.end()
    end = _end_of_postcode(text, end) or end
    for _ in range(3):
        if not (town := _BARE_TOWN.match(text, end, end + _REACH)) or not _is_town(town["town"]):
            break
        end = town.end()
    return end


def _start_of_address(text: str, start: int) -> int:
    opener = _OPENER.match(text, start)
    if opener and traits_of(opener[1]) & GRAMMAR and opener[1] not in ("Via", "One"):
        start = opener.end()
    before = _BEFORE.search(text, max(0, start - 40), start)
    return before.start() if before else start


def find_english_addresses(text: str) -> Iterator[Span]:
    for start, end, kind in sorted(set(_STREETS(text))):
        if kind == "POSTCODE":
            yield Span(start, end, kind)
        elif not _COUNTED.search(text, max(0, start - 12), start + 5) or _end_of_postcode(text, end):
            yield Span(_start_of_address(text, start), _end_of_address(text, end), kind)
