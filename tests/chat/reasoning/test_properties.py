"""Seeded random replies: cuts change nothing, the guard leaves answers alone, and work is linear."""

import random
import sys

import pytest

from benchmarks.splitter import HOSTILE
from chat.reasoning import Splitter, Start
from tests.chat.reasoning.fuzz import PIECES, check, check_bytes


@pytest.mark.parametrize("seed", range(5))
def test_any_reply_under_any_start_ending_and_cut(seed):
    rng = random.Random(seed)
    for _ in range(1000):
        # Few kinds of piece in one reply, so that they meet each other often.
        pieces = [0, 1, *rng.sample(range(len(PIECES)), 6)]
        check_bytes(rng.randbytes(4) + bytes(rng.choices(pieces, k=rng.randint(1, 16))))


def test_a_block_on_its_own_line_is_all_that_goes():
    rng = random.Random(0)
    prose = ["Word", " ", "\n", "'", '"', "a`b", "`code`", "<", "<b>", "[x]", "*", "字", ".", " tag", "<th", "</"]
    for _ in range(500):
        before, inside, after = ("".join(rng.choices(prose, k=8)) for _ in range(3))
        outcome = check(f"A{before}\n<think>B{inside}C</think>{after}", start=Start.DIRECT)
        assert outcome[:2] == (f"A{before}\n{after}", f"B{inside}C")


def steps(chunks, start):
    """The calls that it takes to separate a reply. Unlike a timing, the count is the same on every run."""
    count = 0

    def note(*_):
        nonlocal count
        count += 1

    splitter = Splitter(start)
    sys.setprofile(note)
    try:
        for chunk in chunks:
            splitter.feed(chunk)
        splitter.finish(True)
    finally:
        sys.setprofile(None)
    return count


@pytest.mark.parametrize("cut", [lambda text: [text], list], ids=["whole", "by character"])
@pytest.mark.parametrize("name", HOSTILE)
def test_work_is_linear(name, cut):
    prefix, unit = HOSTILE[name]
    small, large = (cut(prefix + unit * (length // len(unit))) for length in (2000, 4000))
    steps(small, Start.UNKNOWN)  # compiles the patterns
    assert steps(large, Start.UNKNOWN) < 2.5 * steps(small, Start.UNKNOWN)
