import json
import re

from ops.example.app import create_app
from service.wallet.signing import new_secret
from tests.e2e.pages.serving import served
from tests.seamless import seamless_world
from tests.world import Api, ok


def test_the_example_gives_its_money_away_on_loopback_alone(tmp_path):
    client = create_app(data_dir=str(tmp_path), secret=new_secret()).test_client()
    answers = [
        client.post("/players", data={"name": "Ada"}, environ_base={"REMOTE_ADDR": caller})
        for caller in ("127.0.0.1", "192.0.2.1")
    ]
    assert [answer.status_code for answer in answers] == [200, 403]


def test_a_reload_of_the_games_page_goes_on_with_its_session(connection, tmp_path, clock):
    with seamless_world(connection, tmp_path, clock) as world, served(world.app) as game:
        (tmp_path / "credentials.json").write_text(json.dumps(world.credentials))
        lobby = create_app(game, str(tmp_path), new_secret()).test_client()

        def seconds_played(page):
            token = re.search(r'#token=([^"]+)', lobby.get(page).text)[1]
            return ok(Api(world.app, token).get("/v1/me"))["session"]["seconds"]

        first, second = (
            lobby.post("/play", data={"name": "Ada", "table": "ruby"}).location for _ in range(2)
        )
        assert seconds_played(first) == 0
        clock.advance(seconds=90)
        assert [seconds_played(first), seconds_played(second)] == [90, 0]
        lobby.post("/erase", data={"name": "Ada"})
        assert lobby.get(first).location == "/"
