"""The application is an ordinary Flask one, so hooks, signals and extensions see every request."""

import flask
import pytest

from service.api.app import create_app
from tests.world import Api, refusal


@pytest.fixture
def app(world):
    return create_app(world.casino)


def test_hooks_and_signals_run_around_a_command(world, app):
    seen = []
    app.before_request(lambda: seen.append(flask.request.endpoint))
    app.after_request(lambda response: seen.append(response.status_code) or response)
    app.teardown_request(lambda error: seen.append("request ended"))
    app.teardown_appcontext(lambda error: seen.append("context ended"))
    with flask.request_finished.connected_to(lambda *_, **__: seen.append("signal"), app):
        Api(app, world.credentials["operator"]).post("/v1/players", id="ada")
    assert seen == ["open_account", 201, "signal", "request ended", "context ended"]


def test_a_hook_may_refuse_a_request(world, app):
    app.before_request(lambda: flask.abort(403))
    before = world.whole_log()
    answer = Api(app, world.credentials["operator"]).post("/v1/players", id="ada")
    assert (refusal(answer), world.whole_log()) == ((403, "forbidden"), before)


def test_a_hook_may_read_the_body_and_rewrite_the_answer(world, app):
    @app.before_request
    def remember():
        flask.g.sent = flask.request.json["id"]

    @app.after_request
    def rewrite(response):
        response.set_data(f"{flask.g.sent} {response.json['player']['id']}")
        return response

    headers = {"Authorization": f"Bearer {world.credentials['operator']}"}
    assert (
        app.test_client().post("/v1/players", json={"id": "ada"}, headers=headers).text == "ada ada"
    )


def test_an_extension_may_keep_a_session(app):
    app.secret_key = "secret"
    app.before_request(lambda: flask.session.update(seen=True))
    assert app.test_client().get("/healthz").headers["Set-Cookie"].startswith("session=")
