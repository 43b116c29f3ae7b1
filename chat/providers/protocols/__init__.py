"""One adapter for each wire protocol: a function that builds the request, and a decoder for the reply."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ..decoder import Decoder
from ..model import Model
from ..prompt import Prompt
from ..request import Request
from . import anthropic, bedrock, gemini, ollama, openai_chat, openai_chat_reply, openai_responses


class Adapter(NamedTuple):
    request: Callable[[Model, Prompt], Request]
    decoder: Callable[[Model, Prompt], Decoder[Any]]


ADAPTERS: Mapping[str, Adapter] = {
    "openai-chat": Adapter(openai_chat.request, openai_chat_reply.ChatDecoder),
    "openai-responses": Adapter(openai_responses.request, openai_responses.ResponsesDecoder),
    "anthropic": Adapter(anthropic.request, anthropic.AnthropicDecoder),
    "gemini": Adapter(gemini.request, gemini.GeminiDecoder),
    "ollama": Adapter(ollama.request, ollama.OllamaDecoder),
    "bedrock": Adapter(bedrock.request, bedrock.BedrockDecoder),
}
