"""The Chinese catalogues are complete and compiled. docs/pages.md says how to bring them up to date."""

import io
import re
from pathlib import Path

import pytest
from babel.messages.extract import extract
from babel.messages.mofile import read_mo
from babel.messages.pofile import read_po
from django.contrib.auth.models import User
from django.utils.translation import templatize

ROOT = Path(__file__).parents[2]
CATALOGUES = ROOT / "project/locale/zh_Hans/LC_MESSAGES"
KEYWORDS = {
    **dict.fromkeys(["_", "gettext", "gettext_lazy", "gettext_noop"], (1,)),
    **dict.fromkeys(["ngettext", "ngettext_lazy"], (1,)),
    **dict.fromkeys(["pgettext", "pgettext_lazy", "npgettext", "npgettext_lazy"], (2,)),
}
PLACEHOLDER = re.compile(r"%(?:\(\w+\))?[sd]|\{\w*\}|</?\w+>")

each_domain = pytest.mark.parametrize("domain", ["django", "djangojs"])


def sources(suffix):
    paths = (path for top in ("chat", "project", "reasoning_vault", "templates") for path in (ROOT / top).rglob(suffix))
    return [path.read_text(encoding="utf-8") for path in paths if "vendor" not in path.parts]


def marked_strings(domain):
    if domain == "djangojs":
        language, texts = "javascript", sources("*.js")
    else:
        templates = [re.sub(r"(?m)^\s+", "", templatize(text)) for text in sources("*.html")]
        language, texts = "python", sources("*.py") + templates
    files, options = (io.BytesIO(text.encode()) for text in texts), {"parse_template_string": True}
    return {found[1] for file in files for found in extract(language, file, KEYWORDS, options=options)}


def translations(domain, suffix="po"):
    def first(forms):
        return forms if isinstance(forms, str) else forms[0]

    with (CATALOGUES / f"{domain}.{suffix}").open("rb") as file:
        catalogue = read_po(file) if suffix == "po" else read_mo(file)
    return {first(it.id): first(it.string) for it in catalogue if it.id and first(it.string) and not it.fuzzy}


@each_domain
def test_every_marked_string_is_translated_and_no_other(domain):
    assert set(translations(domain)) == marked_strings(domain)


@each_domain
def test_translations_keep_their_placeholders(domain):
    for english, chinese in translations(domain).items():
        assert sorted(PLACEHOLDER.findall(chinese)) == sorted(PLACEHOLDER.findall(english)), english


@each_domain
def test_the_compiled_catalogue_is_current(domain):
    assert translations(domain, "mo") == translations(domain)


@pytest.mark.django_db
@pytest.mark.parametrize(
    ("url", "text"), [("/privacy", "隐私与密钥"), ("/admin/", "已识别的模型习惯"), ("/nowhere", "找不到页面")]
)
def test_pages_follow_the_browsers_language(client, url, text):
    client.force_login(User.objects.create_superuser("ada"))
    assert text in client.get(url, headers={"Accept-Language": "zh-CN,zh;q=0.9"}).text
    assert text not in client.get(url).text
