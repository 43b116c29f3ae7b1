import os

import pytest
from django.core.exceptions import ImproperlyConfigured

from project.environment import load_env_file, positive, read, switch, time_zone


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {"ALREADY": "set"})

    def load(content):
        (tmp_path / ".env").write_bytes(content)
        load_env_file(tmp_path / ".env")

    return load


@pytest.mark.parametrize(
    "content",
    [b"SIZE=4", b"\xef\xbb\xbfSIZE=4\r\n", b"  size = 4  # four\n", b"export SIZE='4'\n\n", b"SIZE=3\nSIZE=4\n"],
)
def test_a_file_as_people_write_it(load, content):
    load(content)
    assert read("SIZE", positive, 10) == 4


def test_the_environment_wins_and_blank_is_unset(load):
    load(b"ALREADY=file\nSIZE=\n")
    assert (read("ALREADY", str, ""), read("SIZE", positive, 10)) == ("set", 10)


@pytest.mark.parametrize(("content", "cause"), [(b"A=1\nSIZE: 4\n", "line 2"), ("A=1".encode("utf-16"), "UTF-8")])
def test_a_bad_file_names_the_cause(load, content, cause):
    with pytest.raises(ImproperlyConfigured, match=cause):
        load(content)


@pytest.mark.parametrize("parse", [positive, switch, time_zone])
def test_a_bad_value_names_its_variable(load, parse):
    load(b"SIZE=ten")
    with pytest.raises(ImproperlyConfigured, match=r"SIZE.*'ten'"):
        read("SIZE", parse, None)
