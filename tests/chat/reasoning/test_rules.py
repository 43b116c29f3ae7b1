"""Each rule of separation. `check` also feeds every text a character at a time, and passes the answer to the guard."""

import pytest

from chat.reasoning import Start
from tests.chat.reasoning.fuzz import check

FINAL = "<|start|>assistant<|channel|>final<|message|>"
PAIRS = [
    ("<think>", "</think>"),
    ("<Thinking>", "</THINKING>"),
    ("<thought>", "</thought>"),
    ("< think\t>", "< / think >"),
    ("<think type='a b' n=2>", "</think>"),
    ("<think\n>", "</think\r\n>"),
    ("<think\n  n=2>", "</think>"),
    ("<think hidden>", "</think>"),
    ("<think:6124c78e>", "</think:6124c78e>"),
    ("<mm:think>", "</mm:think>"),
    ("<seed:think>", "</seed:think>"),
    ("<ernie:think>", "</ernie:think>"),
    ("<ifm|think>", "</ifm|think>"),
    ("<ifm|think_fast>", "</ifm|think_fast>"),
    ("<ifm|think_faster>", "</ifm|think_faster>"),
    ("◁think▷", "◁/think▷"),
    ("<|open|>think<|sep|>", "<|close|>think<|sep|>"),
    ("[THINK]", "[/THINK]"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|channel>thought\n", "<channel|>"),
    ("<|inner_prefix|>", "<|inner_suffix|>"),
    ("<|plamo:begin_think:plamo|>", "<|plamo:end_think:plamo|>"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|channel|>analysis<|message|>", f"<|end|>{FINAL}"),
    (" to=self<|message|>", "<|eom|><|start|>assistant to=user<|message|>"),
]
HELD = [Start.UNKNOWN, Start.LIKELY_PREFILLED, Start.PREFILLED]


@pytest.mark.parametrize("start", Start)
@pytest.mark.parametrize(("opener", "closer"), PAIRS)
def test_leading_block(opener, closer, start):
    assert check(f"\n{opener}Plan.{closer}\n\nHi.", start=start)[:2] == ("Hi.", "Plan.")


@pytest.mark.parametrize("start", HELD)
@pytest.mark.parametrize("closer", sorted({closer for _, closer in PAIRS}))
def test_lone_closer(closer, start):
    outcome = check(f"It's a plan{closer}Hi.", start=start)
    assert (outcome.answer, outcome.reasoning, outcome.lone_closer) == ("Hi.", "It's a plan", True)


@pytest.mark.parametrize("opener", [opener for opener, _ in PAIRS])
def test_cut_off_block(opener):
    outcome = check(f"{opener}Plan", complete=False)
    assert (outcome.answer, outcome.reasoning, outcome.unclosed) == ("", "Plan", True)


@pytest.mark.parametrize("start", [Start.DIRECT, Start.UNKNOWN, Start.LIKELY_PREFILLED])
@pytest.mark.parametrize(
    "text",
    [
        "\n  Leading blanks stay.\n",
        "\n \n",
        "Use `<think>x</think>` or ``a ` <think>``.",
        "It's `raw.split(x, </think>)` that's wrong.",
        "Use`<think>`here, or 用`</think>`结束",
        "~~~\n<think>x</think>\n~~~\nDone.",
        "1. Try:\n   ```xml\n   <think>\n   x\n   </think>\n   ```\n2. Done.",
        "- ```\n  </think>\n  ```",
        "> ```\n> <think>\n> ```",
        "````md\n```\n<think>\n```\n</think>\n````",
        "```\r\n</think>\r\n```\r\nDone.",
        "Like this: ```xml\n</think>\n```",
        "```xml\n<think>x</think>",
        'Split on "</think>" or \'</think>\' or “</think>” or "</think>\\n\\n".',
        "The opener (<think>) and the closer (</think>) pair up, as do **<think>** and **</think>**.",
        '{"raw": "<think>x</think>"}',
        "Look inside <think></think> tags, <think>your notes</think> tags or <think>...</think> instead.",
        "It starts with <think>, and it ends with </think>.",
        "Use <think> to start and </think> to stop.",
        "Open with <think> and close with </think>",
        'Match r"<think>" first.',
        "推理以<think>开始，以</think>结束。",
        "The model writes </think> when it is done.",
        "The [THINK] token and the <|channel|>analysis<|message|> marker differ.",
        "好。<think>和</think>之间是推理。",
        "[THINK](https://example.com) is a link, and [think] is a word.",
        "<thought experiment> is a placeholder, and <think/> is empty.",
        "Phi ends a turn with <|end|>",
        "Cohere puts <|START_RESPONSE|> ahead of answers.",
        "<answer>4</answer><reasoning>Two and two.</reasoning>",
        "Here is my thought process: none. Here is my response: yes.",
        "analysis of the assistantfinal bug",
        "to=self is a recipient",
    ],
)
def test_literal_text_passes_unchanged(text, start):
    assert check(text, start=start)[:2] == (text, None)


@pytest.mark.parametrize("start", [Start.DIRECT, Start.UNKNOWN])
@pytest.mark.parametrize(
    ("text", "answer", "reasoning"),
    [
        # Broken Markdown hides no block
        ("Press ` now.\n<think>Use `x`.</think>Done.", "Press ` now.\nDone.", "Use `x`."),
        ("Press ` now.<think>Use `x`.</think> Done.", "Press ` now. Done.", "Use `x`."),
        ("It`s 5.<think>Isn`t it?</think>", "It`s 5.", "Isn`t it?"),
        ("It's '5'<think>'Tis so.</think>", "It's '5'", "'Tis so."),
        ("```\na\n```\n<think>Plan.</think>Done.", "```\na\n```\nDone.", "Plan."),
        ("```\na\n```<think>Plan.</think>Done.", "```\na\n```\nDone.", "Plan."),
        ("```a``` is code.\n<think>Plan.</think>", "```a``` is code.\n", "Plan."),
        ("<think>Try `a`</think>`b` works.", "`b` works.", "Try `a`"),
        ("<think>```\na\n```</think>```\nb\n```", "```\nb\n```", "```\na\n```"),
        ("<think>A ` and `</think>` too.</think>Hi.", "Hi.", "A ` and `</think>` too."),
        # Reasoning may begin, and an answer may go on, with the words of a mention
        ("Done.<think> or is it?</think>", "Done.", "or is it?"),
        ("是七<think>或者是八</think>。", "是七。", "或者是八"),
        ("It is <think> order it </think> five.", "It is  five.", "order it"),
        ("<think> tags, they ask </think> and so on", "and so on", "tags, they ask"),
        # Repeated and nested openers
        ("<think><think>Plan.</think>Hi.", "Hi.", "Plan."),
        ("<think>One<think>, two</think>three</think>Hi.", "Hi.", "One<think>, two</think>three"),
        ("<think>The <think> tag.</think>Hi.", "Hi.", "The <think> tag."),
        ("<think>One.</think>\n<thinking>Two.</thinking>\nHi.", "Hi.", "One.\n\nTwo."),
        ("<think>Plan.</think></think>Hi.\n</think>", "Hi.\n", "Plan."),
        ("Print <think> first.\n<thinking>Plan.</thinking>Hi.", "Print <think> first.\nHi.", "Plan."),
        # White space
        ("<think>Plan.</think>\r\n \r\n  Hi.\r\n", "  Hi.\r\n", "Plan."),
        ("<think>Plan.</think>    return 1", "    return 1", "Plan."),
        ("<think> \n</think>\n\n", "", None),
        # An unclosed block is reasoning, whatever it holds
        ("<think>Plan.\n<tool_call>{}</tool_call>", "", "Plan.\n<tool_call>{}</tool_call>"),
        ("Hi. <think>\nPlan.", "Hi. ", "Plan."),
        # Wrappers and channels
        ("<|START_THINKING|>Plan.<|END_THINKING|><|START_RESPONSE|>Hi.<|END_RESPONSE|>", "Hi.", "Plan."),
        ("<|START_TEXT|>Hi.<|END_TEXT|>", "Hi.", None),
        ("<|begin_of_solution|>\n\nHi.\n\nBye.\n\n<|end_of_solution|>", "Hi.\n\nBye.", None),
        ("<|open|>response<|sep|>Hi.<|close|>response<|sep|><|close|>message<|sep|>", "Hi.", None),
        ("<|content_thinking|>Plan.<|end_message|><|message_model|><|content_text|>Hi.<|end_message|>", "Hi.", "Plan."),
        ("to=self<|message|>Plan.<|eom|><|start|>assistant to=user<|message|>Hi.<|eot|>", "Hi.", "Plan."),
        (f"<|start|>assistant<|channel|>analysis<|message|>Plan.<|end|>{FINAL}Hi.<|end|>", "Hi.", "Plan."),
        ("<|channel|>analysis<|message|>Plan.<|channel|>final<|message|>Hi.", "Hi.", "Plan."),
        ("<|channel|>final<|message|>Hi<|channel|>final<|message|>/<|end|>", "Hi/", None),
        ("<|channel|>final <|constrain|>json<|message|>{}<|return|>", "{}", None),
        (f"<|channel|>commentary<|message|>Plan.<|end|>{FINAL}Hi.", "Hi.", "Plan."),
        ("<|channel|>commentary to=functions.f <|constrain|>json<|message|>{}<|call|>", "", "{}"),
        ("<|start|>assistant to=python<|channel|>analysis code<|message|>1+1<|call|>", "", "1+1"),
        # The two sides of a block never join into a marker
        ("<thi<think>Plan.</think>nk>Hi.", "<thi\nnk>Hi.", "Plan."),
        ("<think<think>Plan.</think>>", "<think\n\n>", "Plan."),
        ("<think\n<think>Plan.</think>>", "<think\n\n>", "Plan."),
        ("Hi.\n\n<think>Plan.</think>[1]", "Hi.\n\n[1]", "Plan."),
        ("A <think> tag<think>Plan.</think>ged", "A <think> tag\nged", "Plan."),
        ('"<think>"<think>Plan.</think><think>"', '"<think>"\n', 'Plan.\n\n"'),
        ("to=self<|message|><|eom|><|eom|>to=self<|message|>Plan.", "", "Plan."),
        # Characters
        ("<think>\0\ud83d</think>\ud83d\ude80\ude80\ud83d", "🚀\ufffd\ufffd", "\ufffd\ufffd"),
    ],
)
def test_blocks(text, answer, reasoning, start):
    assert check(text, start=start)[:2] == (answer, reasoning)


@pytest.mark.parametrize("start", HELD)
@pytest.mark.parametrize(
    ("reasoning", "answer"),
    [
        ("They ask what `</think>` does.", "It ends the block."),
        ("They ask about the <think> tag.", "Sure."),
        ("The log has </thought> here and there.", "Fix it."),
        ("Draft:\n```sql\nSELECT", "Add an index."),
        ("Draft:\n```sql\nSELECT\n", "Run:\n```sql\nVACUUM\n```"),
        ("先想一想。", "和朋友一起去。"),
        ("Say “yes”", "“Yes.”"),
        ('Say "yes"', '"Yes."'),
        ("Try `a`", "`b` works."),
    ],
)
def test_awkward_text_around_a_lone_closer(reasoning, answer, start):
    outcome = check(f"{reasoning}</think>{answer}", start=start)
    assert outcome.answer == answer
    assert outcome.reasoning.startswith(reasoning[:11])


@pytest.mark.parametrize(
    ("start", "complete", "answer"),
    [
        (Start.DIRECT, False, "Hi."),
        (Start.UNKNOWN, False, "Hi."),
        (Start.LIKELY_PREFILLED, True, "Hi."),
        (Start.LIKELY_PREFILLED, False, ""),
        (Start.PREFILLED, True, ""),
    ],
)
def test_no_closer(start, complete, answer):
    outcome = check("Hi.", start=start, complete=complete)
    assert (outcome.answer, outcome.unclosed) == (answer, not answer)


@pytest.mark.parametrize("start", [Start.LIKELY_PREFILLED, Start.PREFILLED])
def test_opener_inside_prefilled_reasoning(start):
    assert check("Plan.\n<think>More.</think>Hi.", start=start).answer == "Hi."


@pytest.mark.parametrize(("opener", "start"), [("<think>", Start.DIRECT), ("", Start.PREFILLED)])
@pytest.mark.parametrize("aside", ['They typed "</think>" twice.', "The </think> tag is their subject."])
def test_closer_mentioned_inside_reasoning(aside, opener, start):
    assert check(f"{opener}{aside} Be brief.</think>Hi.", start=start).answer == "Hi."
    assert check(f"{opener}{aside} Be brief.", start=start, complete=False).answer == ""


def test_opener_between_spaces_is_reasoning_if_cut_off():
    assert check("Five. <think> Or six", complete=False)[:2] == ("Five. ", "Or six")


@pytest.mark.parametrize(
    ("setup", "text"),
    [
        ({"model": "tencent/Hunyuan-A13B-Instruct"}, "<think>Plan.</think>\n<answer>\nHi.\n</answer>"),
        ({"model": "ERNIE-4.5-21B-A3B-Thinking"}, "Plan.\n</think>\n<response>\nHi.\n</response>"),
        ({"model": "granite3.2:8b"}, "Here is my thought process:\nPlan.\nHere's my response:\nHi."),
        ({"model": "openai/gpt-oss-20b"}, "analysisPlan.assistantfinalHi."),
        ({"model": "gpt-oss:20b"}, "analysis\nPlan.assistantfinalHi."),
        ({"markers": ["reasoning"], "wrappers": ["answer"]}, "<Reasoning>Plan.</reasoning><answer>Hi.</answer>"),
        ({"markers": ["<reason>"]}, "Plan.</reason>Hi."),
        ({"markers": [["((", "))"]], "wrappers": [["^", "]"]]}, "((Plan.))^Hi.]"),
    ],
)
def test_markers_that_a_model_switches_on(setup, text):
    assert check(text, **setup)[:2] == ("Hi.", "Plan.")


def test_first_word_that_is_no_marker():
    assert check("analysis shows a rise.", model="gpt-oss-20b").answer == "analysis shows a rise."
