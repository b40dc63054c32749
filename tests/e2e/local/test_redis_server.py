from contextlib import closing

import pytest
import redis

from ops.errors import CouldNotRun
from ops.local.folder import DataFolder
from ops.local.redis_server import borrowed_redis
from service.store.redis.keys import keys_of
from tests.chaos.layouts import Local, Single
from tests.chaos.nodes import tear
from tests.servers import running

STREAM = keys_of(0).stream
TWO_WRITES = "for n = 1, 2 do redis.call('XADD', KEYS[1], '*', 'e', ARGV[1]) end"


def write(node, text):
    node.ask("EVAL", TWO_WRITES, 1, STREAM, text)


def stored(node):
    return [fields[1] for _, fields in node.ask("XRANGE", STREAM, "-", "+")]


def restart_twice(node):
    node.start()
    write(node, "between")
    node.kill()
    node.start()


def test_a_torn_file_loses_nothing_that_is_answered_after_it(tmp_path):
    with running(Local, tmp_path) as servers:
        (node,) = servers.nodes
        write(node, "before")
        node.kill()
        tear(node.folder)
        restart_twice(node)
        assert stored(node) == [b"before", b"before", b"between", b"between"]


def test_a_deployed_redis_refuses_a_torn_file_until_it_is_repaired(tmp_path):
    with running(Single, tmp_path) as servers:
        (node,) = servers.nodes
        write(node, "before")
        node.kill()
        tear(node.folder)
        with pytest.raises(CouldNotRun, match="check-aof"):
            node.start()
        servers.repair(node)
        restart_twice(node)
        assert stored(node) == [b"before", b"before", b"between", b"between"]


def test_a_folder_is_given_a_redis_only_if_it_names_no_other(tmp_path):
    folder = DataFolder(tmp_path / "new")
    with borrowed_redis(folder, "", create=True) as url, closing(redis.from_url(url)) as client:
        assert client.config_get("dir") == {"dir": str(folder.redis)}
    elsewhere = DataFolder(tmp_path)
    elsewhere.save_credentials({"redis_url": "redis://db"})
    with borrowed_redis(elsewhere, "", create=True) as url:
        assert (url, elsewhere.redis.exists()) == ("redis://db", False)
