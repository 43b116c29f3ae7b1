"""Logging in: the throttle, the second factor, and that the admin offers no way round either."""

import time
from base64 import b32decode
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from axes.models import AccessAttempt, AccessLog
from django.contrib import admin
from django.contrib.auth import get_user
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.models import F
from django.test import Client
from django.views.defaults import server_error
from django_otp.oath import totp
from django_otp.plugins.otp_totp.models import TOTPDevice

from project.pages.login import PENDING

pytestmark = pytest.mark.django_db

PASSWORD = "violet-anchor-41"
ENROL, UNENROL = "/account/security/two-step/on", "/account/security/two-step/off"


@pytest.fixture
def ada():
    return User.objects.create_superuser("ada", password=PASSWORD)


@pytest.fixture
def device(ada, settings):
    settings.OTP_TOTP_THROTTLE_FACTOR = 0  # django-otp's own pause would hide what the login throttle does
    return TOTPDevice.objects.create(user=ada)


def log_in(client, password=PASSWORD, username="ada", address="192.0.2.1", url="/login"):
    return client.post(url, {"username": username, "password": password}, REMOTE_ADDR=address)


def code_of(key, steps_ahead=0):
    return f"{totp(key, drift=steps_ahead):06}"


def wrong_code(key):
    return min({f"{n:06}" for n in range(6)} - {code_of(key, step) for step in range(-2, 3)})


def give_code(client, code):
    return client.post("/login/code", {"code": code}, REMOTE_ADDR="192.0.2.1")


def is_logged_in(client):
    return get_user(client).is_authenticated


def is_verified(client):
    return client.get("/account/security").wsgi_request.user.is_verified()


def offered_key(client):
    return b32decode(client.get(ENROL).context["key"].replace(" ", ""))


@pytest.mark.parametrize("url", ["/", "/privacy", "/account/security", ENROL, UNENROL, "/admin/", "/login/code"])
def test_strangers_are_sent_to_the_login(client, url):
    assert client.get(url, follow=True).request["PATH_INFO"] == "/login"


def test_log_in_and_out(client, ada):
    assert log_in(client, username=" ada ").url == "/"
    assert not is_verified(client)
    assert client.get("/logout").status_code == 405
    assert client.post("/logout").url == "/login"
    assert not is_logged_in(client)


def test_a_login_removes_expired_sessions(client, ada):
    log_in(Client())
    Session.objects.update(expire_date=F("expire_date") - timedelta(days=30))
    log_in(client)
    assert Session.objects.get().pk == client.session.session_key


def test_the_login_says_how_to_make_the_first_account(client):
    User.objects.create_user("has-only-a-key")
    assert "createsuperuser" in client.get("/login").text
    User.objects.create_user("ada", password=PASSWORD)
    assert "createsuperuser" not in client.get("/login").text


def test_a_form_without_its_token_is_explained(ada):
    refused = log_in(Client(enforce_csrf_checks=True))
    assert (refused.status_code, "This form has expired" in refused.text) == (403, True)


def test_the_page_for_a_crash_needs_no_request(rf):
    assert "Something went wrong" in server_error(rf.get("/")).text


class TestThrottle:
    def test_five_failures_lock_that_address_out_of_that_account_for_a_while(self, client, ada):
        assert [log_in(client, "wrong").status_code for _ in range(5)] == [200] * 4 + [429]
        refused = log_in(client)
        assert (refused.status_code, refused["Retry-After"]) == (429, "900")
        assert "15 minutes" in refused.text
        assert not is_logged_in(client)
        assert log_in(Client(), address="192.0.2.2").status_code == 302

        AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=15))
        assert log_in(client).status_code == 302
        assert not AccessAttempt.objects.exists()

    @pytest.mark.django_db(transaction=True)
    def test_guesses_sent_together_get_no_more_tries(self, ada):
        def guess(number):
            log_in(Client(), f"guess {number}")
            connection.close()

        with ThreadPoolExecutor(20) as pool:
            list(pool.map(guess, range(20)))
        assert AccessAttempt.objects.get().failures_since_start == 5

    def test_one_address_cannot_try_every_account_or_fill_the_table(self, client, ada):
        statuses = [log_in(client, "wrong", username=f"user{n}").status_code for n in range(60)]
        assert statuses == [200] * 49 + [429] * 11
        assert AccessAttempt.objects.count() == 50

    def test_many_addresses_cannot_try_one_account(self, client, ada):
        for n in range(50):
            log_in(client, "wrong", address=f"198.51.100.{n}")
        assert log_in(client).status_code == 429

    def test_records_and_logs_keep_nothing_that_was_typed(self, client, ada, caplog):
        log_in(client, password="ada", username=PASSWORD)  # the two boxes mixed up
        log_in(client, password=PASSWORD + "!")
        log_in(client)
        typed = dict.fromkeys(["old_password", "new_password1", "new_password2"], PASSWORD + "?")
        client.post("/account/security", typed)
        assert AccessAttempt.objects.count() == 2
        assert PASSWORD not in str(list(AccessAttempt.objects.values())) + caplog.text
        assert not AccessLog.objects.exists()

    def test_the_current_password_cannot_be_guessed_from_a_logged_in_browser(self, client, ada):
        log_in(client)
        new = {"new_password1": "tidal-lantern-77", "new_password2": "tidal-lantern-77"}
        for _ in range(5):
            client.post("/account/security", new | {"old_password": "wrong"})
        assert client.post("/account/security", new | {"old_password": PASSWORD}).status_code == 429
        assert User.objects.get().check_password(PASSWORD)


