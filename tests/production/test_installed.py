"""Installed from a wheel and from a git URL, away from the checkout, the product has every file that it needs."""

import os
import re
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path
from zipfile import ZipFile

import pytest

from tests.harness import running

CHECKOUT = Path(__file__).parents[2]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation"]


def pip(*arguments):
    done = subprocess.run([sys.executable, "-m", "pip", *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def built_wheel(folder):
    pip("wheel", *OFFLINE, "--wheel-dir", folder, CHECKOUT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    if not (CHECKOUT / ".git").exists():
        pytest.skip("this is not a git checkout")
    return f"git+{CHECKOUT.as_uri()}"


def install(source, folder, *, fetch):
    """Fetching the dependencies shows that all are declared. Otherwise they are borrowed from the tests."""
    venv.create(folder, symlinks=True)
    options = ["--constraint", CHECKOUT / "constraints.txt", "--no-compile"]
    if not fetch:
        # A plain path: the .pth files in it, one of which leads to the checkout, are not read.
        (next(folder.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
        options = [*OFFLINE, "--ignore-installed"]
    pip("--python", folder / "bin/python", "install", *options, source)


@pytest.fixture(params=[built_wheel, git_url])
def installed(request, tmp_path):
    fetch = request.param is git_url and bool(os.environ.get("CI"))
    install(request.param(tmp_path), tmp_path / "venv", fetch=fetch)
    (tmp_path / "elsewhere").mkdir()
    program = [tmp_path / "venv/bin/thinkvault"]
    with running(tmp_path / "elsewhere", program=program, DATABASE_URL="", PYTHONPATH="") as service:
        yield service


def test_it_does_the_main_job(installed, tmp_path):
    assert installed.shell("import chat; print(chat.__file__)").startswith(str(tmp_path / "venv"))
    key = installed.run("createkey", "reviewer", "--vault")

    # Finding these two names takes the English and the Chinese word lists.
    question = {"message": "Is Margaret Okafor in? 请联系王秀英。", "retain_reasoning": True}
    event, done = installed.stream("/api/chat", question, key).events()[-1]
    assert event == "done"
    assert done["message"]["content"].startswith("I am **demo**")
    (record,) = installed.call("GET", "/api/vault/records", key=key).json()["results"]
    revealed = installed.call("POST", f"/api/vault/records/{record['id']}/reveal", {"reason": "A check"}, key).json()
    assert "Is [PERSON_1] in? 请联系[PERSON_2]。" in revealed["reasoning"]

    chinese = {"Accept-Language": "zh-CN"}
    assert "登录" in installed.call("GET", "/login", headers=chinese).text
    assert "Rename conversation" in installed.call("GET", "/translations.js", headers=chinese).text
    for path in ("/login", "/api/docs"):
        files = re.findall(r'"(/static/[^"]+)"', installed.call("GET", path).text)
        assert {installed.call("GET", file).status for file in files} == {200}
    assert installed.call("GET", "/api/schema").status == 200
    assert installed.call("GET", "/readyz").json()["status"] == "ok"


def test_the_wheel_has_every_file_of_the_packages(tmp_path):
    def files_in(folder):
        paths = (CHECKOUT / folder).rglob("[!.]*")
        return {path.relative_to(CHECKOUT) for path in paths if path.is_file() and path.suffix != ".pyc"}

    wanted = files_in("chat") | files_in("project") | files_in("reasoning_vault")
    wanted |= {"project" / path for path in files_in("templates")}
    with ZipFile(built_wheel(tmp_path)) as wheel:
        assert {Path(name) for name in wheel.namelist() if ".dist-info/" not in name} == wanted
