"""What the English words around a possible name say about it."""

import re

from .lexicon import COMMON_GIVEN, MAJOR_PLACE, NAME, TERM, WORD, english, traits_of, vocabulary
from .shapes import LETTER, Shape, Shapes

TITLES = vocabulary("mr mrs ms miss mx dr prof professor doctor sir madam dame herr frau mme sra rev")
PARTICLES = vocabulary("van von der den de del della di da das dos du la le ter ten bin binti ibn al el")
DETERMINERS = vocabulary("the a an this these those each every any some no my your our their its his another")
# A capitalised word before one of these names a firm, a place or an idea.
THINGS = vocabulary(
    """inc llc ltd corp corporation company co gmbh plc group holdings technologies technology systems solutions labs
    software services industries partners associates foundation institute university college school academy
    hospital bank insurance capital airlines airport station hotel museum library stadium bridge tower square
    street avenue road boulevard river lake bay beach island islands mountain mountains valley county city
    province republic ocean sea canyon desert park theorem lemma law laws algorithm equation equations formula
    identity inequality method principle rule constant distribution transform series sequence conjecture paradox
    criterion coefficient matrix function polynomial sieve triangle sort cipher notation effect syndrome disease
    prize award cup framework api sdk cli server cluster database plugin module package compiler protocol engine
    model optimizer initialization filter loss correlation dynasty empire war act test distance entropy
    approximation expansion process chain tree integral operator equilibrium"""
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
    called phoned agreed complained feels felt loves likes bought paid owes died married who whose left went
    flew sent gave met knows hasnt hasn doesnt doesn promised speaking"""
)
_TO_A_PLACE = vocabulary("in near visit visiting visited around across outside downtown towards via")
_TRAVEL = re.compile(
    r"(?:\b(?:mov|travel|fl[iey]|driv|drove|trip|go|went|return|arriv|relocat|train|ticket|c[oa]m|route)\w*"
    r" (?:back )?(?:to|from|at)|\b(?:city|town|village|capital|state|north|south|east|west) of"
    r"|(?:'m|am|is|are) from) \Z"
)
_TECHNICAL = vocabulary(
    """api app backend frontend bug build cache class cli cluster code compile compiler config container database db
    dependency deploy deployed deployment endpoint error exception framework function import install installed kernel
    library method migrate module package parser pipeline plugin proxy query queries repo runtime schema script sdk
    server stack syntax upgrade variable version algorithm theorem equation proof matrix model tool engine dose mg
    def return const struct configure using uses implementation protocol integral polynomial"""
)
_WORD_BEFORE = re.compile(r"([a-z']+)[.,:]? \Z")
_CAPITALISED_BEFORE = re.compile(r"\b(?:[A-Z][a-z]+|[SM]t\.) \Z")
_WORD_AFTER = re.compile(r"('s)?,? ([a-z]+)")
_CODE_BEFORE = re.compile(r"(?:[a-z)]\.|::|\w_|[\\$<]|--|\b(?:class|import|new|extends|struct|def|var|const|fn) )\Z")
_CODE_AFTER = re.compile(r"\((?![a-z]+ [a-z])|[\[<\d]|_\w|\.[a-z_]|::| ?=| v?\d+\.\d|\+\+")
_LISTED_BEFORE = re.compile(r"([a-z]+)(?:,| and| or| to) \Z")
_LISTED_AFTER = re.compile(r"(?:,| and| or| to) ([a-z]+)")
_PARTNER = re.compile(r"(?:,| and) ([A-Z][a-z]+)")
_ADDRESSED = re.compile(
    r", (?:can|could|would|will|do|did|are|please) (?:you|i|we)\b|'s (?:e-?mail|phone|birthday)"
    r"| is my |, (?:my|our) | (?:and|&) i\b"
)


def _either(words: frozenset[str]) -> str:
    return "|".join(sorted(words))


_FIRST_LETTER = rf"(?P<value>[{LETTER}])"
# The kind says how surely a name starts at the value.
INTRODUCTIONS = Shapes(
    Shape("CERTAIN", rf"\b(?:(?:Mrs?|Ms|Mx|Dr|Prof|mrs?|dr|MRS?)\.?|Miss|Professor|Herr|Frau|Mme) {_FIRST_LETTER}"),
    Shape(
        "CERTAIN",
        r"(?i:\b(?:(?:my|his|her|your|first|last|full|middle|maiden|given|family|user's|sur) ?name(?: is| was|'s|:)"
        rf"|calls? me|(?:{_either(_RELATIONS)}|he|she)(?: is| was|'s)? (?:named|called)|goes by))"
        rf" +[\"“]?{_FIRST_LETTER}",
    ),
    Shape(
        "LIKELY", rf"(?i:\b(?:(?:my|our|his|her) (?:{_either(_RELATIONS)}),?|name\?|name:|named|dear)) +{_FIRST_LETTER}"
    ),
    Shape("POSSIBLE", rf"(?i:\b(?:{_either(_TO_A_PERSON)}|i am|im|this is)),? {_FIRST_LETTER}"),
)


def is_in_code(text: str, start: int, end: int) -> bool:
    return bool(_CODE_AFTER.match(text, end) or _CODE_BEFORE.search(text, max(0, start - 9), start))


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
                (
                    "i am ",
                    "this is ",
                    "name: ",
                    "spoke with ",
                    "talk to ",
                    "talked to ",
                    "speak to ",
                    "lunch with ",
                    "dinner with ",
                    "meeting with ",
                    "poem for ",
                    "gift for ",
                )
            )
        )
        is_owned = after and (after[1] or text[end + 1 : end + 2].islower()) and self._next in _ALSO_A_PERSONS
        self.names_thing = (self._next in THINGS and not is_owned and self._after[0] != ",") or (
            self._previous in _THINGS_BEFORE and bool(_CAPITALISED_BEFORE.search(text, max(0, start - 12), start))
        )

    @property
    def says_place(self) -> bool:
        if self._previous in _TO_A_PLACE or _TRAVEL.search(self._before):
            return self._after[:2] != "'s"
        listed = _LISTED_BEFORE.search(self._before), _LISTED_AFTER.match(self._after)
        return any(item and traits_of(item[1]) & (MAJOR_PLACE | COMMON_GIVEN) == MAJOR_PLACE for item in listed)

    @property
    def acts(self) -> bool:
        """Whether a verb follows, as it would not after "Mark" or "Grant" as a command."""
        return self._after[:1] == " " and (
            self._next.endswith("ed") or self._next in ("is", "was", "has", "had", "will")
        )

    @property
    def vouches(self) -> bool:
        """Enough to take a word with another meaning for a name."""
        return self.says_person and not (self.has_article or self.says_place or self.is_technical)

    @property
    def precedes_given_name(self) -> bool:
        """As in "Smith, John" and "Mark and Sarah"."""
        partner = _PARTNER.match(self._text, self._end)
        return bool(partner and traits_of(partner[1]) & (COMMON_GIVEN | TERM | MAJOR_PLACE) == COMMON_GIVEN)

    @property
    def is_speaker(self) -> bool:
        return self._after.startswith(": ") and self._before[-1:] in ("", "\n") and not self.is_technical

    @property
    def opens_sentence(self) -> bool:
        return not re.search(r"[\w,;] \Z", self._before)

    @property
    def is_technical(self) -> bool:
        """Whether unknown words are to be expected here: in software, mathematics or another language."""
        nearby = f"{self._text[max(0, self._start - 60) : self._start]} {self._text[self._end : self._end + 60]}"
        words, listed = re.findall(r"[a-z]+", nearby.lower())[1:], english()
        traits = [listed.get(word, 0) for word in words if len(word) > 2]
        is_foreign = len(traits) > 5 and sum(not word for word in traits) > len(traits) / 2
        terms = sum(word & (TERM | WORD | NAME) == TERM for word in traits)
        return is_foreign or terms > 1 or not _TECHNICAL.isdisjoint(words)
