"""The Flask application: the routes, their description, and the pages."""

from functools import cache

from flask import Flask
from flask_swagger_ui import get_swaggerui_blueprint
from werkzeug.exceptions import HTTPException
from werkzeug.middleware.proxy_fix import ProxyFix
from werkzeug.routing import BaseConverter, Map

from service.api import (
    accounts,
    audit,
    controls,
    free_rounds,
    history,
    odds,
    play,
    proofs,
    sessions,
    tables,
    traces,
    wallet,
)
from service.api.cors import CrossOrigin
from service.api.dispatch import Endpoint
from service.api.monitoring import routes as monitoring
from service.api.openapi.document import describe
from service.api.throttle import Throttle
from service.casino import Casino
from service.http.errors import refuse_http
from service.http.routing import NUMBER_PATTERN
from service.reports import (
    actions,
    balances,
    breaks,
    closed_days,
    concerns,
    hands,
    luck,
    open_hands,
    player_statement,
    players,
    reconciliation,
    rounds,
    totals,
    transfers,
)
from service.reports.feed import route as feed
from service.statements import routes as statements
from service.web import pages

_FOR_PLAY = (accounts, sessions, play, free_rounds, wallet, history, tables, odds)
_REPORTS = (
    *(reconciliation, totals, closed_days, breaks, hands, rounds, actions, luck, concerns, feed),
    *(statements, player_statement, players, open_hands, transfers, balances),
)
_FOR_STAFF = (controls, traces, proofs, audit, *_REPORTS, monitoring)
ROUTES = tuple(route for module in (*_FOR_PLAY, *_FOR_STAFF) for route in module.routes)


class _Matching(BaseConverter):
    def __init__(self, urls: Map, pattern: str) -> None:
        super().__init__(urls)
        self.regex = pattern

    def to_python(self, value: str) -> int | str:
        return int(value) if self.regex == NUMBER_PATTERN else value


def create_app(casino: Casino) -> Flask:
    app, settings = Flask(__name__, static_folder=None), casino.settings
    app.config["LONGEST_BODY"] = max(route.upload for route in ROUTES)
    app.config["FRAME_ORIGINS"] = tuple(settings.frame_origins)
    app.config["READ_BRANDS"] = lambda: casino.house.last_known().brands
    app.config["READ_TABLES"] = lambda: casino.house.current().tables.values()
    app.url_map.converters["matching"] = _Matching
    app.url_map.merge_slashes = False
    throttle = Throttle(settings.rate_limit)
    for route in ROUTES:
        endpoint = Endpoint(route, casino, throttle)
        slots = {name: f"<matching('{it}'):{name}>" for name, it in route.variables.items()}
        app.add_url_rule(
            route.path.format_map(slots), route.handler.__name__, endpoint, methods=[route.method]
        )
    app.add_url_rule("/openapi.json", "openapi", cache(lambda: describe(ROUTES)))
    docs = {"app_name": "Fortune's Tower", "layout": "BaseLayout", "validatorUrl": None}
    app.register_blueprint(get_swaggerui_blueprint("/docs", "/openapi.json", docs))
    app.add_url_rule("/docs", "docs", app.view_functions["swagger_ui.show"])
    app.register_blueprint(pages.blueprint)
    app.register_error_handler(HTTPException, refuse_http)
    if settings.cors_origins:
        app.after_request(CrossOrigin(settings.cors_origins))
    if settings.trusted_proxies:
        app.wsgi_app = ProxyFix(app.wsgi_app, x_for=settings.trusted_proxies)  # type: ignore[method-assign]
    return app
