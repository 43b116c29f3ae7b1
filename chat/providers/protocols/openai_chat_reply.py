"""Replies in OpenAI's Chat Completions protocol. Every dialect is understood, whichever preset was named."""

from collections.abc import Iterable
from typing import Any

import msgspec

from chat.reasoning import REASONING_FIELDS

from .. import errors
from ..decoder import LANES, SUMMARY, TEXT, THOUGHT, Call, Decoder
from ..events import Private
from ..framing import ErrorEvent, Schema
from ..history import Json
from ..model import Model
from ..prompt import Prompt
from ..request import given

# Fields that hold a list of reasoning blocks, which arrive in fragments and go back whole.
BLOCK_FIELDS = ("reasoning_details", "thinking_blocks", "reasoning_items")
BLOCK_TEXTS = ("text", "summary", "thinking")
# Fields that hold a signature, which go back as they came.
SIGNED_FIELDS = ("extra_content", "reasoning_opaque")
THOUGHT_FLAG = {"google": {"thought": True}}  # no signature, and the content has tags that say the same
REASONING_PARTS = ("thinking", "reasoning", "reasoning_text", "redacted_thinking")


class TokenDetails(Private, gc=False):
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    reasoning_tokens: int | None = None


class Counts(Private, gc=False):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None
    prompt_tokens_details: TokenDetails | None = None
    completion_tokens_details: TokenDetails | None = None
    reasoning_tokens: int | None = None  # SGLang
    prompt_cache_hit_tokens: int | None = None  # DeepSeek
    cached_tokens: int | None = None  # Kimi, Together
    cache_creation_input_tokens: int | None = None  # LiteLLM


class Groq(Private, gc=False):
    usage: Counts | None = None
    error: Any = None


class Choice(Private, gc=False):
    index: int | None = None
    delta: Json | None = None  # not a struct, because a reasoning field's name may come in any letter case
    message: Json | None = None
    finish_reason: str | None = None
    usage: Counts | None = None  # Kimi
    error: Any = None  # OpenRouter


class Chunk(Private, gc=False):
    choices: list[Choice] | None = None
    usage: Counts | None = None
    error: Any = None
    x_groq: Groq | None = None
    base_resp: Json | None = None  # MiniMax
    message: Any = None  # an error with no envelope, from older vLLM
    code: Any = None


class Function(Private):
    name: str | None = None
    arguments: Any = None


class CallDelta(Private):
    index: int | None = None
    id: str | int | None = None
    function: Function | None = None
    extra_content: Any = None


class SignedCall(Call):
    extra_content: Any = None


class Draft:
    """One choice so far."""

    def __init__(self, number: int) -> None:
        self.number = number
        self.lane = number * LANES
        self.finish: str | None = None
        self.refused = False
        self.content: list[str] = []
        self.reasoning: list[str] = []
        self.reasoning_field = "reasoning_content"
        self.source = ""  # servers repeat reasoning in a second form, so only the first form counts
        self.blocks: dict[str, list[Json]] = {}
        self.signed: Json = {}
        self.calls: list[SignedCall] = []
        self.call_at: dict[int | None, SignedCall] = {}

    def add_call(self, delta: CallDelta, *, whole: bool) -> None:
        function, call_id = delta.function or Function(), str(delta.id or "")
        call = None if whole else self.call_at.get(delta.index)
        if call and call.name and function.name:
            # Some servers give all calls one index, or none.
            another = call_id != call.id if call_id else delta.index is None
            call = None if another else call
        if call is None:
            self.calls.append(call := SignedCall())
        self.call_at[delta.index] = self.call_at[None] = call
        call.id = call.id or call_id
        call.name = call.name or function.name or ""
        call.extra_content = delta.extra_content or call.extra_content
        call.add(function.arguments)

    def add_block(self, field: str, fragment: Json) -> bool:
        """Add a fragment to the block that it continues, and say whether it began a new one."""
        blocks = self.blocks.setdefault(field, [])
        new = not blocks or not _continues(blocks[-1], fragment)
        if new:
            blocks.append({})
        block = blocks[-1]
        for name, value in fragment.items():
            if name in BLOCK_TEXTS and (text := _text(value)) and (field == "content" or isinstance(value, str)):
                pieces = block[name] if isinstance(block.get(name), Pieces) else Pieces()
                # LiteLLM repeats a block's whole text beside its signature.
                repeated = fragment.get("signature") and len(pieces) > 1 and text == "".join(pieces)
                pieces += [] if repeated else [text]
                block[name] = pieces
            elif value or name not in block:
                block[name] = value
        return new

    def state(self, calls: list[SignedCall]) -> Json | None:
        message = {field: [_joined(block) for block in blocks] for field, blocks in self.blocks.items()}
        fields: Json = message | self.signed
        content = "".join(self.content)
        if "content" in message:  # Mistral's parts
            parts = [
                {"type": "thinking", "thinking": [{"type": "text", "text": _block_text(part)}]}
                | given(signature=part.get("signature"))
                for part in message["content"]
            ]
            fields["content"] = parts + ([{"type": "text", "text": content}] if content else [])
        elif "think>" in content:  # MiniMax wants its tags back
            fields["content"] = content
        if self.reasoning and "reasoning_details" not in fields:
            fields[self.reasoning_field] = "".join(self.reasoning)
        extras = [given(extra_content=call.extra_content) for call in calls]
        return {"message": fields, "calls": extras} if fields or any(extras) else None


