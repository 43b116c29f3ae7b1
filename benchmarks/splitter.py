"""Times the splitter on ordinary and hostile replies: python -m benchmarks.splitter"""

import time
from collections.abc import Callable, Sequence
from functools import partial

from chat.reasoning import Splitter, Start, clean

PROSE = "The second quote is cheaper once postage is counted, so take that one.\n"
TOKENS = [f" {word}" for word in PROSE.split(" ")] * 2000
CODE = "```html\n<ul><li>a[0] < b[1]</li></ul>\n```\n"

# A prefix, and a unit that is repeated after it.
HOSTILE = {
    "backticks": ("a <think>`", "`"),
    "angle brackets": ("", "<"),
    "quotes": ("a <think>", "\"'"),
    "white space": ("", " \n"),
    "unclosed openers": ("", "<think>"),
    "openers between spaces": ("a", " <think> b"),
    "openers after a stray backtick": ("a `", " <think> tag"),
    "quoted openers": ("a", ' "<think> tag'),
    "endless attributes": ("<think", ' a="b"'),
    "unfinished attributes": ("", "<think a=" + "b" * 500),
    "blocks": ("", "<a<think>b</think>"),
    "nested blocks": ("", "<think><think></think>a"),
    "lone closers": ("", "a </think> b"),
    "fences": ("", "```\n</think>\n"),
}


def best(job: Callable[[], object], repeats: int = 5) -> float:
    """The least processor time, in seconds, that the job took."""
    times = []
    for _ in range(repeats):
        began = time.process_time()
        job()
        times.append(time.process_time() - began)
    return min(times)


def separate(chunks: Sequence[str], start: Start, field: bool = False) -> None:
    splitter = Splitter(start)
    feed = splitter.feed_reasoning if field else splitter.feed
    for chunk in chunks:
        feed(chunk)
    splitter.finish(True)


def ordinary() -> None:
    for name, job in {
        "token of answer": partial(separate, TOKENS, Start.DIRECT),
        "token of reasoning": partial(separate, TOKENS, Start.PREFILLED),
        "token on hold": partial(separate, TOKENS, Start.UNKNOWN),
        "token of a reasoning field": partial(separate, TOKENS, Start.UNKNOWN, field=True),
    }.items():
        print(f"{name:34}{best(job) / len(TOKENS) * 1e6:8.2f} µs")
    reply = f"<think>\n{PROSE * 30}</think>\n\n{PROSE * 15}"
    for name, job in {
        "new splitter": partial(Splitter, model="qwen3-8b"),
        "whole 3 kB reply with a block": partial(separate, [reply], Start.UNKNOWN),
        "clean, 1 kB of prose": partial(clean, PROSE * 14),
        "clean, 1 kB of HTML": partial(clean, CODE * 24),
    }.items():
        print(f"{name:34}{best(lambda job=job: [job() for _ in range(500)]) / 500 * 1e6:8.2f} µs")


def hostile() -> None:
    print(f"\n{'µs a character':34}{'whole':>16}{'by character':>16}\n{'':34}" + f"{'20 kB':>8}{'200 kB':>8}" * 2)
    for name, (prefix, unit) in HOSTILE.items():
        texts = [prefix + unit * (length // len(unit)) for length in (20_000, 200_000)]
        runs = [([text], len(text)) for text in texts] + [(text, len(text)) for text in texts]
        costs = [best(partial(separate, chunks, Start.UNKNOWN), 1) / length * 1e6 for chunks, length in runs]
        print(f"{name:34}" + "".join(f"{cost:8.2f}" for cost in costs))


if __name__ == "__main__":
    ordinary()
    hostile()
