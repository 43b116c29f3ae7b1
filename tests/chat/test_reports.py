import csv
import io
import json
from datetime import date
from decimal import Decimal

import pytest
from django.contrib.auth.models import Group, User
from django.core.management import call_command

from chat.models import DailyUsage


@pytest.fixture
def ann(db):
    ann, sly = User.objects.create_user("ann"), User.objects.create_user("+SUM(A1)")
    ann.groups.add(Group.objects.create(name="销售"))
    for user, day, model, cost in [
        (ann, date(2026, 12, 30), "a", Decimal("0.1")),
        (ann, date(2026, 12, 31), "a", Decimal("0.2")),
        (sly, date(2027, 1, 1), "b", None),
    ]:
        DailyUsage.objects.create(user=user, day=day, model=model, turns=1, input_tokens=10, cost=cost)
    return ann


def usage(client, **query):
    rows = client.get("/api/usage", query).json()["results"]
    return [(*(row[name] for name in query["group_by"].split(",")), row["turns"], row["cost"]) for row in rows]


def test_groupings(ann, admin_client):
    assert usage(admin_client, group_by="month") == [("2026-12", 2, 0.3), ("2027-01", 1, None)]
    assert usage(admin_client, group_by="group,model") == [(None, "b", 1, None), ("销售", "a", 2, 0.3)]
    assert usage(admin_client, group_by="day", to="2026/12/31", **{"from": "2026-12-31"}) == [("2026-12-31", 1, 0.2)]
    assert usage(admin_client, group_by="user", mine="true") == []


def test_a_user_sees_only_their_own(ann, client):
    client.force_login(ann)
    assert usage(client, group_by="user") == [("ann", 2, 0.3)]


@pytest.mark.parametrize("query", [{"group_by": "colour"}, {"from": "01/02/2027"}, {"format": "xml"}])
def test_a_bad_query_names_its_field(admin_client, query):
    assert admin_client.get("/api/usage", query).json()["error"]["message"].startswith(next(iter(query)))


def test_csv_keeps_names_as_text(ann, admin_client):
    content = admin_client.get("/api/usage", {"group_by": "user", "format": "csv"}).content
    assert content.startswith(b"\xef\xbb\xbf")
    rows = csv.DictReader(io.StringIO(content.decode("utf-8-sig")))
    assert [(row["user"], row["cost"]) for row in rows] == [("'+SUM(A1)", ""), ("ann", "0.3")]


def test_the_command(ann, capsys):
    call_command("usage", "--group-by", "Model", "--to", "2026-12-31")
    assert [(row["model"], row["cost"]) for row in json.loads(capsys.readouterr().out)["results"]] == [("a", 0.3)]
