"""What `provider = "..."` stands for: a protocol, a URL, a key variable and the provider's quirks."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from .prompt import Effort

Protocol = Literal["openai-chat", "openai-responses", "anthropic", "gemini", "ollama", "bedrock", "demo"]

EFFORTS: tuple[Effort, ...] = get_args(Effort)
Efforts = Mapping[Effort, dict[str, Any]]

PLAIN_EFFORTS: Efforts = {effort: {"reasoning_effort": effort} for effort in EFFORTS}
OPENROUTER_EFFORTS: Efforts = {effort: {"reasoning": {"effort": effort}} for effort in EFFORTS}
QWEN_EFFORTS: Efforts = {effort: {"enable_thinking": effort != "none"} for effort in EFFORTS}
MISTRAL_EFFORTS: Efforts = {effort: {"reasoning_effort": "none" if effort == "none" else "high"} for effort in EFFORTS}
THREE_LEVELS = {"minimal": "low", "low": "low", "medium": "high", "high": "high", "xhigh": "max", "max": "max"}
THINKING_EFFORTS: Efforts = {
    effort: {"thinking": {"type": "enabled"}, "reasoning_effort": THREE_LEVELS[effort]}
    if effort != "none"
    else {"thinking": {"type": "disabled"}}
    for effort in EFFORTS
}


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """How a provider departs from plain Chat Completions."""

    renamed: Mapping[str, str] = field(default_factory=dict)
    efforts: Efforts = field(default_factory=lambda: PLAIN_EFFORTS)
    takes_reasoning_back: bool = True
    pads_reasoning: bool = False  # with tools, it refuses an assistant message that has no reasoning_content
    signs_calls: bool = False  # it refuses a tool call of this turn that has no thought signature
    strict_roles: bool = False  # one system message, first; then user and assistant take turns
    short_call_ids: bool = False  # nine letters or digits


@dataclass(frozen=True)
class Preset:
    base_url: str = ""
    key_variables: tuple[str, ...] = ()
    price_provider: str | None = None  # its id in genai-prices
    protocol: Protocol = "openai-chat"
    compatible_path: str = ""  # below base_url, where a provider with a protocol of its own speaks OpenAI's
    separates_reasoning: bool = False
    dialect: Dialect = Dialect()


# Listed for the model picker when only a provider's key is set. Any other name works as well.
SUGGESTED_MODELS = (
    "openai/gpt-5.6",
    "anthropic/claude-sonnet-5",
    "google/gemini-flash-latest",
    "deepseek/deepseek-v4-flash",
    "xai/grok-4.3",
    "mistral/magistral-medium-latest",
    "groq/openai/gpt-oss-120b",
    "cerebras/gpt-oss-120b",
    "openrouter/openai/gpt-oss-20b",
    "zai/glm-5.3",
    "alibaba/qwen3-max",
)

OPENAI = Dialect(renamed={"max_tokens": "max_completion_tokens"})
# These servers render the model's own chat template, and many templates raise on any other order of roles.
TEMPLATED = Dialect(strict_roles=True)
PADDED = Dialect(efforts=THINKING_EFFORTS, pads_reasoning=True)

PRESETS: Mapping[str, Preset] = {
    "openai": Preset(
        "https://api.openai.com/v1",
        ("OPENAI_API_KEY",),
        "openai",
        protocol="openai-responses",
        separates_reasoning=True,
        dialect=OPENAI,
    ),
    "anthropic": Preset(
        "https://api.anthropic.com/v1",
        ("ANTHROPIC_API_KEY",),
        "anthropic",
        protocol="anthropic",
        separates_reasoning=True,
    ),
    "google": Preset(
        "https://generativelanguage.googleapis.com/v1beta",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        "google",
        protocol="gemini",
        compatible_path="/openai",
        separates_reasoning=True,
        dialect=Dialect(signs_calls=True),
    ),
    "deepseek": Preset(
        "https://api.deepseek.com", ("DEEPSEEK_API_KEY",), "deepseek", separates_reasoning=True, dialect=PADDED
    ),
    "bedrock": Preset(
        "https://bedrock-runtime.{region}.amazonaws.com",
        ("AWS_BEARER_TOKEN_BEDROCK",),
        "aws",
        protocol="bedrock",
        compatible_path="/openai/v1",
    ),
    "azure": Preset("", ("AZURE_OPENAI_API_KEY",), "azure", dialect=OPENAI),
    "openrouter": Preset(
        "https://openrouter.ai/api/v1",
        ("OPENROUTER_API_KEY",),
        "openrouter",
        dialect=Dialect(efforts=OPENROUTER_EFFORTS),
    ),
    "groq": Preset(
        "https://api.groq.com/openai/v1", ("GROQ_API_KEY",), "groq", dialect=Dialect(takes_reasoning_back=False)
    ),
    "mistral": Preset(
        "https://api.mistral.ai/v1",
        ("MISTRAL_API_KEY",),
        "mistral",
        dialect=Dialect(
            renamed={"seed": "random_seed"}, efforts=MISTRAL_EFFORTS, strict_roles=True, short_call_ids=True
        ),
    ),
    "xai": Preset("https://api.x.ai/v1", ("XAI_API_KEY",), "x-ai", protocol="openai-responses"),
    "alibaba": Preset(
        "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
        ("DASHSCOPE_API_KEY",),
        dialect=Dialect(efforts=QWEN_EFFORTS),
    ),
    "moonshot": Preset("https://api.moonshot.ai/v1", ("MOONSHOT_API_KEY",), "moonshotai", dialect=PADDED),
    "zai": Preset("https://api.z.ai/api/paas/v4", ("ZAI_API_KEY",), "zai", dialect=Dialect(efforts=THINKING_EFFORTS)),
    "minimax": Preset("https://api.minimax.io/v1", ("MINIMAX_API_KEY",), "minimax"),
    "together": Preset("https://api.together.xyz/v1", ("TOGETHER_API_KEY",), "together"),
    "fireworks": Preset("https://api.fireworks.ai/inference/v1", ("FIREWORKS_API_KEY",), "fireworks"),
    "cerebras": Preset("https://api.cerebras.ai/v1", ("CEREBRAS_API_KEY",), "cerebras"),
    "huggingface": Preset("https://router.huggingface.co/v1", ("HF_TOKEN",)),
    "ollama-cloud": Preset("https://ollama.com", ("OLLAMA_API_KEY",), protocol="ollama", compatible_path="/v1"),
    "ollama": Preset("http://127.0.0.1:11434", protocol="ollama", compatible_path="/v1"),
    "llamacpp": Preset("http://127.0.0.1:8080/v1", dialect=TEMPLATED),
    "vllm": Preset("http://127.0.0.1:8000/v1", dialect=TEMPLATED),
    "sglang": Preset("http://127.0.0.1:30000/v1", dialect=TEMPLATED),
    "lmstudio": Preset("http://127.0.0.1:1234/v1", dialect=TEMPLATED),
    "litellm": Preset("http://127.0.0.1:4000/v1"),
    "demo": Preset(protocol="demo", separates_reasoning=True),
}
