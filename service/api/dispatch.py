"""Every request's steps: identify, throttle, authorize, validate, confine, answer and log."""

import random
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import flask
import msgspec
from flask import Request, Response
from werkzeug.exceptions import HTTPException, InternalServerError

from service.api.monitoring.request_metrics import request_metrics
from service.api.reading import read_bytes, read_json, read_key, read_query
from service.api.throttle import Throttle
from service.casino import Casino
from service.http.auth import ANYONE, Caller, Role, authorize, has_staff_key, identify
from service.http.errors import refuse, refuse_http
from service.http.routing import JSON, Call, File, Route
from service.http.scoping import check_scoping, confine
from service.refusals import Refusal, Unauthorized, Unavailable
from service.telemetry import log_request

_REQUEST_ID = re.compile(r"[A-Za-z0-9._-]{1,64}")


class Endpoint:
    """The Flask view of one route."""

    def __init__(self, route: Route, casino: Casino, throttle: Throttle) -> None:
        self._route, self._casino, self._throttle = route, casino, throttle
        self._identify = partial(identify, casino.house, casino.tokens, casino.clock)
        self._observe = request_metrics().observe

    def __call__(self, **path: Any) -> Response:
        started = time.perf_counter()
        # `flask.request` is a proxy, and each use of it is slow.
        request: Request = flask.request.environ["werkzeug.request"]
        caller: Caller | None = None
        trouble: dict[str, Any] = {}
        try:
            caller = self._caller(request)
            authorize(caller, self._route.allow, path.get("id"))
            check_scoping(caller, self._route.scoping)
            call = self._read(request, caller)
            confine(call, self._route, path.get("id"))
            response = self._answer(call, path)
        except Refusal as refusal:
            response = refuse(refusal, self._detail(refusal, request, caller))
            trouble = {"code": refusal.code}
            if isinstance(refusal, Unavailable):
                trouble["detail"] = str(refusal)
        except Exception as crash:  # noqa: BLE001 - logged and counted like any other answer
            response = refuse_http(
                crash if isinstance(crash, HTTPException) else InternalServerError()
            )
            trouble = {"code": response.get_json()["code"], "exc_info": crash}
        seconds = time.perf_counter() - started
        with suppress(Exception):  # a command may be stored by now, so its answer must go out
            self._observe(self._route, response.status_code, trouble.get("code"), seconds)
        self._log(request, response, caller, ms=round(seconds * 1000, 2), **trouble)
        return response

    def _caller(self, request: Request) -> Caller:
        stranger = Caller(Role.ANYONE, request.remote_addr or "")
        authorization = request.environ.get("HTTP_AUTHORIZATION", "")
        try:
            caller = stranger if self._route.allow is ANYONE else self._identify(authorization)
        except Unauthorized:
            self._throttle.count(stranger)
            raise
        self._throttle.count(caller)
        return caller

    def _detail(self, refusal: Refusal, request: Request, caller: Caller | None) -> str:
        """What this caller is told of a refusal. Only staff get the advice that is for them."""
        if refusal.for_players is None:
            return str(refusal)
        casino, authorization = self._casino, request.environ.get("HTTP_AUTHORIZATION", "")
        if authorization and caller and caller.role is Role.ANYONE:
            with suppress(Refusal):
                casino.house.current()  # a public route may never have read it
        # The cause may be that Redis is away, and then no caller could be identified.
        is_staff = has_staff_key(casino.house.last_read, casino.clock, authorization)
        return str(refusal) if is_staff else refusal.for_players

    def _read(self, request: Request, caller: Caller) -> Call:
        route, query = self._route, read_query(request, self._route.query_schema)
        if route.method == "GET":
            return Call(self._casino, caller, {}, query, b"", None)
        if route.upload:
            return Call(self._casino, caller, {}, query, read_bytes(request, route.upload), None)
        body = read_json(request, route.body_schema)
        return Call(self._casino, caller, body, query, b"", read_key(request))

    def _answer(self, call: Call, path: Mapping[str, Any]) -> Response:
        answer = self._route.handler(call, *(path[name] for name in self._route.variables))
        if isinstance(answer, File):
            answer = Response(answer.content, content_type=answer.content_type)
        else:
            answer = Response(msgspec.json.encode(answer), self._route.status, content_type=JSON)
        for header in call.headers.items():
            answer.headers.add(*header)
        return answer

    def _log(
        self, request: Request, response: Response, caller: Caller | None, **more: Any
    ) -> None:
        """Log the request, without its query or body: they may hold a seed or a key."""
        given = request.environ.get("HTTP_X_REQUEST_ID", "")
        request_id = given if _REQUEST_ID.fullmatch(given) else random.randbytes(8).hex()
        response.headers.add("X-Request-Id", request_id)
        log_request(
            request_id=request_id,
            method=request.method,
            path=request.path,
            status=response.status_code,
            caller=caller and f"{caller.role}:{caller.name}",
            **more,
        )
