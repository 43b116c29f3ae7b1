"""What a model writes is shown well, stays harmless, and never freezes the page."""

import random
import threading

import pytest
from playwright.sync_api import expect

from tests.harness import says, streamed

MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script>'
HOSTILE = f"""{MARKUP}

[one](javascript:document.title=1) [two](JaVa&#x53;cript:x) [three](data:text/html,x) [four](/logout) <javascript:x>

![a chart](https://tracker.invalid/pixel?said=this) [docs](https://docs.invalid/ "x\\" onclick=\\"y")

```"><iframe>
<b>code</b>
```
"""
DOCUMENT = """# Plan

3. third

4. fourth
   - inner

| left | right |
|---|--:|
| a | 1 |

> quoted
lazily

```python
if a < b:

    print("**")
```

Title
=====
Last words, about main.py."""
COUNT_REDRAWN = """() => {
    window.drawn = 0;
    new MutationObserver((changes) => {
        for (const change of changes) for (const node of change.addedNodes) drawn += node.textContent.length;
    }).observe(document.querySelector("#thread"), { childList: true, subtree: true });
}"""
GROWN_AND_WHOLE = """async (pieces) => {
    const { GrowingMarkdown, render } = await import("/static/pages/markdown.js");
    const [grown, whole] = [document.createElement("div"), document.createElement("div")];
    const markdown = new GrowingMarkdown(grown);
    for (const piece of pieces) markdown.append(piece);
    whole.append(render(pieces.join("")));
    return [grown.innerHTML, whole.innerHTML];
}"""


def test_markup_and_script_links_stay_harmless(user, play):
    play(says(HOSTILE))
    user.ask(MARKUP)
    user.button("Rename").click()
    user.page.get_by_role("textbox", name="Title").fill(MARKUP)
    user.confirm("Save")
    for _ in ("streamed", "from history"):
        expect(user.conversations).to_have_text([MARKUP])
        expect(user.page.locator("#title")).to_have_text(MARKUP)
        expect(user.page.locator(".question")).to_have_text(MARKUP)
        expect(user.answer).to_contain_text(MARKUP)
        expect(
            user.page.locator("#thread, #sidebar, #title").locator("img, script, iframe, b, [onclick]")
        ).to_have_count(0)
        links = user.answer.locator("a").evaluate_all("links => links.map(link => [link.text, link.host, link.rel])")
        assert links == [
            ["a chart", "tracker.invalid", "noopener noreferrer"],
            ["docs", "docs.invalid", "noopener noreferrer"],
        ]
        user.page.reload()


def test_tables_lists_and_code_with_copy(user, play):
    play(says(DOCUMENT))
    user.ask("Show me")
    expect(user.answer.locator("ol")).to_have_attribute("start", "3")
    expect(user.answer.get_by_role("cell", name="1")).to_have_css("text-align", "right")
    expect(user.answer.locator("a")).to_have_count(0)
    user.button("Copy code").click()
    assert user.clipboard() == 'if a < b:\n\n    print("**")\n'

    # While it streams, it looks the same wherever the chunks are cut.
    seeded = random.Random(7)
    for text in (DOCUMENT, DOCUMENT.replace("\n", "\r\n")):
        cuts = [range(len(text)), *([0, *sorted(seeded.sample(range(len(text)), 12))] for _ in range(10))]
        for starts in cuts:
            pieces = [text[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)]
            grown, whole = user.page.evaluate(GROWN_AND_WHOLE, pieces)
            assert grown == whole


@pytest.mark.parametrize("gap", ["\n\n", " "], ids=["paragraphs", "one paragraph"])
def test_the_page_stays_usable_while_20000_words_stream(user, play, gap):
    paragraphs = [f"**Part {number}** " + "word " * 97 + "end." + gap for number in range(200)]
    typed = threading.Event()
    paced = [piece for paragraph in paragraphs for piece in (paragraph[:250], paragraph[250:], 0.005)]
    play(streamed(*paced[:450], typed, *paced[450:]))
    user.page.evaluate(COUNT_REDRAWN)
    user.send("At length, please")
    expect(user.answer.locator(".content strong")).to_have_count(150)
    typed.set()
    user.page.keyboard.type("still typing")
    expect(user.box).to_have_value("still typing")
    user.wait_for_answer()
    assert len(user.answer.locator(".content").inner_text().split()) == 20_000
    expect(user.answer.locator("footer")).to_be_in_viewport()
    if gap == "\n\n":  # finished paragraphs are not drawn again and again
        assert user.page.evaluate("drawn") < 6 * len("".join(paragraphs))
