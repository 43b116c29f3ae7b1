"""Each example marks what must go as «KIND:value». Everything else must stay exactly as it is."""

import re

import pytest

from reasoning_vault.redaction import Redactor

MARK = re.compile(r"«([A-Z_]+):(.*?)»", re.DOTALL)
# Put together here, so that secret scanners do not take this file for a leak.
FILLER = "a1B2c3D4e5F6g7H8i9J0"
KEYS = [
    prefix + FILLER * 2 for prefix in ("sk-", "sk-ant-api03-", "ghp_", "glpat-", "AIza", "xoxb-", "hf_", "gsk_", "")
]
PRIVATE_KEY = "-----BEGIN RSA {0}-----\nMIIEow\nabc\n-----END RSA {0}-----".format("PRIVATE KEY")

NAMES = [
    "«PERSON:Mark» asked «PERSON:Grace» whether «PERSON:Bill» had called.",
    "I spoke to «PERSON:Will Smith» and «PERSON:May Chen» about it.",
    "Call «PERSON:Sarah» tomorrow. «PERSON:JOHN SMITH» signed.",
    "Dear Mr. «PERSON:O'Brien», Dr. «PERSON:van der Berg» will see you.",
    "«PERSON:Anne-Marie Dubois» met «PERSON:José García-López» and «PERSON:Иван Петров».",
    "«PERSON:J. K. Rowling» and «PERSON:Oluwaseun Adeyemi» live in Tokyo.",
    "hi im «PERSON:jake», my boss «PERSON:dave» keeps pinging «PERSON:rajesh patel» and «PERSON:wang xiaoming»",
    "My name is «PERSON:Sunshine».",
    "It ended.\n«PERSON:Nicole»: hello",
    "«PERSON:李明»和«PERSON:王芳»是同事，«PERSON:赵子涵»昨天请假了",
    "«PERSON:张伟»明天到，«PERSON:欧阳娜娜»也来",
    "«PERSON:王总»说«PERSON:李老师»和«PERSON:小张»都来",
    "«PERSON:约翰·史密斯»来了，«PERSON:陳大文»沒來",
]
ADDRESSES = [
    "It is «ADDRESS:221B Baker Street, London NW1 6XE» now.",
    "«ADDRESS:350 5th Ave, Suite 3400, New York, NY 10118-0110»",
    "send to «ADDRESS:742 evergreen terrace, springfield, il 62704» thanks",
    "«ADDRESS:Hauptstraße 5, 10115 Berlin» or «ADDRESS:12 rue de la Paix, 75002 Paris»",
    "«ADDRESS:Flat 3, 14 Elm Close, Leeds LS1 4AB» or «ADDRESS:PO Box 1234, Reno, NV 89501»",
    "I moved to «ADDRESS:45 Oak Ave Apt 2B» in March 2020.",
    "> «ADDRESS:9 Mill Road\r\n> Suite 4\r\n> Reno, NV 89501»",
    "我住在«ADDRESS:北京市朝阳区建国路88号3单元502室»，很近",
    "寄到«ADDRESS:上海市 浦东新区 张江路 123 弄 4 号 501 室»，谢谢",
    "我家在«ADDRESS:幸福小区5栋302»，你过来吧",
    "«ADDRESS:河南省周口市商水县张庄乡李寨村»是他老家",
    "«ADDRESS:台北市大安區忠孝東路四段123號5樓»",
]
NUMBERS = [
    "«PHONE:(415) 555-2671» or «PHONE:+44 20 7946 0958» or «PHONE:415.555.2672 x12»",
    "In order to help, use «PHONE:6294565540» now",
    "手机«PHONE:13800138000»，«PHONE:139 0013 8000»，还有«PHONE:010-89417100»",
    "«CARD:4111 1111 1111 1111» 12/25 cvv «SECRET:123»",
    "«CARD:378282246310005» «CARD:6011111111111117»",
    "转到«CARD:6222 0212 3456 7890 123»吧",
    "«NATIONAL_ID:123-45-6789», ssn: «NATIONAL_ID:223456789»",
    "«NATIONAL_ID:110105194912310021»和«NATIONAL_ID:110105 19491231 002x»",
    "ID«NATIONAL_ID:450332200805054936»ok",
    "«IBAN:DE89 3704 0044 0532 0130 00» then «IBAN:gb82west12345698765432» soon",
    "«IP_ADDRESS:192.168.1.100»:8080 and «IP_ADDRESS:2001:db8::8a2e:370:7334»",
    "passport no. «PASSPORT:X1234567», driver's license «DRIVING_LICENCE:A123-456-78-901-0»",
    "车牌«PLATE:京A12345»和«PLATE:粤B·D12345»",
    "«EMAIL:j.o'neil+x@mail.example.co.uk», 邮箱«EMAIL:zs@163.com»。«EMAIL:jo dot li at example dot com»",
]
SECRETS = [
    *(f"Use «SECRET:{key}» here." for key in KEYS),
    f"«SECRET:{PRIVATE_KEY}» ok",
    "«SECRET:eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.abc-def_ghi» expired",
    "my password is «SECRET:sunshine». The wifi password for guests is «SECRET:(VKk4L2b(!m», ok",
    '{"password": "«SECRET:two words»", "api_key": "«SECRET:a8f(3k$=x!z)q2»"}',
    "postgres://app:«SECRET:G9(_p@ss»@db.internal:5432/shop",
    "密码是«SECRET:abc123456»，验证码«SECRET:483920»，密码错误",
]
DISGUISED = [
    "手机«PHONE:１３８－００１３－８０００»。",
    "a\u200b b «PHONE:138\u200b0013\u200d8000» c\ufeff",
    "«EMAIL:ｊｏ＠ｅｘａｍｐｌｅ．ｃｏｍ»",
    "«PERSON:Jose\u0301 Marti\u0301» left \ud800",
]
UNTOUCHED = [
    "987654321 + 123456789 = 1111111110; 5551234567 is prime? 2147483647 is.",
    "4532015112830366 / 2 = 2266007556415183, 计算13812345678 × 2",
    "3.14159265358979, 1,234,567,890, 250-1000 ms, 1024 2048 4096 8192",
    "2024-01-15 10:30:00, 15/01/2024, 20240115, 1990-1995, timestamp 1718900000123",
    "version 1.2.3.4, 127.0.0.1, x[1::2], std::vector, git@github.com:a/b",
    "550e8400-e29b-41d4-a716-446655440000 at 9fceb02d0ae598e95dc970b74767f19372d61af8",
    'password = request.POST["password"]; password: str; password = input("?")',
    "The password is incorrect. Reset password to continue. The password's length isn't checked.",
    "AbstractSingletonProxyFactoryBean2 in src/main/java/com/Example/MyApp2Service",
    "We run Django and Celery on Kubernetes. Use the Adam optimizer and Newton's method.",
    "From Paris to London, then Sydney, Florence, Dallas and Santa Fe.",
    "Mark the task as done. He ran 5 miles down the road, a 10 minute drive. Top 10 Key Points",
    "他的高度是三米，方向向东，周围很安静，许多人说谢谢，由罗尔定理可知余弦值",
    "我想去张家界、黄山、苏州、石家庄，坐地铁2号线，沿着这个思路3步就能解决",
]


@pytest.mark.parametrize("example", [*NAMES, *ADDRESSES, *NUMBERS, *SECRETS, *DISGUISED, *UNTOUCHED], ids=ascii)
def test_removes_what_is_marked_and_nothing_else(example):
    [redacted] = Redactor().redact([MARK.sub(r"\2", example)]).texts

    assert re.sub(r"_\d+\]", "]", redacted) == MARK.sub(r"[\1]", example)
