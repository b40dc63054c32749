"""Take a request straight from Flask's URL map to its endpoint.

An endpoint uses none of Flask's contexts, sessions or signals, and setting them up is a sixth of a
command's cost. All else, such as a page or an unknown path, goes on to Flask. An application with
request hooks must do without this.
"""

from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Flask, Request
from werkzeug.exceptions import HTTPException

from service.api.dispatch import Endpoint


class Shortcut:
    def __init__(self, app: Flask) -> None:
        self._flask, self._views = app.wsgi_app, app.view_functions
        self._match = app.url_map.bind("").match

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        request = Request(environ, populate_request=False)
        try:
            name, path = self._match(request.path, request.method)
        except HTTPException:
            return self._flask(environ, start_response)
        if isinstance(view := self._views[name], Endpoint) and request.method != "OPTIONS":
            return view.serve(request, path)(environ, start_response)
        return self._flask(environ, start_response)
