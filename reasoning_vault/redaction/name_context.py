"""What the English words around a possible name say about it."""

import re

from .lexicon import NAME, TERM, WORD, english, vocabulary
from .shapes import LETTER, Shape, Shapes

TITLES = vocabulary("mr mrs ms miss mx dr prof professor doctor sir madam dame herr frau mme sra rev")
PARTICLES = vocabulary("van von der den de del della di da das dos du la le ter ten bin binti ibn al el")
DETERMINERS = vocabulary("the a an this these those each every any some no my your our their its his another")
# A capitalised word before one of these names a firm, a place or an idea.
THINGS = vocabulary(
    """inc llc ltd corp corporation company co gmbh plc group holdings technologies technology systems solutions labs
    software services industries partners associates foundation institute university college school academy hospital
    bank insurance capital airlines airport station hotel museum library stadium bridge tower square street avenue
    road boulevard river lake bay beach island islands mountain mountains valley county city province republic ocean
    sea canyon desert park theorem lemma law laws algorithm equation equations formula identity inequality method
    principle rule constant distribution transform series sequence conjecture paradox criterion coefficient matrix
    function polynomial sieve triangle sort cipher notation effect syndrome disease prize award cup framework api sdk
    cli server cluster database plugin module package compiler protocol engine model optimizer correlation dynasty
    empire war act test distance entropy approximation expansion process chain tree integral operator equilibrium"""
)
_ALSO_A_PERSONS = vocabulary(
    "company bank school college hospital insurance hotel test model server package street city"
)
_THINGS_BEFORE = vocabulary(
    "lake mount mt fort port cape san santa saint st los las new north south east west hurricane"
)
_RELATIONS = vocabulary(
    """friend colleague coworker boss manager wife husband partner son daughter brother sister mother father mom mum dad
    uncle aunt cousin niece nephew grandma grandpa grandmother grandfather neighbor neighbour roommate landlord tenant
    girlfriend boyfriend fiance fiancee patient client customer employee teacher student nurse lawyer kid buddy"""
)
_TO_A_PERSON = vocabulary(
    """ask asked tell told thank thanks dear hi hello hey cc ping remind invite invited meet met email emailed emailing
    texted contact married regards sincerely cheers attn signed starring i'm"""
)
_BY_A_PERSON = vocabulary(
    """said says asked asks told tells wrote replied thinks thought wants wanted lives lived mentioned emailed texted
    called phoned agreed complained feels felt loves likes bought paid owes died married who whose went flew
    sent gave met knows promised speaking"""
)
_TO_A_PLACE = vocabulary("in near visit visiting visited around across outside downtown towards via")
_TRAVEL = re.compile(
    r"(?:\b(?:mov|travel|fl[iey]|driv|drove|trip|go|went|return|arriv|relocat|train|ticket|c[oa]m|route)\w*"
    r" (?:back )?(?:to|from|at)|\b(?:city|town|village|capital|state|north|south|east|west) of|(?:'m|am|is|are) from) $"
)
_TECHNICAL = vocabulary(
    """api app backend frontend bug build cache class cli cluster code compile compiler config container database db
    dependency deploy deployed deployment endpoint error exception framework function import install installed kernel
    library method migrate module package parser pipeline plugin proxy query queries repo runtime schema script sdk
    server stack syntax upgrade variable version algorithm theorem equation proof matrix model tool engine dose mg
    def return const struct configure using uses implementation protocol integral polynomial"""
)
_WORD_BEFORE = re.compile(r"([a-z']+)[.,:]? $")
_WORD_AFTER = re.compile(r"('s)?,? ([a-z]+)")
_CODE_BEFORE = re.compile(r"(?:[\w)]\.|::|[_\\$</#-]|\b(?:class|import|new|extends|struct|def|let|var|const|fn) )$")
_CODE_AFTER = re.compile(r"[(\[<_\d/]|\.[a-z_]|::| ?=| v?\d+\.\d|\+\+")
_ADDRESSED = re.compile(r", (?:can|could|would|will|do|did|are|please) (?:you|i|we)\b|'s (?:e-?mail|phone|birthday)")


def _either(words: frozenset[str]) -> str:
    return "|".join(sorted(words))


_FIRST_LETTER = rf"(?P<value>[{LETTER}])"
# The kind says how surely a name starts at the value.
INTRODUCTIONS = Shapes(
    Shape("CERTAIN", rf"\b(?:(?:Mrs?|Ms|Mx|Dr|Prof|mrs?|dr|MRS?)\.?|Miss|Professor|Herr|Frau|Mme) {_FIRST_LETTER}"),
    Shape(
        "CERTAIN",
        r"(?i:\b(?:(?:my|his|her|your|first|last|full|middle|maiden|given|family|user's|sur) ?name(?: is| was|'s|:)"
        rf"|calls? me|(?:{_either(_RELATIONS)}|he|she)(?: is| was|'s)? (?:named|called)|goes by)) +[\"“]?{_FIRST_LETTER}",
    ),
    Shape(
        "LIKELY", rf"(?i:\b(?:(?:my|our|his|her) (?:{_either(_RELATIONS)}),?|name\?|name:|named|dear)) +{_FIRST_LETTER}"
    ),
    Shape("POSSIBLE", rf"(?i:\b(?:{_either(_TO_A_PERSON)}|i am|im|this is)),? {_FIRST_LETTER}"),
)


def is_in_code(text: str, start: int, end: int) -> bool:
    return bool(_CODE_AFTER.match(text, end) or _CODE_BEFORE.search(text, max(0, start - 8), start))


class Context:
    def __init__(self, text: str, start: int, end: int) -> None:
        self._text, self._start, self._end = text, start, end
        self._before = text[max(0, start - 24) : start].lower()
        self._after = text[end : end + 24].lower()
        before, after = _WORD_BEFORE.search(self._before), _WORD_AFTER.match(self._after)
        self._previous = before[1] if before else ""
        self._next = after[2] if after else ""
        adjoins = self._before[-2:-1].isalpha()
        self.has_article = adjoins and self._previous in DETERMINERS
        self.says_person = (
            self._previous in _TO_A_PERSON
            or self._previous in _RELATIONS
            or self._next in _BY_A_PERSON
            or bool(after and after[1] and self._next in _RELATIONS)
            or bool(_ADDRESSED.match(self._after))
            or self._before.endswith(
                ("i am ", "this is ", "name: ", "spoke with ", "talk to ", "talked to ", "speak to ")
            )
        )
        is_owned = after and (after[1] or text[end + 1 : end + 2].islower()) and self._next in _ALSO_A_PERSONS
        self.names_thing = (self._next in THINGS and not is_owned and self._after[0] != ",") or (
            adjoins and self._previous in _THINGS_BEFORE and text[start - 1 - len(self._previous)].isupper()
        )

    @property
    def says_place(self) -> bool:
        return (self._previous in _TO_A_PLACE or bool(_TRAVEL.search(self._before))) and self._after[:2] != "'s"

    @property
    def opens_sentence(self) -> bool:
        return not re.search(r"[\w,;] $", self._before)

    @property
    def is_technical(self) -> bool:
        """Whether software or mathematics is the subject nearby, where an unknown word is seldom a person."""
        nearby = f"{self._text[max(0, self._start - 60) : self._start]} {self._text[self._end : self._end + 60]}"
        words, listed = re.findall(r"[a-z]+", nearby.lower())[1:], english()
        return not _TECHNICAL.isdisjoint(words) or (
            sum(len(word) > 3 and listed.get(word, 0) & (TERM | WORD | NAME) == TERM for word in words) > 1
        )
