"""How much personal data a redactor removed, and how much else it left."""

import re
from collections import Counter
from dataclasses import dataclass, field

from corpus import Row

# A run of letters and digits, or one Chinese character.
WORD = re.compile(r"[\u3400-\u9fff]|[^\W_\u3400-\u9fff]+")


@dataclass
class Score:
    values: Counter[str] = field(default_factory=Counter)
    removed: Counter[str] = field(default_factory=Counter)  # The value no longer appears,
    wiped: Counter[str] = field(default_factory=Counter)  # and neither does any word of it.
    other_words: int = 0
    kept_words: int = 0

    def add(self, row: Row, output: str) -> None:
        characters = list(row["text"])
        for span in row["spans"]:
            characters[span["start"] : span["end"]] = " " * (span["end"] - span["start"])
        expected, found = words("".join(characters)), words(output)
        self.other_words += expected.total()
        self.kept_words += (expected & found).total()
        for span in row["spans"]:
            kind, value = span["type"], row["text"][span["start"] : span["end"]]
            gone = value not in output
            self.values[kind] += 1
            self.removed[kind] += gone
            self.wiped[kind] += gone and not words(value) & (found - expected)


def words(text: str) -> Counter[str]:
    return Counter(WORD.findall(text))
