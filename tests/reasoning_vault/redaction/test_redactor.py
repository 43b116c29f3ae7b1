import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reasoning_vault.redaction import PLACEHOLDER, Redactor, Span
from reasoning_vault.redaction.spans import WINDOW


def redact(*texts, **account):
    return Redactor().redact(texts, **account).texts


def find_falcons(text):
    return [Span(*match.span(), "PROJECT") for match in re.finditer("falcon", text)]


def test_one_value_has_one_placeholder_across_a_record():
    redaction = Redactor().redact(["Tariq Okonkwo called Mary Jones.", "OKONKWO and tariq_okonkwo.pdf", "Mary left."])

    assert redaction.texts == [
        "[PERSON_1] called [PERSON_2].",
        "[PERSON_1] and [PERSON_1]_[PERSON_1].pdf",
        "[PERSON_2] left.",
    ]
    assert redaction.counts == {"PERSON": 2}
    assert "called" not in repr(redaction)


def test_a_value_found_once_goes_where_it_has_no_cue():
    texts = redact("Try XYZZY99 with 5551 2345.", "The password is xyzzy99, phone 55512345")

    assert texts == ["Try [SECRET_1] with [PHONE_1].", "The password is [SECRET_1], phone [PHONE_1]"]


def test_a_name_does_not_take_ordinary_words_or_longer_ones_with_it():
    assert redact("Will Brown will paint it brown. Ann Lee is planning.") == [
        "[PERSON_1] will paint it brown. [PERSON_2] is planning."
    ]


def test_the_accounts_own_name_and_email_go():
    texts = redact(
        "zorblax of root@localhost, 高峰", names=["Zorblax Quux", "高峰", "", " "], emails=["Root@localhost"]
    )

    assert texts == ["[PERSON_1] of [EMAIL_1], [PERSON_2]"]


def test_placeholders_already_in_the_text_stay_and_are_not_reused():
    assert redact("[PERSON_1] met Mary Jones; password is [SECRET_1]") == [
        "[PERSON_1] met [PERSON_2]; password is [SECRET_1]"
    ]


@pytest.mark.parametrize(
    "value", ["Mary Jones", "+44 20 7946 0958", "12 Elm Street, Reno, NV 89501", "138\u200b00138000"]
)
def test_values_are_found_across_the_edge_of_a_window(value):
    for overlap in range(len(value) + 1):
        padding = "." * (WINDOW - overlap - 1) + " "
        [text] = redact(f"{padding}{value} ok")

        assert PLACEHOLDER.sub("#", text) == f"{padding}# ok"


def test_a_secret_longer_than_a_window_goes_whole():
    secret = "xy1" * WINDOW

    assert redact(f"password: {secret}", f"({secret.upper()})") == ["password: [SECRET_1]", "([SECRET_1])"]


def test_patterns_see_both_the_typed_and_the_folded_text():
    redactor = Redactor(patterns={"TICKET": r"T-\d+", "STAFF": r"編號(?P<value>\d+)"})

    assert redactor.redact(["\u200bT-１２ 編號7"]).texts == ["\u200b[TICKET_1] 編號[STAFF_1]"]


def test_kept_terms_stay_unless_part_of_a_longer_value():
    redactor = Redactor(keep=["priya", "help@example.com"])

    assert redactor.redact(["Ask Priya at HELP@example.com about Priya Patel."]).texts == [
        "Ask Priya at HELP@example.com about [PERSON_1]."
    ]


def test_a_layers_offsets_are_those_of_the_original_text():
    redaction = Redactor(layers=[find_falcons]).redact(["\u200b\u200ba falcon, a FALCON"])

    assert redaction.texts == ["\u200b\u200ba [PROJECT_1], a [PROJECT_1]"]


@pytest.mark.parametrize("span", [Span(0, 99, "X"), Span(-1, 2, "X"), Span(0, 2, "private words")])
def test_a_faulty_layer_is_an_error_that_quotes_no_text(span):
    with pytest.raises(ValueError, match="layer") as error:
        Redactor(layers=[lambda text: [span]]).redact(["private words"])

    assert "private" not in str(error.value)


def test_the_version_tells_configurations_apart():
    redactors = [Redactor(), Redactor(keep=["a"]), Redactor(patterns={"A": "a"}), Redactor(layers=[find_falcons])]

    assert len({redactor.redact([""]).version for redactor in redactors}) == 4
    assert Redactor(keep=["a", "B"]).version == Redactor(keep=["b", "a"]).version


def test_threads_can_share_a_redactor():
    redactor = Redactor()
    texts = [f"{number}: Mary Jones, 张伟, u{number}@example.com" for number in range(50)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda text: redactor.redact([text]).texts[0], texts))

    assert results == [f"{number}: [PERSON_1], [PERSON_2], [EMAIL_1]" for number in range(50)]


def test_importing_loads_neither_django_nor_a_dictionary():
    program = (
        "import sys; from reasoning_vault.redaction import Redactor, lexicon; Redactor();"
        "print('django' in sys.modules, 'rjieba' in sys.modules, lexicon.english.cache_info().currsize)"
    )

    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["False", "False", "0"]


FRAGMENTS = [
    "Mary",
    "Mr. ",
    "li",
    "12",
    "4111",
    " ",
    "\n",
    "Street",
    "password is ",
    "张",
    "路",
    "号",
    "\u200b",
    "İ",
    "(",
    "+",
]


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.lists(st.sampled_from(FRAGMENTS) | st.characters(exclude_characters="["), max_size=30).map("".join))
def test_whatever_is_not_replaced_is_the_original_in_order(text):
    [redacted] = redact(f"{text} jo@example.com")

    assert "jo@example.com" not in redacted
    assert re.fullmatch(".+".join(map(re.escape, PLACEHOLDER.split(redacted))), f"{text} jo@example.com", re.DOTALL)
