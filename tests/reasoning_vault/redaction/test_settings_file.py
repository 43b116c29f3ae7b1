import pytest

from reasoning_vault.redaction import Redactor


def test_reads_a_file_saved_on_windows(tmp_path, monkeypatch):
    (tmp_path / "first_word_layer.py").write_text("def find(text):\n    return [(0, text.index(' '), 'FIRST')]\n")
    monkeypatch.syspath_prepend(tmp_path)
    path = tmp_path / "redaction.toml"
    lines = ['keep = [" Priya "]', 'layers = ["first_word_layer.find"]', "[patterns]", r"ticket = 'T-\d+'"]
    path.write_bytes("\r\n".join(lines).encode("utf-8-sig"))

    assert Redactor.from_file(path).redact(["Look Priya, T-12"]).texts == ["[FIRST_1] Priya, [TICKET_1]"]


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        (None, "No such file"),
        ("keep = []".encode("utf-16"), "UTF-8"),
        (b"keep = [\n?", "line 2"),
        (b"kep = []", "kep: unknown key"),
        (b'keep = "Ada"', "keep: must be a list"),
        (b"patterns = 1", "patterns: must be a table"),
        (b"[patterns]\nA = 1", "patterns.A: must be a string"),
        (b"[patterns]\nA = '(?=x)'", "patterns.A: not valid RE2"),
        (b'[patterns]\nA = "\\bx"', "patterns.A: .*single quotes"),
        (b"[patterns]\n'a b' = 'x'", "patterns.a b: a kind is"),
        (b"[patterns]\nkeep = ['x']", "put keep above"),
        (b'layers = ["no_such_module.find"]', "layers: cannot import no_such_module.find"),
        (b'layers = ["math.pi"]', "layers: math.pi is not a function"),
    ],
)
def test_a_fault_names_the_file_and_the_key(tmp_path, content, fault):
    path = tmp_path / "redaction.toml"
    if content:
        path.write_bytes(content)

    with pytest.raises(ValueError, match=f"redaction.toml: .*{fault}"):
        Redactor.from_file(path)
