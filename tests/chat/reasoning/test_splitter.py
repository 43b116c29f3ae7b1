"""What a splitter releases when, which source of reasoning wins, and what it learns."""

import pytest

from chat.reasoning import Splitter, Start, family_start
from tests.chat.reasoning.fuzz import check

LONG_PLAN = "Compare both quotes and pick the cheaper one."


@pytest.mark.parametrize(
    ("start", "steps"),
    [
        (Start.DIRECT, [("Hi", "Hi", ""), (" a <", " a ", ""), (" b\n", "< b\n", ""), ("<think>x", "", "x")]),
        (Start.DIRECT, [("The <think>", "The ", ""), (" tag is", "<think> tag is", "")]),
        (Start.DIRECT, [("Use `<think>", "Use `", ""), ("` now", "<think>` now", "")]),
        (Start.DIRECT, [("Five. <think> or", "Five. ", ""), (" six</think>\n", "\n", "or six")]),
        (Start.UNKNOWN, [("<think>a", "", "a"), ("b</", "", "b"), ("think>Hi", "Hi", ""), ("!", "!", "")]),
        (Start.UNKNOWN, [("Plan", "", ""), (".", "", ""), ("</think>Hi", "Hi", "Plan."), ("!", "!", "")]),
        (Start.LIKELY_PREFILLED, [("Plan\n", "", ""), ("</think>\n", "", "Plan\n"), ("\nHi", "Hi", "")]),
        (Start.PREFILLED, [("Plan", "", "Plan"), (".", "", "."), ("</think>Hi", "Hi", "")]),
    ],
)
def test_text_is_released_as_soon_as_it_is_known(start, steps):
    splitter = Splitter(start)
    assert [(chunk, *splitter.feed(chunk)) for chunk, _, _ in steps] == steps


@pytest.mark.parametrize("start", Start)
def test_a_field_ends_the_hold(start):
    splitter = Splitter(start)
    assert splitter.feed_reasoning("Plan.") == ("", "Plan.")
    assert splitter.feed("Hi") == ("Hi", "")


def test_a_late_field_releases_held_text():
    splitter = Splitter()
    splitter.feed("Hi")
    assert splitter.feed_reasoning(" ") == ("", "")
    assert splitter.feed_reasoning("Plan.") == ("Hi", " Plan.")


def test_a_field_wins_but_is_not_released_after_a_block():
    splitter = Splitter()
    assert splitter.feed("<think>Block.</think>Hi") == ("Hi", "Block.")
    assert splitter.feed_reasoning("Field.") == ("", "")
    splitter.finish(True)
    assert splitter.reasoning == "Field."


def test_a_blank_field_does_not_count():
    assert check("Plan.</think>Hi.", field="\n")[:2] == ("Hi.", "Plan.")


@pytest.mark.parametrize("start", [Start.UNKNOWN, Start.LIKELY_PREFILLED, Start.PREFILLED, Start.DIRECT])
@pytest.mark.parametrize(
    ("text", "complete", "answer"),
    [
        (f"<think>{LONG_PLAN}</think>Hi.", True, "Hi."),
        (f"\n{LONG_PLAN}\n</think>Hi.", True, "Hi."),
        (LONG_PLAN[:-3], False, ""),
        ("Compare both", False, "Compare both"),
        ("Compare both quotes and pick the first.", False, "Compare both quotes and pick the first."),
        (LONG_PLAN, True, LONG_PLAN),
    ],
)
def test_content_that_repeats_the_field(text, complete, answer, start):
    assert check(text, field=LONG_PLAN, start=start, complete=complete)[:2] == (answer, LONG_PLAN)


def test_surrogate_pair_cut_in_a_field():
    splitter = Splitter()
    released = [*map(splitter.feed_reasoning, ["a\ud83d", "\ude80", "\ud83d"]), splitter.finish(True)]
    assert [split.reasoning for split in released] == ["a", "🚀", "", "\ufffd"]


