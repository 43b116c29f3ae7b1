"""Stop sequences, applied to the answer here and not by the provider.

A provider would stop inside the reasoning too, and call that a normal end. For a model that marks only the end of its
reasoning, what came so far would then pass for the answer.
"""


class Stops:
    def __init__(self, sequences: list[str]) -> None:
        self.sequences = sequences
        self.reached = False
        self._held = ""

    def feed(self, text: str, *, last: bool) -> str:
        """The text before the first sequence. An end that may begin one waits for more."""
        if self.reached:
            return ""
        text = self._held + text
        found = [at for sequence in self.sequences if (at := text.find(sequence)) >= 0]
        self.reached = bool(found)
        end = min(found) if found else len(text) if last else max(0, len(text) - max(map(len, self.sequences)) + 1)
        self._held = text[end:]
        return text[:end]