class Pieces(list[str]):
    """A block's text, not yet joined."""


def _joined(block: Json) -> Json:
    return {name: "".join(value) if isinstance(value, Pieces) else value for name, value in block.items()}


def _continues(block: Json, fragment: Json) -> bool:
    if any(fragment.get(name) not in (None, block.get(name)) for name in ("type", "index")):
        return False
    sealed = block.get("data") or block.get("encrypted_content")
    return not sealed and not (block.get("signature") and _block_text(fragment))


def _block_text(block: Json) -> str:
    return _text(block.get("text") or block.get("summary") or block.get("thinking") or block.get("content"))


def _text(value: object) -> str:
    """The text of a string, a part, or a list of either."""
    if isinstance(value, list):
        return "".join(map(_text, value))
    return _block_text(value) if isinstance(value, dict) else value if isinstance(value, str) else ""


class ChatDecoder(Decoder[Chunk]):
    schema = Schema(Chunk)
    finishes = {
        **dict.fromkeys(("length", "model_length", "max_tokens", "model_context_window_exceeded"), "length"),
        **dict.fromkeys(("content_filter", "sensitive", "safety", "refusal", "recitation"), "content_filter"),
        **dict.fromkeys(("error", "network_error", "insufficient_system_resource", "abort", "aborted")),
        "malformed_function_call": None,
    }

    def __init__(self, model: Model, prompt: Prompt) -> None:
        super().__init__(model, prompt)
        self.drafts: dict[int, Draft] = {}
        self.totals: dict[int, str] = {}  # what each lane has had, when deltas are cumulative

    def read(self, values: Iterable[Chunk]) -> None:
        drafts, write, plain = self.drafts, self.write, not self.model.cumulative
        for chunk in values:
            for choice in chunk.choices or ():
                draft = drafts.get(choice.index or 0) or self._draft(choice.index)
                if delta := choice.delta:
                    # Nearly every delta is some content or some reasoning, and nothing else.
                    content = delta.pop("content", None)
                    if delta:
                        thought = delta.pop(draft.reasoning_field, None)
                        delta.pop("role", None)
                        if any(delta.values()) or (thought and not (plain and draft.source == "field")):
                            self._read_fields(draft, delta | {draft.reasoning_field: thought}, whole=False)
                        elif thought and type(thought) is str:
                            draft.reasoning.append(thought)
                            write(draft.lane + THOUGHT, thought)
                    if content and plain and type(content) is str:
                        draft.content.append(content)
                        write(draft.lane, content)
                    elif content:
                        self._read_content(draft, content)
                if choice.finish_reason or choice.message or choice.usage or choice.error:
                    self._read_ending(draft, choice)
            if chunk.usage or chunk.error or chunk.x_groq or chunk.base_resp or chunk.message:
                self._read_envelope(chunk)

    def _draft(self, index: int | None) -> Draft:
        number = self.choice_number(index)
        return self.drafts.get(number) or self.drafts.setdefault(number, Draft(number))

    def _read_ending(self, draft: Draft, choice: Choice) -> None:
        # Perplexity sends both: the message so far beside each delta, and an empty delta beside a whole message.
        is_whole = choice.delta is None or choice.finish_reason
        if choice.message and is_whole and not (draft.content or draft.source or draft.calls):
            self._read_fields(draft, choice.message, whole=True)
            self._read_content(draft, choice.message.get("content"))
        if choice.usage:
            self._count(choice.usage)
        if choice.error:
            raise ErrorEvent({"error": choice.error})
        # A trailing chunk may say "stop" again, but a filter's verdict or a failure overrules it.
        if choice.finish_reason and (draft.finish is None or choice.finish_reason.lower() in self.finishes):
            draft.finish = choice.finish_reason

    def _read_envelope(self, chunk: Chunk) -> None:
        groq = chunk.x_groq or Groq()
        if usage := chunk.usage or groq.usage:
            self._count(usage)
        if error := chunk.error or groq.error:
            raise ErrorEvent({"error": error, "code": chunk.code})
        if chunk.base_resp and chunk.base_resp.get("status_code"):
            raise ErrorEvent({"message": chunk.base_resp.get("status_msg")})
        if chunk.message and chunk.code and not chunk.choices:
            raise ErrorEvent({"message": chunk.message, "code": chunk.code})

    def _read_fields(self, draft: Draft, delta: Json, *, whole: bool) -> None:
        """Everything but the content."""
        nested = delta.get("provider_specific_fields")
        sources = (nested, delta) if isinstance(nested, dict) else (delta,)
        fields = {name.lower(): value for source in sources for name, value in source.items() if value}
        self._read_reasoning(draft, fields)
        for name in BLOCK_FIELDS:
            if name in fields:
                self._read_blocks(draft, name, fields[name], whole=whole)
        for name in SIGNED_FIELDS:
            if name in fields and fields[name] != THOUGHT_FLAG:
                draft.signed[name] = fields[name]
        if isinstance(refusal := delta.get("refusal"), str) and refusal:
            draft.refused = True
            self.write(draft.lane + TEXT, refusal)
        if "tool_calls" in fields:
            for call in msgspec.convert(fields["tool_calls"], list[CallDelta], strict=False):
                draft.add_call(call, whole=whole)
        elif "function_call" in fields:
            draft.add_call(CallDelta(0, function=msgspec.convert(fields["function_call"], Function)), whole=whole)

    def _read_reasoning(self, draft: Draft, fields: Json) -> None:
        found = [(name, text) for name in REASONING_FIELDS if name in fields and (text := _text(fields[name]))]
        if not found:
            return
        name, text = next((pair for pair in found if not pair[1].isspace()), found[0])
        text = self._fresh(draft.lane + THOUGHT, text) if draft.source in ("", "field") else text
        draft.reasoning_field = name if name in ("reasoning", "reasoning_text", "thinking") else "reasoning_content"
        draft.reasoning.append(text)
        if text and (draft.source == "field" or not (draft.source or text.isspace())):
            draft.source = "field"
            self.write(draft.lane + THOUGHT, text)

    def _read_blocks(self, draft: Draft, field: str, blocks: object, *, whole: bool) -> None:
        for block in blocks if isinstance(blocks, list) else [blocks]:
            if not isinstance(block, dict):
                continue
            if self.model.cumulative and isinstance(block.get("text"), str):
                block["text"] = self._fresh(draft.lane + SUMMARY, block["text"])
            if whole:
                draft.blocks.setdefault(field, []).append(block)
            new = whole or draft.add_block(field, block)
            if draft.source in ("", field) and (text := _block_text(block)):
                draft.source = field
                lane = draft.lane + (SUMMARY if block.get("summary") else THOUGHT)
                if new:
                    self.new_paragraph(lane)
                self.write(lane, text)

    def _read_content(self, draft: Draft, content: object) -> None:
        for part in content if isinstance(content, list) else [content]:
            kind = part.get("type", "text") if isinstance(part, dict) else "text"
            if kind in REASONING_PARTS or (isinstance(part, dict) and part.get("thought")):
                self._read_blocks(draft, "content", part, whole=False)
            elif kind == "refusal" and isinstance(part, dict):
                self._read_fields(draft, part, whole=False)
            elif kind in ("text", "output_text"):
                text = _text(part.get("text") if isinstance(part, dict) else part)
                if text := self._fresh(draft.lane + TEXT, text):
                    draft.content.append(text)
                    self.write(draft.lane + TEXT, text)

    def _fresh(self, lane: int, text: str) -> str:
        """What is new in `text`, for a server whose deltas repeat all that came before."""
        if not self.model.cumulative or not text:
            return text
        before, self.totals[lane] = self.totals.get(lane, ""), text
        return text.removeprefix(before)

    def _count(self, usage: Counts) -> None:
        read, written = usage.prompt_tokens_details or TokenDetails(), usage.completion_tokens_details or TokenDetails()
        self.count(
            usage.prompt_tokens,
            usage.completion_tokens,
            total=usage.total_tokens,
            reasoning=usage.reasoning_tokens or written.reasoning_tokens,
            cached=usage.prompt_cache_hit_tokens or usage.cached_tokens or read.cached_tokens,
            cache_write=usage.cache_creation_input_tokens or read.cache_write_tokens,
        )

    def conclude(self) -> None:
        if not self.drafts:
            raise (
                errors.unreadable(self.model, "sent a reply with no choices")
                if self.done
                else errors.cut_off(self.model)
            )
        for number, draft in sorted(self.drafts.items()):
            said = draft.finish or ("stop" if self.done else None)  # Snowflake names no reason
            if draft.refused and said == "stop":
                said = "refusal"
            calls = [call for call in draft.calls if call.name]
            state = draft.state(calls) if calls and self.model.dialect.takes_reasoning_back else None
            self.finish(said, list(calls), state, number)
