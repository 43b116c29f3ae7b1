"""Follows just enough Markdown to tell whether the next character falls in code."""

import re
from copy import copy

from chat.reasoning.markers import LONGEST_MARKER

# A line is a fence or not by this many characters, so a page's state stays small however long the line.
_HEAD = 200
_LONGEST_SPAN_DELIMITER = 8

# Any indentation, bullet or quote mark may come first, because fences sit in lists.
_FENCE = re.compile(r"(?:[ \t>]|[-*+] |\d{1,9}[.)] )*+(`{3,}+(?=[^`]*$)|~{3,}+(?=[^~]*$))(.*)")
# Models also open a fence at the end of a sentence: "Like this: ```python".
_LATE_FENCE = re.compile(r"[^`]*+(`{3,})([\w+#-]+)\s*$")
_BACKTICKS = re.compile(r"`+")
_NO_SPAN_AFTER = re.compile(r"[A-Za-z0-9\\]")  # an apostrophe typed as a backtick, or an escaped one


class Page:
    """The text so far. Writing is an append to `unread`; the work is put off until a marker needs the answer."""

    __slots__ = ("_fence", "_head", "line", "line_is_blank", "span", "tail", "unread")

    def __init__(self) -> None:
        self.unread: list[str] = []
        self.tail = ""  # the end of the text
        self.line = ""  # the end of the current line
        self.line_is_blank = True
        self.span = 0  # the number of backticks that opened a code span on this line, if it is still open
        self._head = ""  # the start of the current line, after its indentation
        self._fence = ""

    def fork(self) -> "Page":
        self.read()
        fork = copy(self)
        fork.unread = []
        return fork

    def read(self) -> None:
        """Bring the attributes up to date."""
        text = "".join(self.unread)
        self.unread.clear()
        self.tail = (self.tail + text)[-LONGEST_MARKER:]
        *lines, rest = text.split("\n")
        if lines:
            lines[0] = self._head + lines[0]
            for line in lines:
                if "```" in line or "~~~" in line:
                    self._fence = self._fence_after(line.lstrip()[:_HEAD])
            self.line, self.line_is_blank, self.span, self._head = "", True, 0, ""
        if rest:
            self._extend_line(rest)

    @property
    def on_fence_line(self) -> bool:
        return _FENCE.match(self._head) is not None

    @property
    def in_fence(self) -> bool:
        """A fence counts from the end of its opening line to the last character of its closing one."""
        return bool(self._fence and self._fence_after(self._head))

    def _fence_after(self, line: str) -> str:
        found = _FENCE.match(line)
        if not self._fence:
            found = found or _LATE_FENCE.match(line)
            return found[1] if found else ""
        return "" if found and found[1].startswith(self._fence) and not found[2].strip() else self._fence

    def _extend_line(self, text: str) -> None:
        line = self.line + text
        for run in _BACKTICKS.finditer(line, len(self.line)):
            length, start = len(run[0]), run.start()
            if self.span:
                self.span = 0 if length == self.span else self.span
            elif length <= _LONGEST_SPAN_DELIMITER and not (start and _NO_SPAN_AFTER.match(line, start - 1)):
                self.span = length
        self.line = line[-LONGEST_MARKER:]
        self.line_is_blank = self.line_is_blank and text.isspace()
        self._head = (self._head + text).lstrip()[:_HEAD]


def has_unclosed_fence(text: str) -> bool:
    lines = (line.lstrip()[:_HEAD] for line in text.split("\n"))
    return sum(1 for line in lines if _FENCE.match(line) or _LATE_FENCE.match(line)) % 2 == 1
