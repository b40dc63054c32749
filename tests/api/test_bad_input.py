import pytest

from service.api.throttle import Throttle
from service.domain.events.player import Deposited
from service.http.auth import Caller, Role
from service.refusals import RateLimited
from tests.world import World, ok, refusal

JSON = "application/json"


@pytest.mark.parametrize(
    ("body", "content_type", "expected"),
    [
        (b'{"id": ', JSON, (400, "unreadable")),
        (b'{"id": NaN}', JSON, (400, "unreadable")),
        (b'{"id": "\xff"}', JSON, (400, "unreadable")),
        (b'{"id": "\\ud800"}', JSON, (400, "unreadable")),
        (b'{"id": ' + b"9" * 5000 + b"}", JSON, (400, "unreadable")),
        (b"[" * 8000 + b"]" * 8000, JSON, (400, "unreadable")),
        (b" " * 16385, JSON, (413, "too_large")),
        (b'{"id": "ada"}', "text/plain", (415, "unsupported_media_type")),
        (b'{"id": "ada"}', None, (415, "unsupported_media_type")),
        (b"", JSON, (422, "invalid_value")),
        (b"null", JSON, (422, "invalid_value")),
        (b'["ada"]', JSON, (422, "invalid_value")),
        (b'{"id": "ada\\n"}', JSON, (422, "invalid_value")),
        (b'{"id": "{ada}"}', JSON, (422, "invalid_value")),
        (b'{"id": ".ada"}', JSON, (422, "invalid_value")),
        (b'{"id": "' + b"a" * 65 + b'"}', JSON, (422, "invalid_value")),
        (b'{"id": "ada", "purse": 9}', JSON, (422, "invalid_value")),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_a_bad_body_is_refused_and_appends_nothing(world, body, content_type, expected):
    before = world.whole_log()
    answer = world.operator.open("POST", "/v1/players", data=body, content_type=content_type)
    assert refusal(answer) == expected
    assert world.whole_log() == before


def test_a_refusal_names_the_field_and_what_it_accepts(world):
    answer = world.operator.post("/v1/players/ada/deposits", amount=0, colour="red")
    assert answer.json["detail"] == (
        "amount: Must be a whole number from 1 to 1000000000000."
        " reference: Missing data for required field. colour: Unknown field."
    )


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/v1/nothing", 404),
        ("/v1/players/nobody", 404),
        ("/v1/players/a%00b", 404),
        ("/v1/players/ada%0A", 404),
        ("/v1/players/ada/hands/0", 404),
        ("/v1/players/ada/hands/" + "9" * 5000, 404),
        ("/v1/players/ada/leave", 405),
        ("/v1/players/ada/hands?limit=0", 422),
        ("/v1/players/ada/hands?limit=1001", 422),
        ("/v1/players/ada/hands?limit=1&limit=2", 422),
        ("/v1/players/ada/hands?after=x", 422),
        ("/v1/players/ada/hands?page=2", 422),
        ("/v1/players/ada/events?after=" + "9" * 5000, 422),
    ],
    ids=lambda value: repr(value)[:44],
)
def test_a_bad_address_is_a_problem_too(world, path, status):
    world.open()
    assert world.operator.get(path).status_code == status


@pytest.mark.parametrize("client_seed", ["", "x" * 65, "a\nb", "a\x00", "\u202e", 7])
def test_a_client_seed_is_1_to_64_printable_characters(world, client_seed):
    ada = world.seat()
    answer = ada.post("/hands", stake=15, client_seed=client_seed, commitment=ada.now["commitment"])
    assert refusal(answer) == (422, "invalid_value")


@pytest.mark.parametrize("text", [" héros:7 ", '"}\\', "{0.1}", "🂡" * 64, "<b>=1+1"])
def test_a_users_text_is_kept_exactly(world, text):
    ada = world.seat()
    ok(world.operator.post(f"{ada.path}/deposits", amount=1, reference=text))
    assert ada.play(client_seed=text)["fairness"]["client_seed"] == text
    assert [t["reference"] for t in ok(ada.get("/transfers", reference=text))["items"]] == [text]


@pytest.mark.parametrize("key", ["x" * 256, "clé"])
def test_a_bad_idempotency_key_is_refused(world, key):
    assert refusal(world.operator.post("/v1/players", key, id="ada")) == (422, "invalid_value")


def test_large_amounts_stay_exact_up_to_the_limit(world):
    ada = world.open(gold=1)
    world.casino.players.execute("ada", Deposited(998 * 10**12, "many", None), "test")
    ok(world.operator.post(f"{ada.path}/deposits", amount=10**12, reference="largest"))
    last = world.operator.post(f"{ada.path}/deposits", amount=10**12, reference="last")
    assert refusal(last) == (409, "purse_full")
    assert last.json["player"]["purse"] == 999_000_000_000_001


def test_each_caller_has_a_rate_of_their_own_that_starts_again_each_second():
    time = [0.0]
    throttle, ada = Throttle(2, lambda: time[0]), Caller(Role.PLAYER, "ada")
    for caller in [ada, ada, Caller(Role.PLAYER, "bob"), *[Caller(Role.OPERATOR, "ada")] * 40]:
        throttle.count(caller)
    for caller in (ada, Caller(Role.OPERATOR, "ada")):
        with pytest.raises(RateLimited):
            throttle.count(caller)
    time[0] = 1.0
    throttle.count(ada)


@pytest.mark.parametrize("path", ["/v1/tables", "/v1/me"])
def test_past_the_rate_a_stranger_is_told_when_to_retry(connection, tmp_path, clock, path):
    world = World(connection, tmp_path, clock, rate_limit=1)
    answers = (world.anyone.get(path) for _ in range(200))
    limited = next(answer for answer in answers if answer.status_code == 429)
    assert (limited.json["code"], limited.headers["Retry-After"]) == ("rate_limited", "1")


@pytest.mark.parametrize("server_marks_the_end", [True, False])
def test_a_body_short_of_its_length_is_refused_although_it_parses(world, server_marks_the_end):
    short = {"CONTENT_LENGTH": "99"} | (
        {"wsgi.input_terminated": True} if server_marks_the_end else {}
    )
    answer = world.operator.open("POST", "/v1/players", json={"id": "ada"}, environ_overrides=short)
    assert refusal(answer) == (400, "unreadable")


def test_a_crash_is_a_problem_that_shows_only_the_request_id(world, monkeypatch):
    monkeypatch.setattr(world.casino.players, "get", lambda _: 1 / 0)
    answer = world.operator.open("GET", "/v1/players/ada", {"X-Request-Id": "trace-1"})
    assert refusal(answer) == (500, "internal_server_error")
    assert ("division" in answer.text, answer.headers["X-Request-Id"]) == (False, "trace-1")
