"""Assembles the answer from the text that is left between blocks."""

from chat.reasoning.characters import BOM
from chat.reasoning.grammar import Grammar
from chat.reasoning.page import Page

_CODE_INDENTS = ("    ", "\t")


def after_leading_block(text: str) -> str:
    """Drop the blank lines that the text begins with, and keep indentation."""
    words = text.lstrip()
    _, line_break, indent = text[: len(text) - len(words)].rpartition("\n")
    return (indent if line_break or indent.startswith(_CODE_INDENTS) else "") + words


class Answer:
    """Cutting a block out joins the text on its two sides, and the join must not spell a marker or undo a mention.

    Where it could, a line break goes in the seam. That is why an answer is safe to scan again.
    """

    def __init__(self, grammar: Grammar) -> None:
        self.parts: list[str] = []
        self.page = Page()
        self.begun = False
        self.seam = False  # something was cut out, and nothing has been written since
        self._grammar = grammar
        self._blanks: list[str] = []  # white space before the first word
        self._cut = False
        self._fragile = False  # the seam touches the words that made a marker a mention

    def write(self, text: str) -> None:
        self.parts.append(text)
        self.page.unread.append(text)

    def write_blanks(self, text: str) -> None:
        self._blanks.append(text)

    def begin(self) -> None:
        blanks = "".join(self._blanks)
        if self._cut:
            blanks = after_leading_block(blanks.replace(BOM, ""))
        self.begun = True
        self.parts.append(blanks)
        self.page.unread.append(blanks.replace(BOM, ""))

    def finish(self) -> None:
        if not self.begun and not self._cut:
            self.begin()

    def cut(self, after_evidence: bool) -> None:
        """Note that a marker was taken out here, perhaps right after the words that made another one a mention."""
        self._cut = True
        if not self.begun:
            self._blanks.clear()
        elif not self.seam:
            self.page.read()
            self.seam = True
            self._fragile = after_evidence

    def mend(self, following: str) -> None:
        """Close the seam, if there is one, now that the character after it is known."""
        seam, self.seam = self.seam, False
        if seam and self._join_is_unsafe(following):
            self.write("\n\n" if self._continues_marker("\n") else "\n")

    def _join_is_unsafe(self, following: str) -> bool:
        page = self.page
        if not following.isspace() and (self._fragile or page.on_fence_line):
            return True
        if following == "`" and page.line.endswith("`"):
            return True
        return self._continues_marker(following)

    def _continues_marker(self, following: str) -> bool:
        last_two_lines = "\n".join(self.page.tail.rsplit("\n", 2)[-2:])
        if not last_two_lines.strip():
            return False
        joined, at = (last_two_lines + following).lstrip(), 0
        found = self._grammar.lead.match(joined)
        if found and found.end() == len(joined):
            return True
        while (found := self._grammar.answer.search(joined, at)) and found.start() < len(joined) - 1:
            if found.end() == len(joined):
                return True
            at = found.start() + 1
        return False
