"""The Flask application: the routes, their description, and the pages."""

from functools import cache

from flask import Flask
from flask_swagger_ui import get_swaggerui_blueprint
from werkzeug.exceptions import HTTPException
from werkzeug.middleware.proxy_fix import ProxyFix
from werkzeug.routing import BaseConverter

from schemas.fields import NAME_PATTERN
from service.api import accounts, audit, controls, history, monitoring, odds, play, reports, tables
from service.api.cors import CrossOrigin
from service.api.dispatch import Endpoint
from service.api.errors import refuse_http
from service.api.metrics import request_metrics
from service.api.openapi import describe
from service.api.routing import NUMBERED, Route
from service.api.throttle import Throttle
from service.app.casino import Casino
from service.web import pages

ROUTES = tuple(
    route
    for module in (accounts, play, history, tables, odds, controls, audit, reports, monitoring)
    for route in module.routes
)


class _Name(BaseConverter):
    regex = NAME_PATTERN


class _Number(BaseConverter):
    regex = "[0-9]{1,15}"

    def to_python(self, value: str) -> int:
        return int(value)


def create_app(casino: Casino) -> Flask:
    app, settings = Flask(__name__, static_folder=None), casino.settings
    app.config["MAX_CONTENT_LENGTH"] = max(route.upload for route in ROUTES)
    app.url_map.converters.update(name=_Name, number=_Number)
    app.url_map.merge_slashes = False
    throttle, observe = Throttle(settings.rate_limit), request_metrics().observe
    for route in ROUTES:
        endpoint = Endpoint(route, casino, throttle, observe)
        app.add_url_rule(_rule(route), route.handler.__name__, endpoint, methods=[route.method])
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


def _rule(route: Route) -> str:
    kinds = {name: "number" if name in NUMBERED else "name" for name in route.variables}
    return route.path.format_map({name: f"<{kind}:{name}>" for name, kind in kinds.items()})
