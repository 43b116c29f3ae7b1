import io
import json

import pytest
from django.core.management import CommandError, call_command


@pytest.fixture
def run(monkeypatch):
    def run(data, *arguments):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
        output = io.StringIO()
        call_command("redact", *arguments, stdout=output)
        return output.getvalue()

    return run


def test_prints_the_text_as_the_operators_settings_leave_it(run, settings, tmp_path):
    settings.VAULT_REDACTION = tmp_path / "redaction.toml"
    settings.VAULT_REDACTION.write_text("[patterns]\nTICKET = 'T-1'")

    assert run("我叫张伟\r\nT-1".encode("utf-8-sig")) == "我叫[PERSON_1]\r\n[TICKET_1]"


def test_jsonl_gives_a_line_for_each_record(run):
    output = run('{"text": "a@b.org\u2028"}\r\n\r\n{"text": "\\ud800", "id": 1}\n'.encode(), "--jsonl")

    assert [json.loads(line) for line in output.encode().splitlines()] == [
        {"text": "[EMAIL_1]\u2028", "counts": {"EMAIL": 1}},
        {"text": "\ud800", "counts": {}},
    ]


@pytest.mark.parametrize(
    ("data", "message"),
    [(b'{"text": ""}\n{', "Line 2 is not JSON"), (b'{"text": 1}', "Line 1 is not an object"), (b"\xff", "not UTF-8")],
)
def test_bad_input_is_named(run, data, message):
    with pytest.raises(CommandError, match=message):
        run(data, "--jsonl")


def test_a_missing_settings_file_is_named(run, settings):
    settings.VAULT_REDACTION = "absent.toml"

    with pytest.raises(CommandError, match=r"absent\.toml"):
        run(b"")
