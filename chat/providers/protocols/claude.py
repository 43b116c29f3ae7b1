"""What Anthropic's own API and Bedrock share: how each Claude is told to think, and replies made of blocks."""

import re
from abc import abstractmethod
from typing import NamedTuple, TypeVar

from chat.errors import invalid

from ..decoder import SUMMARY, TEXT, THOUGHT, Call, Decoder
from ..history import CALL, Json, Step, turn_start
from ..model import Model
from ..prompt import Prompt

VERSION = re.compile(r"claude-(?:[a-z]+-)?(\d{1,2})(?:[-.](\d)(?!\d))?(?!\d)")
NEWEST = (99, 0)
FIRST_ADAPTIVE = (4, 6)  # earlier models take a budget of tokens, which later ones refuse
FIRST_THINKING_UNASKED = (5, 0)
MIN_BUDGET = 1024
BUDGETS = {"minimal": 1024, "low": 2048, "medium": 8192, "high": 16_384, "xhigh": 20_480, "max": 24_000}

T = TypeVar("T")


class Thinking(NamedTuple):
    setting: Json | None = None
    effort: str | None = None


def version(model: Model) -> tuple[int, int] | None:
    """None for another maker's model."""
    if found := VERSION.search(model.model):
        return int(found[1]), int(found[2] or 0)
    return NEWEST if "claude" in model.model else None


def token_limit(model: Model, prompt: Prompt) -> int:
    """Anthropic demands a limit, so the default is one that every model of the generation accepts."""
    generation = version(model) or (3, 7)
    return prompt.max_tokens or (32_000 if generation >= (3, 7) else 8192 if generation >= (3, 5) else 4096)


def thinking(model: Model, prompt: Prompt, steps: list[Step], configured: object) -> Thinking:
    """Choose the setting, and take from `steps` the blocks that cannot go back. `configured` is from extra_body."""
    wanted = _wanted(model, prompt)
    loop = [step for step in steps[turn_start(steps) :] if step.tool_calls]
    # Blocks may be left out from the oldest on, but never from the middle.
    lost = max((at + 1 for at, step in enumerate(loop) if not step.carried), default=0)
    setting = wanted.setting or configured
    if lost and isinstance(setting, dict) and setting.get("type") == "enabled":
        # With a budget, a loop must start with its thinking or have none.
        wanted, lost = Thinking({"type": "disabled"}), len(loop)
    for step in loop[:lost]:
        step.carried = None
    return wanted


def _wanted(model: Model, prompt: Prompt) -> Thinking:
    effort, generation = prompt.reasoning_effort, version(model) or (0, 0)
    if effort == "none":
        return Thinking({"type": "disabled"})
    if generation >= FIRST_ADAPTIVE:
        if not effort and not (prompt.readable_reasoning and generation >= FIRST_THINKING_UNASKED):
            return Thinking()
        display = "summarized" if prompt.readable_reasoning else "omitted"
        return Thinking({"type": "adaptive", "display": display}, "low" if effort == "minimal" else effort)
    if not effort:
        return Thinking()
    limit = token_limit(model, prompt)
    if limit <= MIN_BUDGET:
        raise invalid(f"Model {model.name!r} needs `max_tokens` above {MIN_BUDGET} in order to reason.", "max_tokens")
    return Thinking({"type": "enabled", "budget_tokens": max(MIN_BUDGET, min(BUDGETS[effort], limit * 3 // 4))})


class Block:
    """One block of a reply as it arrives. Its kind is text, thinking, redacted, call, or other."""

    def __init__(self, kind: str, lane: int = TEXT) -> None:
        self.kind = kind
        self.lane = lane
        self.pieces: list[str] = []
        self.signature = ""
        self.call = Call()


class BlockDecoder(Decoder[T]):
    def __init__(self, model: Model, prompt: Prompt) -> None:
        super().__init__(model, prompt)
        self.blocks: list[Block] = []
        self.block_at: dict[int | None, Block] = {}
        self.stop_reason: str | None = None
        self.thought_lane = SUMMARY if (version(model) or (0, 0)) >= (4, 0) else THOUGHT

    @abstractmethod
    def native(self, block: Block, text: str) -> Json:
        """A text, thinking or redacted block as the provider takes it back."""

    def open(self, index: int | None, kind: str) -> Block:
        block = self.block_at[index] = Block(kind, self.thought_lane if kind == "thinking" else TEXT)
        self.blocks.append(block)
        return block

    def block(self, index: int | None, kind: str) -> Block:
        block = self.block_at.get(index)
        return block if block and block.kind == kind else self.open(index, kind)

    def add(self, index: int | None, kind: str, text: str) -> None:
        block = self.block_at.get(index)
        if block is None or block.kind != kind:
            block = self.open(index, kind)
        if not block.pieces and kind == "thinking":
            self.new_paragraph(block.lane)
        block.pieces.append(text)
        self.write(block.lane, text)

    def conclude(self) -> None:
        calls = [block.call for block in self.blocks if block.kind == "call" and block.call.name]
        said = self.stop_reason or ("end_turn" if self.done and self.blocks else None)
        self.finish(said, calls, self._state() if calls else None)

    def _state(self) -> list[Json] | None:
        thought = any(block.kind in ("thinking", "redacted") for block in self.blocks)
        # A later step is carried even without thinking, or it would look like one whose thinking was lost.
        if not thought and not any(message.carried for message in self.prompt.messages):
            return None
        state: list[Json] = []
        for block in self.blocks:
            text = "".join(block.pieces)
            if block.kind == "call" and block.call.name:
                state.append({CALL: {}})
            elif block.kind in ("thinking", "redacted") or (block.kind == "text" and text.strip()):
                state.append(self.native(block, text))
        return state