class TestSecondFactor:
    def test_the_password_alone_opens_nothing(self, client, device):
        assert log_in(client).url == "/login/code"
        assert not is_logged_in(client)
        assert client.get("/api/me").status_code == 401

    @pytest.mark.parametrize(
        "spelling",
        [
            str,
            lambda code: f" {code[:3]} {code[3:]} ",
            lambda code: "".join(chr(ord(digit) + 0xFEE0) for digit in code),
        ],
    )
    def test_the_code_completes_the_login(self, client, device, spelling):
        log_in(client, url="/login?next=/privacy")
        assert give_code(client, spelling(code_of(device.bin_key))).url == "/privacy"
        assert is_verified(client)

    def test_next_cannot_leave_the_site(self, client, device):
        log_in(client, url="/login?next=https://elsewhere.example/")
        assert give_code(client, code_of(device.bin_key)).url == "/"

    def test_a_code_works_once(self, client, device):
        code, other = code_of(device.bin_key), Client()
        for browser in (client, other):
            log_in(browser)
            give_code(browser, code)
        assert (is_logged_in(client), is_logged_in(other)) == (True, False)

    def test_wrong_codes_lock_out_even_if_the_password_is_given_between_them(self, client, device):
        for _ in range(5):
            log_in(client)
            give_code(client, wrong_code(device.bin_key))
        assert give_code(client, code_of(device.bin_key)).status_code == 429
        assert not is_logged_in(client)

    @pytest.mark.parametrize("change", ["time passes", "new password", "deactivated"])
    def test_a_half_finished_login_lapses(self, client, ada, device, change):
        log_in(client)
        session = client.session
        match change:
            case "time passes":
                session[PENDING] |= {"until": time.time() - 1}
            case "new password":
                ada.set_password("another")
            case "deactivated":
                ada.is_active = False
        session.save()
        ada.save()
        assert give_code(client, code_of(device.bin_key)).url == "/login"
        assert not is_logged_in(client)

    def test_enrolment_verifies_this_browser_and_logs_out_the_others(self, client, ada):
        other = Client()
        log_in(client)
        log_in(other)
        key = offered_key(client)
        assert offered_key(other) != key
        code = code_of(key)
        assert client.post(ENROL, {"old_password": PASSWORD, "code": code}).url == "/account/security"
        assert is_verified(client)
        assert not is_logged_in(other)
        assert log_in(other).url == "/login/code"
        assert give_code(other, code).status_code == 200  # used up by the enrolment
        assert client.get(ENROL).status_code == 302  # the key is never shown again

    def test_enrolment_needs_the_password_and_a_right_code(self, client, ada):
        log_in(client)
        key = offered_key(client)
        for password, code in [("wrong", code_of(key)), (PASSWORD, wrong_code(key)), (PASSWORD, "²³⁴⁵⁶⁷")]:
            assert client.post(ENROL, {"old_password": password, "code": code}).context["form"].errors
        assert not TOTPDevice.objects.exists()

    @pytest.mark.parametrize(
        ("password", "right_code", "removed"),
        [(PASSWORD, True, True), (PASSWORD, False, False), ("wrong", True, False)],
    )
    def test_removal_needs_both_factors(self, client, device, password, right_code, removed):
        log_in(client)
        give_code(client, code_of(device.bin_key))
        code = code_of(device.bin_key, 1) if right_code else wrong_code(device.bin_key)
        client.post(UNENROL, {"old_password": password, "code": code})
        assert TOTPDevice.objects.exists() != removed

    def test_an_operator_resets_it_from_the_shell(self, client, device):
        someone_elses = TOTPDevice.objects.create(user=User.objects.create_user("bo"))
        call_command("resettotp", "ada")
        assert log_in(client).url == "/"
        assert TOTPDevice.objects.get() == someone_elses
        with pytest.raises(CommandError, match="no user of this name"):
            call_command("resettotp", "nobody")


class TestAdmin:
    def test_its_login_address_takes_no_password(self, client, device):
        assert log_in(client, url="/admin/login/").url.startswith("/login?")
        assert not is_logged_in(client)

    def test_logging_in_leads_back_to_the_page_that_was_asked_for(self, client, ada):
        login_url, _ = client.get("/admin/auth/group/", follow=True).redirect_chain[-1]
        arrived = client.get(log_in(client, url=login_url).url, follow=True)
        assert (arrived.status_code, arrived.request["PATH_INFO"]) == (200, "/admin/auth/group/")
        assert client.get("/admin/login/?next=//elsewhere.example/").url == "/admin/"

    def test_an_ordinary_user_is_refused_and_not_sent_in_circles(self, client):
        client.force_login(User.objects.create_user("bo"))
        assert client.get("/admin/", follow=True).status_code == 403

    def test_it_has_no_page_for_second_factors_or_lockouts(self):
        registered = {model._meta.app_label for site in admin.sites.all_sites for model in site._registry}
        assert "auth" in registered
        assert not registered & {"otp_totp", "axes"}

    def test_its_unthrottled_password_form_is_replaced(self, client, ada):
        log_in(client)
        assert client.post("/admin/password_change/").url == "/account/security"


def test_changing_the_password_logs_out_the_other_browsers(client, ada):
    other = Client()
    log_in(client)
    log_in(other)

    def change_to(new):
        return client.post("/account/security", {"old_password": PASSWORD, "new_password1": new, "new_password2": new})

    assert "too common" in change_to("password1").text
    assert change_to("tidal-lantern-77").status_code == 302
    assert (is_logged_in(client), is_logged_in(other)) == (True, False)
    assert User.objects.get().check_password("tidal-lantern-77")
