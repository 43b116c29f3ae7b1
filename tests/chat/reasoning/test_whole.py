import pytest

from chat.reasoning import clean, repair, split, split_message


def test_split():
    assert split("Hi.") == ("Hi.", None)
    assert split("<think>Plan.</think>Hi.") == ("Hi.", "Plan.")
    assert split("<think>Plan.</think>Hi.", reasoning="Earlier.") == ("Hi.", "Earlier.")
    assert split("Plan", complete=False, model="QwQ-32B") == ("", "Plan")
    assert "Plan" not in repr(split("<think>Plan.</think>"))


@pytest.mark.parametrize(
    "message",
    [
        {"content": "<think>Plan.</think>Hi.", "reasoning_content": None, "thinking": " "},
        {"content": "<think>Block.</think>Hi.", "reasoning": "Last.", "ReasoningContent": "Plan."},
        {"content": "Hi.", "reasoningContent": {"reasoningText": {"text": "Plan.", "signature": "c2ln"}}},
        {"content": "Hi.", "reasoning_details": [{"data": "c2ln"}, {"type": "reasoning.summary", "summary": "Plan."}]},
        {"content": "Hi.", "provider_specific_fields": {"reasoning_content": "Plan."}},
        {"content": [{"type": "thinking", "thinking": "Plan."}, {"type": "text", "text": "Hi."}]},
        {"content": [{"reasoningContent": {"reasoningText": {"text": "Plan."}}}, {"text": "Hi."}]},
        {"content": [{"text": "Plan.", "thought": True}, {"text": "Hi."}]},
    ],
)
def test_split_message(message):
    assert split_message(message) == ("Hi.", "Plan.")


def test_reasoning_already_extracted_comes_first():
    assert split_message({"content": None, "reasoning": "Field."}, reasoning="Earlier.") == ("", "Earlier.")


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("<think>Plan.</think>\n\nHi.", "Hi."),
        ("Plan.\n</think>\n\nHi.", "Hi."),
        ("some plan </think> the answer", "the answer"),
        ("Hi.<thinking>Plan", "Hi."),
        (" to=self<|message|>Plan.<|eom|>Hi.", "Hi."),
        ("a\0b", "a\ufffdb"),
        ("```\n</think>", "```\n</think>"),
    ],
)
def test_clean(text, cleaned):
    assert clean(text) == cleaned


def test_repair():
    assert repair("\ufeff\ud83d\ude80 \ude80\ud83d\ud83d\ude80\0é\ud83d") == "\ufeff🚀 \ufffd\ufffd🚀\ufffdé\ufffd"