@pytest.mark.parametrize(
    ("text", "options", "learned"),
    [
        ("Hi.", {}, Start.DIRECT),
        ("<think>Plan.</think>Hi.", {}, Start.DIRECT),
        ("</think>Hi.", {"field": "Plan."}, Start.DIRECT),
        ("Plan.</think>Hi.", {}, Start.LIKELY_PREFILLED),
        ("Plan.</think>Hi.", {"start": Start.DIRECT}, Start.LIKELY_PREFILLED),
        ("<think>Plan.</think>Hi.</think>", {"start": Start.DIRECT}, Start.DIRECT),
        ("", {}, None),
        ("Hi.", {"complete": False}, None),
        ("Plan.</think>Hi.", {"complete": False}, None),
        ("Hi.", {"start": Start.LIKELY_PREFILLED}, None),
        ("<think>Plan.</think>Hi.", {"start": Start.LIKELY_PREFILLED}, None),
    ],
)
def test_learned(text, options, learned):
    assert check(text, **options).learned is learned


@pytest.mark.parametrize(("start", "thinking"), [(Start.DIRECT, False), (Start.UNKNOWN, True), (Start.PREFILLED, True)])
def test_thinking(start, thinking):
    splitter = Splitter(start)
    assert not splitter.thinking
    splitter.feed("Hi")
    assert splitter.thinking is thinking
    splitter.finish(True)
    assert splitter.thinking is thinking


def test_reprs_show_no_text():
    splitter = Splitter()
    shown = repr(splitter.feed("<think>secret</think>private")) + repr(splitter)
    assert "secret" not in shown
    assert "private" not in shown


@pytest.mark.parametrize("marker", ["", "<>", ["a"], ["a", " "], ["a", "b", "c"]])
def test_bad_marker_is_refused(marker):
    with pytest.raises(ValueError, match="tag name or an"):
        Splitter(markers=[marker])


@pytest.mark.parametrize(
    "name",
    [
        "deepseek-r1-distill-llama-70b",
        "deepseek-r1:8b",
        "DeepSeek-V4-Flash",
        "Qwen/QwQ-32B",
        "Qwen3-235B-A22B-Thinking-2507",
        "qwen3.8:27b",
        "MiniMaxAI/MiniMax-M2.5",
        "stepfun-ai/Step-3.5-Flash",
        "NVIDIA-Nemotron-3-Nano-30B-A3B",
        "ERNIE-4.5-21B-A3B-Thinking",
    ],
)
def test_prefilled_family(name):
    assert family_start(name) is Start.LIKELY_PREFILLED


@pytest.mark.parametrize("name", ["", "gpt-4o", "Qwen3-8B", "qwen3:4b", "DeepSeek-R1-0528", "glm-4.6", "deepseek-v3"])
def test_other_names_tell_nothing(name):
    assert family_start(name) is None


@pytest.mark.parametrize(
    ("text", "answer", "reasoning"),
    [
        ("Add the fees.\n</think>\n\n$14.", "$14.", "Add the fees."),
        ("Add.</think>\n\n    total = 14\n<think>Check.</think>Done.", "    total = 14\nDone.", "Add.\n\nCheck."),
        ("Add the fees.</think> $14.", "$14.", "Add the fees."),
        ("</think>\n\n$14.", "$14.", None),
        ("<think>Add.</think>$14.\n</think>", "$14.\n", "Add."),
        ("It ends with `</think>`.", "It ends with `</think>`.", None),
    ],
)
@pytest.mark.parametrize("size", [1, 1000])
def test_only_text_before_a_lone_closer_is_taken_back(text, answer, reasoning, size):
    splitter = Splitter(Start.DIRECT)
    for at in range(0, len(text), size):
        splitter.feed(text[at : at + size])
    splitter.finish(complete=True)
    shown = splitter.answer
    assert splitter.take_back() == (shown != answer)
    assert (splitter.answer, splitter.reasoning) == (answer, reasoning)
