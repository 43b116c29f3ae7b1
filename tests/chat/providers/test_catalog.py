from decimal import Decimal

import pytest

from chat.providers.catalog import Catalog, CatalogError
from chat.providers.model import Price
from chat.providers.presets import PRESETS

KEYS = {"DEEPSEEK_API_KEY": "made-up-key\n", "GOOGLE_API_KEY": "made-up", "AWS_BEARER_TOKEN_BEDROCK": "made-up"}
FILE = """
default = "local"

[models.support]
provider = "deepseek"
model = "deepseek-v4-flash"
fallbacks = ["local", "google/gemini-3-flash-preview"]
price = { input = 0.14, output = 2 }

[models.local]
base_url = "http://127.0.0.1:8080/v1"
reasoning = "prefilled"
markers = ["reasoning", ["[[", "]]"]]
"""


@pytest.fixture
def load(tmp_path):
    def load(text, environ=KEYS):
        (tmp_path / "models.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return Catalog.load(str(tmp_path / "models.toml"), environ)

    return load


def test_a_file(load):
    catalog = load(FILE)
    support, local = catalog.get("support"), catalog.get("local")
    assert (catalog.names, catalog.default, catalog.get("demo")) == (["support", "local"], "local", None)
    assert (support.base_url, support.api_key, support.separates_reasoning) == (
        "https://api.deepseek.com",
        "made-up-key",
        True,
    )
    assert support.price == Price(Decimal("0.14"), Decimal(2), Decimal("0.14"), Decimal("0.14"))
    assert (local.model, local.api_key, local.markers) == ("local", "", ("reasoning", ("[[", "]]")))
    assert "made-up" not in repr([support, catalog])


def test_a_file_as_people_save_it(load):
    messy = FILE.replace('"deepseek"', '" DeepSeek "').replace("prefilled", "Prefilled").replace("/v1", "/v1/ ")
    messy = "\ufeff" + messy.replace('"local"', '"local "').replace('["reasoning"', '["<reasoning>"').replace(
        "\n", "\r\n"
    )
    clean, saved = load(FILE), load(messy)
    assert [saved.get(name) for name in saved.names] == [clean.get(name) for name in clean.names]


def test_with_nothing_configured_there_is_demo(load):
    for catalog in (Catalog.load(None, {}), load("")):
        assert (catalog.default, catalog.get("demo").protocol) == ("demo", "demo")


@pytest.mark.parametrize(
    ("lines", "told"),
    [
        ('provider = "deepseek"\nbase-url = "http://h"', "base-url: unknown key; did you mean 'base_url'?"),
        ('provider = "deepsek"', "provider: 'deepsek' is not one of"),
        ('provider = "openai"', "api_key_env: the environment variable OPENAI_API_KEY is not set"),
        ('provider = "vllm"\napi_key_env = "sk-Secret"', "api_key_env: must name an environment variable"),
        ('provider = "vllm"\napi_key = "sk-Secret"', "api_key: unknown key"),
        ('model = "m"', "base_url: is missing"),
        ('base_url = "localhost:8080"', "base_url: must be a URL"),
        ('base_url = "http://me:Secret@h"', "base_url: must not hold"),
        ('provider = "vllm"\nfallbacks = ["suport"]', "fallbacks: 'suport' is neither"),
        ('provider = "vllm"\nfallbacks = ["support"]', "fallbacks: a model cannot fall back to itself"),
        ('provider = "vllm"\nretries = -1', "retries: Expected `int` >= 0"),
        ('provider = "vllm"\nprice = { input = 1 }', "price: Object missing required field `output`"),
        ('provider = "vllm"\nprice = { input = nan, output = 1 }', "price: amounts are"),
        ('provider = "vllm"\nmarkers = ["two words"]', "markers: 'two words' is neither"),
        ('provider = "vllm"\nheaders = { a = "Secret\\nb: c" }', "headers: 'a'"),
        ('provider = "bedrock"\nregion = "example.com/"', "region:"),
        ('[models.support.5]\nprovider = "vllm"', "5: unknown key; a name with a dot needs quotes"),
    ],
)
def test_a_fault_names_the_file_the_model_and_the_key(load, lines, told):
    with pytest.raises(CatalogError) as raised:
        load(f"[models.support]\n{lines}")
    assert f"models.toml: model 'support': {told}" in str(raised.value)
    assert "Secret" not in str(raised.value)


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("[models", "not valid TOML"),
        (FILE.encode("utf-16"), "save it as UTF-8"),
        ("[model.a]", "model: unknown key; did you mean 'models'"),
        ("[[models]]", "models: write each model"),
        ('default = "a"', "default: 'a' is neither"),
    ],
)
def test_a_fault_in_the_whole_file(load, text, told):
    with pytest.raises(CatalogError, match=told):
        load(text)


def test_a_missing_file(tmp_path):
    with pytest.raises(CatalogError, match=r"absent\.toml: cannot be read"):
        Catalog.load(str(tmp_path / "absent.toml"), {})


def test_a_key_is_enough_to_name_a_model():
    catalog = Catalog.load(None, KEYS | {"AWS_REGION": "eu-west-1"})
    chosen = catalog.get("bedrock/us.amazon.nova-lite-v1:0")
    assert (chosen.model, chosen.configured) == ("us.amazon.nova-lite-v1:0", False)
    assert chosen.base_url == "https://bedrock-runtime.eu-west-1.amazonaws.com"
    assert catalog.get("deepseek/vendor/model:free").model == "vendor/model:free"


@pytest.mark.parametrize(
    "name",
    ["openai/gpt-5", "ollama/qwen3", "deepseek/", "deepseek/a\n", "deepseek/" + "a" * 200, "bedrock/..", "bedrock/a/b"]
    + [f"google/a{character}b" for character in "/?#%:@\\ é"],
)
def test_names_that_a_client_may_not_choose(name):
    assert Catalog.load(None, KEYS).get(name) is None


def test_another_protocol_moves_a_presets_url(load):
    catalog = load('[models.a]\nprovider = "ollama"\nprotocol = "openai-chat"')
    assert catalog.get("a").base_url == "http://127.0.0.1:11434/v1"


def test_price_providers_are_known_to_genai_prices():
    from genai_prices.data import providers

    assert {preset.price_provider for preset in PRESETS.values()} <= {None, *(provider.id for provider in providers)}


def test_a_key_alone_offers_a_model_and_leaves_demo_the_default():
    catalog = Catalog.load(None, {"DEEPSEEK_API_KEY": "made-up"})
    assert (catalog.default, catalog.names) == ("demo", ["demo", "deepseek/deepseek-v4-flash"])
