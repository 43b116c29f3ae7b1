"""Text that is reasoning if a closer follows, and answer if none does."""

from dataclasses import dataclass, field

from chat.reasoning.grammar import Lexicon, Role, Token
from chat.reasoning.markers import Marker
from chat.reasoning.mentions import Sighting, mention
from chat.reasoning.page import Page, has_unclosed_fence


@dataclass(slots=True, repr=False)
class Hold:
    page: Page
    marker: Marker | None = None  # whose closer is awaited; None for any
    opener: str = ""  # the doubtful opener that began the hold
    closer: str = ""  # or the doubtful closer that did
    presumed_reasoning: bool = False  # so a cut-off reply has no answer
    parts: list[str] = field(default_factory=list)
    _fenced_closer: int | None = None  # where in `parts` a fence has a closer with no opener
    _fenced_opener: bool = False

    def write(self, text: str) -> None:
        self.parts.append(text)
        self.page.unread.append(text)

    def awaits(self, token: Token) -> bool:
        return token.role is Role.CLOSER and self.marker in (None, token.marker)

    @property
    def is_in_reasoning(self) -> bool:
        """Whether the text seems to be reasoning that no closer has ended yet."""
        return bool(self.opener) or (self.presumed_reasoning and not self.closer)

    @property
    def is_reasoning_if_cut_off(self) -> bool:
        return bool(self.opener or (self.presumed_reasoning and self.parts))

    def note_fenced(self, seen: Sighting, lexicon: Lexicon) -> None:
        """A closer in a fence is code, unless it turns out that the reasoning left the fence open."""
        if self._fenced_closer is not None:
            return
        if seen.token.role.opens_block:
            self._fenced_opener = True
        elif self.awaits(seen.token):
            if not self._fenced_opener and not mention(seen, self.page, lexicon):
                self._fenced_closer = len(self.parts)
            self._fenced_opener = False

    def cut_at_fenced_closer(self, complete: bool) -> str | None:
        """If a fence left open hid the closer, keep what came before it and return what followed."""
        at = self._fenced_closer
        if at is None or not (complete or self.presumed_reasoning) or not has_unclosed_fence("".join(self.parts)):
            return None
        after = "".join(self.parts[at + 1 :])
        del self.parts[at:]
        return after
