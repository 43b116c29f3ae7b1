"""What must hold for every reply, and a coverage-guided search for a reply that breaks it.

pip install atheris && python -m tests.chat.reasoning.fuzz -max_total_time=120
"""

import sys
from typing import NamedTuple

# Replies are built from these, because random characters would hardly ever spell a marker.
PIECES = (
    *("<think>", "</think>", "<think>", "</think>", " <think> ", " </think> ", "<thinking>", "</thinking>"),
    *("<think x>", '<think a="', "< THINK >", "<thi", "nk>", "</", "<", ">", "/", "think", "[THINK]", "[/THINK]"),
    *("◁think▷", "◁/think▷", "<answer>", "</answer>", "<|START_TEXT|>", "<|END_TEXT|>", "<|end|>", "<|return|>"),
    *("<|start|>assistant", "<|channel|>", "analysis", "final", "<|message|>", "<|channel|>analysis<|message|>"),
    *("<|channel|>final<|message|>", "assistantfinal", "to=self<|message|>", "to=", "self<|message|>", "<|eom|>"),
    *("Here is my thought process:", "Here is my response:", "<r>", "</r>", "{{", "}}"),
    *("`", "`", "``", "```", "\n```\n", "```py", "~~~", "- ", '"', "'", "“", "”", "(", ")", "*", "\\", "\\n"),
    *(
        "\n",
        "\n",
        "\r\n",
        " ",
        " ",
        "    ",
        "\t",
        ".",
        "...",
        ",",
        "。",
        " tag",
        "s",
        " and",
        " to",
        "标签",
        "或",
        "者",
    ),
    *("\ufeff", "|", "| ", '{"a": "', '"}', "List<Thought>", "<code>", "</code>", "### ", ".*?", "用", "：", "="),
    *("<think", "</think", " with ", "结束", "r", "a", "Word", "字", "\0", "\ud83d", "\ude80", "x" * 150, "y " * 480),
)
SETUPS = (
    {},
    {"model": "gpt-oss-20b"},
    {"model": "granite-3.2-8b"},
    {"model": "hunyuan-a13b"},
    {"markers": ["r", ["{{", "}}"]], "wrappers": ["answer"]},
)
FIELDS = ("", "", "", "Word", "a Word." + "Word" * 6)


class Outcome(NamedTuple):
    answer: str
    reasoning: str | None
    learned: str | None
    lone_closer: bool
    unclosed: bool


def run(chunks, start="unknown", complete=True, field="", **setup):
    from chat.reasoning import Splitter  # imported late, so that atheris can instrument it

    splitter = Splitter(start, **setup)
    released = [splitter.feed_reasoning(field), *map(splitter.feed, chunks), splitter.finish(complete)]
    assert "".join(split.answer for split in released) == splitter.answer
    assert "".join(split.reasoning for split in released).strip() == (splitter.reasoning or "").strip()
    return Outcome(splitter.answer, splitter.reasoning, splitter.learned, splitter.lone_closer, splitter.unclosed)


def check(text, size=1, **options):
    """The outcome is the same whole and in chunks, and the history guard leaves the answer alone."""
    from chat.reasoning import clean

    outcome = run([text], **options)
    assert run([text[at : at + size] for at in range(0, len(text), size)], **options) == outcome, (text, options)
    assert clean(outcome.answer) == outcome.answer, (text, options)
    return outcome


def check_bytes(data):
    from chat.reasoning import Start

    a, b, c, d = data[:4].ljust(4, b"\0")
    text = "".join(PIECES[byte % len(PIECES)] for byte in data[4:])
    options = {"start": list(Start)[a % 4], "complete": bool(a & 4), "field": FIELDS[b % len(FIELDS)]}
    check(text, size=1 + c % 9, **options, **SETUPS[d % len(SETUPS)])


if __name__ == "__main__":
    import atheris

    with atheris.instrument_imports():
        import chat.reasoning  # noqa: F401
    atheris.Setup([*sys.argv, "-max_len=40"], check_bytes)
    atheris.Fuzz()
