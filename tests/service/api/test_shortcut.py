"""With an origin configured every request goes through Flask; without, most go round it."""

import pytest

from service.api.app import create_app


@pytest.mark.parametrize("method", ["GET", "HEAD", "POST", "OPTIONS", "DELETE"])
@pytest.mark.parametrize(
    "path",
    ["/v1/tables", "/v1/tables/", "/v1//tables", "/v1/players/ada", "/v1/players/é", "/docs"],
)
def test_the_shortcut_gives_flask_s_own_answer(world, method, path):
    def answer(casino):
        client = create_app(casino).test_client()
        given = client.open(path, method=method, headers={"X-Request-Id": "one"})
        headers = {name: set(value.split(", ")) for name, value in given.headers}
        for added_for_browsers in ("Access-Control-Expose-Headers", "Vary"):
            headers.pop(added_for_browsers, None)
        headers.pop("Access-Control-Allow-Origin", None)
        return given.status, headers, given.data

    assert answer(world.casino) == answer(world.another_process(cors_origins=("https://a.test",)))
