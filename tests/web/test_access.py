import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from doorward.daemon import console_address
from doorward.errors import InputError
from doorward.settings import ConsoleSettings
from doorward.store import password
from doorward.web import throttle
from support.console import PASSWORD, Visitor
from support.stored import enrolment


def routes(app, method):
    for rule in app.url_map.iter_rules():
        if method in rule.methods and rule.endpoint not in ("login", "static"):
            yield re.sub(r"<any\((\w+).*?>", r"\1", rule.rule).replace("<int:number>", "1")


def test_every_route_needs_a_login(app, door, store):
    store.people.add("Ada", enrolment())
    stranger = Visitor(app)
    answers = [(path, stranger.get(path)) for path in routes(app, "GET")]
    answers += [(path, stranger.post(path)) for path in routes(app, "POST")]
    assert len(answers) > 15
    for path, answer in answers:
        assert (answer.status_code, answer.location) in ((401, None), (303, "/login")), path
    assert (door.unlocks, door.looks) == ([], 0)
    assert not store.people.get("Ada").suspended


def test_every_change_needs_the_token_and_our_own_origin(app, owner, door):
    for path in ["/login", *routes(app, "POST")]:
        for headers in (
            {},
            {"X-CSRF-Token": Visitor(app).token},
            {"X-CSRF-Token": "é"},
            {"X-CSRF-Token": owner.token, "Origin": "http://localhost:81"},
            {"X-CSRF-Token": owner.token, "Origin": "null"},
        ):
            assert owner.client.post(path, headers=headers).status_code == 403, (path, headers)
    assert door.unlocks == []
    assert (
        owner.client.post(
            "/api/unlock", data={"stamp": 1.0}, headers={"X-CSRF-Token": owner.token}
        ).status_code
        == 200
    )


@pytest.mark.parametrize(
    "host", ["rebound.example", "localhost.example", "127.0.0.1.example", "192.0.2.1", "["]
)
def test_a_foreign_host_name_is_refused(app, host):
    for path in ("/login", "/static/page.js", "/api/view"):
        assert app.test_client().get(path, environ_overrides={"HTTP_HOST": host}).status_code == 400


def test_on_the_network_it_answers_to_addresses_and_its_own_names():
    settings = ConsoleSettings(host="0.0.0.0", names=("Door.example",))
    for name in ("192.0.2.1", "2001:db8::1", "door.example", *console_address.own_names()):
        assert console_address.answers_to(settings, name)
    assert not console_address.answers_to(settings, "rebound.example")


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.1", "door.example"])
def test_the_network_needs_tls(door, host):
    with pytest.raises(InputError, match="doorward console tls"):
        console_address.check(door.home, ConsoleSettings(host=host))


def test_without_a_password_nobody_gets_in(app, store):
    store.secrets.set(password.SECRET, None)
    assert {Visitor(app).log_in(phrase).status_code for phrase in ("", PASSWORD)} == {401}


def test_the_password_is_stored_hashed_and_accents_may_be_spelt_either_way(app, store):
    password.change(store, "cafe\u0301 on the corner")
    assert password.stored(store).startswith(b"scrypt:")
    assert Visitor(app).log_in("caf\u00e9 on the corner").status_code == 303


def test_guessing_is_stopped_and_audited_once(app, store, owner):
    guesser = Visitor(app, "127.0.0.2")
    assert [guesser.log_in(f"guess {n}").status_code for n in range(6)] == [401] * 5 + [429]
    refused = guesser.log_in(PASSWORD)
    assert refused.status_code == 429 and int(refused.headers["Retry-After"]) > 0
    assert [event.details for event in store.log.query("login_refused")] == [{"from": "127.0.0.2"}]
    assert owner.get("/people").status_code == 200
    assert Visitor(app).log_in().status_code == 303


@given(st.lists(st.tuples(st.sampled_from("abcdef"), st.floats(0, 20)), min_size=40))
def test_no_window_ever_holds_more_tries_than_allowed(tries):
    now, allowed = 0.0, []
    limits = throttle.LoginThrottle(lambda: now)
    for address, pause in tries:
        now += pause
        if limits.spend(address) == 0:
            allowed.append((now, address))
            recent = [source for at, source in allowed if at + throttle.WINDOW_SECONDS > now]
            assert len(recent) <= throttle.IN_ALL and recent.count(address) <= throttle.PER_ADDRESS
    now += throttle.WINDOW_SECONDS + 1
    assert limits.spend("a") == 0


def test_a_copied_cookie_dies_with_the_logout(app, owner):
    copy = Visitor(app)
    copy.client.set_cookie("doorward", owner.client.get_cookie("doorward").value)
    assert copy.get("/api/view").status_code == 200
    owner.post("/logout")
    assert copy.get("/api/view").status_code == 401


def test_a_new_password_logs_everyone_out(owner, store):
    password.change(store, "another long password")
    assert owner.get("/api/view").status_code == 401


def test_pages_are_private_and_load_nothing_from_elsewhere(owner):
    cookie = owner.client.get_cookie("doorward")
    assert cookie.http_only and cookie.same_site == "Strict"
    for path in ("/", "/people", "/enrol", "/events", "/health", "/missing"):
        page = owner.get(path)
        policy = page.headers["Content-Security-Policy"]
        assert (
            "default-src 'none'" in policy and "unsafe" not in policy and "frame-ancestors 'none'" in policy
        )
        assert page.headers["Cache-Control"] == "no-store"
        assert "//" not in page.text
