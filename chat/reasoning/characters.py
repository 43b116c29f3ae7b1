"""Makes text safe to encode and to store."""

BOM = "\ufeff"


def repair(text: str) -> str:
    """Join surrogate pairs, and turn NUL and lone surrogates into U+FFFD."""
    if not text.isascii():
        text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    return text.replace("\0", "\ufffd")


class Repairer:
    """`repair` for a stream, where a chunk may end between the halves of a pair."""

    __slots__ = ("half",)

    def __init__(self) -> None:
        self.half = ""

    def feed(self, text: str) -> str:
        if not self.half and text.isprintable():
            return text
        text, self.half = self.half + text, ""
        if "\ud800" <= text[-1:] <= "\udbff":
            text, self.half = text[:-1], text[-1]
        return repair(text)

    def finish(self) -> str:
        half, self.half = self.half, ""
        return repair(half)
