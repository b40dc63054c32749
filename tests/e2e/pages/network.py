"""What lies between the browser and the API, for a test to cut or to corrupt."""

import socket
import threading

from werkzeug import Request, Response


class Network:
    """WSGI middleware. `once(ending, fault)` meets the next POST to a path with that ending.

    A fault is given a function that passes the request on, and gives the response. While `cut` is
    set, no POST arrives, and while `down` is, no request at all. Clear `flowing`, and all hang.
    `seen` lists every request's URL.
    """

    def __init__(self, app):
        self.app, self.seen, self._faults = app, [], {}
        self.cut = self.down = False
        self.flowing = threading.Event()
        self.flowing.set()

    def once(self, ending, fault):
        self._faults[ending] = fault

    def forge(self, ending, change):
        """Lets `change` edit the hand in the next answer."""

        def lie(forward):
            result = forward().json
            change(result["hand"])
            return self.app.json.response(result)

        self.once(ending, lie)

    def lose_answer(self, ending, meanwhile=lambda: None):
        """The next request arrives, but a gateway answers it with an error page."""

        def lose(forward):
            forward()
            meanwhile()
            return Response("<h1>Bad gateway</h1>", 502, mimetype="text/html")

        self.once(ending, lose)

    def __call__(self, environ, start_response):
        request = Request(environ)
        self.seen.append(request.url)
        self.flowing.wait(30)
        if self.down or (self.cut and request.method == "POST"):
            environ["werkzeug.socket"].shutdown(socket.SHUT_RDWR)
            raise ConnectionError
        if request.method != "POST":
            return self.app(environ, start_response)
        fault = self._faults.pop(request.path.rpartition("/")[2], lambda forward: forward())
        return fault(lambda: Response.from_app(self.app, environ))(environ, start_response)
