"""A web origin as an operator types it, turned into the form that browsers send."""

import re

_ORIGIN = re.compile(
    r"(?P<scheme>[a-z][a-z0-9+.-]*)://"
    r"(?P<subdomains>\*\.)?(?P<host>[\w-]+(?:\.[\w-]+)*|\[[0-9a-f:.]+\])"
    r"(?P<port>:(?:[0-9]{1,5}|\*))?/?"
)
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


def read_origin(text: str) -> str:
    """`*` may stand for every origin, for the subdomains of a host, or for the port."""
    typed = text.strip().lower()
    if typed in ("*", "null"):  # a page from a file or a sandbox sends `null`
        return typed
    parts = _ORIGIN.fullmatch(typed)
    if not parts:
        raise ValueError(
            f"{text!r} is not an origin. Write https://example.com, with no path; or"
            " https://*.example.com for its subdomains, or http://localhost:* for any port."
        )
    scheme, subdomains, host, port = parts.groups("")
    port = "" if port == _DEFAULT_PORTS.get(scheme) else port
    return f"{scheme}://{subdomains}{host.encode('idna').decode()}{port}"


def origin_pattern(origin: str) -> str:
    """A regular expression for the whole of any `Origin` header that `origin` admits."""
    if origin == "*":
        return "[!-~]+"
    pattern = re.escape(origin).replace(r"\*\.", r"(?:[a-z0-9_-]+\.)+")
    return pattern.replace(r":\*", "(?::[0-9]+)?")
