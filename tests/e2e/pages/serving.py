"""A WSGI application on a loopback port, for as long as a test needs it."""

import threading
from contextlib import contextmanager

from werkzeug.serving import WSGIRequestHandler, make_server


class Unlogged(WSGIRequestHandler):
    def log_request(self, *_):
        pass


@contextmanager
def served(app):
    """Yields the application's address."""
    server = make_server("127.0.0.1", 0, app, threaded=True, request_handler=Unlogged)
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    try:
        yield f"http://127.0.0.1:{server.port}"
    finally:
        server.shutdown()
        server.server_close()
