"""The sample replies in cases.jsonl, as they were streamed and a character at a time."""

import json
from pathlib import Path

import pytest

from chat.reasoning import Splitter, Start, clean
from chat.reasoning.fields import content_text, field_reasoning

LINES = Path(__file__).with_name("cases.jsonl").read_text(encoding="utf-8").strip().split("\n")
CASES = [json.loads(line) for line in LINES]


@pytest.mark.parametrize("cut", [lambda text: [text], list], ids=["as sent", "by character"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case(case, cut):
    splitter = Splitter(Start(case.get("model", {}).get("reasoning", "unknown")))
    released = []
    for delta in case["deltas"]:
        released += map(splitter.feed_reasoning, cut(field_reasoning(delta) or ""))
        released += map(splitter.feed, cut(content_text(delta)))
    released.append(splitter.finish(case["finish_reason"] in ("stop", "tool_calls")))

    assert "".join(split.answer for split in released) == splitter.answer == case["answer"]
    assert "".join(split.reasoning for split in released).strip() == (splitter.reasoning or "").strip()
    assert clean(splitter.answer) == splitter.answer
