"""Labelled texts for the benchmark, each set in two halves: one to write rules from, one held out."""

import json
import re
import string
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from faker import Faker

Row = dict[str, Any]
Fillers = dict[str, tuple[str, Callable[[], str]]]
FILLS_PER_SENTENCE = 20
ALPHANUMERIC = string.ascii_letters + string.digits


def is_held_out(template: str) -> bool:
    """Texts made from one template fall in the same half."""
    return zlib.crc32(template.encode()) % 2 == 1


def labelled_file(path: Path, *, held_out: bool) -> list[Row]:
    def template(row: Row) -> str:
        text = row["text"]
        for span in sorted(row["spans"], key=lambda span: -span["start"]):
            text = text[: span["start"]] + text[span["end"] :]
        return re.sub("[^a-z]", "", text.lower())

    rows = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    return [row for row in rows if is_held_out(template(row)) == held_out]


def recorded_reasoning(folder: Path, *, held_out: bool) -> list[Row]:
    """Unlabelled, so a name that is rightly removed counts as a word lost."""
    recordings = (json.loads(path.read_text(encoding="utf-8")) for path in sorted(folder.glob("*/*.json")))
    texts = (recording["expect"].get("reasoning") for recording in recordings)
    return [{"text": text, "spans": []} for text in texts if text and is_held_out(text) == held_out]


def _common_fillers(fake: Faker) -> Fillers:
    def secret() -> str:
        shapes = [
            ("sk-", 48),
            ("sk-ant-api03-", 90),
            ("ghp_", 36),
            ("AIza", 35),
            ("hf_", 34),
            ("sk_live_", 24),
            ("", 40),
        ]
        prefix, length = fake.random_element(shapes)
        return prefix + fake.lexify("?" * length, ALPHANUMERIC)

    return {
        "email": ("EMAIL", fake.free_email),
        "ip": ("IP_ADDRESS", lambda: fake.random_element([fake.ipv4, fake.ipv6])()),
        "secret": ("SECRET", secret),
        "password": ("SECRET", lambda: fake.password(fake.random_int(8, 16), special_chars=fake.boolean())),
    }


def _grouped(fake: Faker, number: str, *sizes: int) -> str:
    separator, groups = fake.random_element(["", "", " ", "-"]), []
    for size in sizes:
        groups.append(number[:size])
        number = number[size:]
    return separator.join(filter(None, [*groups, number]))


def _english_fillers(fake: Faker) -> Fillers:
    people = Faker(["en_US", "en_GB", "en_IN", "es_MX", "de_DE", "fr_FR", "pl_PL", "yo_NG"])
    places = Faker(["en_US", "en_GB", "en_CA", "en_AU"])

    def name() -> str:
        return f"{people.first_name()} {people.last_name()}"

    def address() -> str:
        return fake.random_element([places.address, places.street_address])().replace("\n", ", ")

    return _common_fillers(fake) | {
        "name": ("PERSON", name),
        "first": ("PERSON", lambda: people.first_name()),
        "lower": ("PERSON_LOWER_CASE", lambda: name().lower()),
        "lower_first": ("PERSON_LOWER_CASE", lambda: people.first_name().lower()),
        "address": ("ADDRESS", address),
        "lower_address": ("ADDRESS", lambda: address().lower()),
        "phone": ("PHONE", lambda: places.phone_number()),
        "ssn": ("NATIONAL_ID", fake.ssn),
        "card": ("CARD", lambda: _grouped(fake, fake.credit_card_number(), 4, 4, 4)),
        "iban": ("IBAN", lambda: _grouped(fake, fake.iban(), 4, 4, 4, 4, 4)),
        "passport": ("PASSPORT", fake.passport_number),
        "licence": (
            "DRIVING_LICENCE",
            lambda: fake.bothify(fake.random_element(["D#######", "S###-###-##-###-#", "########"])),
        ),
    }


def _chinese_fillers(fake: Faker) -> Fillers:
    def pick(options: str) -> str:
        return fake.numerify(fake.random_element(options.split("|")))

    def address() -> str:
        area = pick(
            "浙江省杭州市西湖区|北京市海淀区|上海浦东新区|广东省深圳市南山区|成都市武侯区|朝阳区|武汉|长沙岳麓区||"
        )
        road = pick("文三路|中关村南大街|世纪大道|和平里西街|人民南路四段|解放路|科技南十二路|学府路|青年路|建设大道")
        estate = pick("阳光花园|万科城市之光|锦绣家园|翠苑小区|金茂大厦|保利天悦|龙湖时代天街|幸福里")
        flat = pick("%栋%单元%0%室|%号楼%0%|A座%#层|%#幢%0%室|%-%-%0%|三号楼二单元")
        number = pick("%#号|%##号|%##弄%号| %# 号")
        village = f"{fake.province()}{pick('安吉|平阳|临泉')}县{pick('大桥|白沙|新民')}镇"
        village += f"{pick('李家|红星|上河')}村{pick('%组|%#号')}"
        layouts = [area + road + number, area + road + number + estate + flat, area + estate + flat]
        return fake.random_element([*layouts, village, fake.address()])

    return _common_fillers(fake) | {
        "name": ("PERSON", fake.name),
        "address": ("ADDRESS", address),
        "phone": (
            "PHONE",
            lambda: fake.random_element(
                [_grouped(fake, fake.phone_number(), 3, 4), pick("010-8#######|+86 139########")]
            ),
        ),
        "id": ("NATIONAL_ID", lambda: _grouped(fake, fake.ssn(), 6, 8)),
        "card": ("CARD", lambda: _grouped(fake, fake.credit_card_number("unionpay"), 4, 4, 4, 4)),
        "passport": ("PASSPORT", lambda: pick("E########|G########|EA#######")),
        "plate": ("PLATE", fake.license_plate),
    }


def filled_sentences(language: str, *, held_out: bool) -> list[Row]:
    """Model-written sentences, with Faker's values in their slots."""
    Faker.seed(int(held_out))
    fillers = _chinese_fillers(Faker("zh_CN")) if language == "zh" else _english_fillers(Faker("en_US"))
    path = Path(__file__).with_name("sentences") / f"{language}-{'held-out' if held_out else 'development'}.txt"
    sentences = path.read_text(encoding="utf-8").splitlines()
    return [_fill(sentence.replace("\\n", "\n"), fillers) for sentence in sentences for _ in range(FILLS_PER_SENTENCE)]


def _fill(sentence: str, fillers: Fillers) -> Row:
    text, spans = "", []
    for literal, slot, _, _ in string.Formatter().parse(sentence):
        text += literal
        if slot:
            kind, make = fillers[slot]
            value = make().strip()
            spans.append({"start": len(text), "end": len(text) + len(value), "type": kind})
            text += value
    return {"text": text, "spans": spans}
