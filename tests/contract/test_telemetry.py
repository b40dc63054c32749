import json

from service.clock import now
from service.telemetry import log_request


def test_a_request_is_one_line_of_json_whatever_its_text(capfd):
    before = now()
    log_request(status=404, path='/\n{"level":"error"}')
    (line,) = capfd.readouterr().err.splitlines()
    logged = json.loads(line)
    assert before <= logged.pop("at") <= now()
    assert logged == {
        "status": 404,
        "path": '/\n{"level":"error"}',
        "event": "request",
        "level": "info",
    }
