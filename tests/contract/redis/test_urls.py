import pytest

from service.refusals import InvalidValue
from service.store.redis.transport.urls import read_url

LOGIN = {"username": "tower", "password": "p@ss,/"}


@pytest.mark.parametrize(
    ("url", "layout", "addresses", "options"),
    [
        ("redis://", "single", [("localhost", 6379)], {}),
        (" redis://db:7000/3\n", "single", [("db", 7000)], {"db": 3}),
        ("REDIS://:a@b@[::1]:7000/", "single", [("::1", 7000)], {"password": "a@b"}),
        ("redis://straße.example", "single", [("xn--strae-oqa.example", 6379)], {}),
        ("unix://:pw@/run/r.sock", "single", [], {"password": "pw", "path": "/run/r.sock"}),
        ("redis+cluster://tower:p%40ss,%2F@a:1, b", "cluster", [("a", 1), ("b", 6379)], LOGIN),
        ("redis+sentinel://a,[::1]:2/main/4", "sentinel", [("a", 26379), ("::1", 2)], {"db": 4}),
    ],
)
def test_a_url_names_a_layout_its_servers_and_a_login(url, layout, addresses, options):
    read = read_url(url)
    read.options.pop("connection_class", None)
    assert (read.layout, read.addresses, read.options) == (layout, addresses, options)


def test_sentinels_share_the_tls_options_but_not_the_login():
    read = read_url("rediss+sentinel://u:p@a/main?sentinel_password=s&ssl_ca_certs=/ca.pem")
    tls = {"ssl_ca_certs": "/ca.pem", "connection_class": read.options["connection_class"]}
    assert (read.tls, read.name) == (True, "main")
    assert read.options == tls | {"username": "u", "password": "p"}
    assert read.sentinel_options == tls | {"username": None, "password": "s"}


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("localhost:6379", "known form"),
        ("http://:secret@db", "known form"),
        ("redis://:secret/x@db", "known form"),
        ("redis://:secret#x@db", "known form"),
        ("redis://:secret?x@db", "host or a port"),
        ("redis://:secret[@db", "password or an option"),
        ("redis://:secret@db:port", "host or a port"),
        ("redis://:secret@db..example", "host or a port"),
        ("redis://:secret@a,b", "several hosts"),
        ("redis://:secret@db/main", "database number"),
        ("redis+sentinel://:secret@a", "lacks the name"),
        ("redis://:secret@db?colour=red", "colour"),
        ("redis://:secret@db?socket_timeout=soon", "password or an option"),
        ("rediss://:secret@db?ssl_cert_reqs=maybe", "cannot be used"),
    ],
)
def test_a_bad_url_is_refused_with_its_cause_and_without_its_password(url, cause):
    with pytest.raises(InvalidValue, match=cause) as refused:
        read_url(url)
    assert "secret" not in str(refused.value)
