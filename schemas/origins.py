"""Web origins and addresses as an operator types them, in the form that browsers send."""

import re
from urllib.parse import urlsplit

import idna
from urllib3.util import parse_url

_LABEL = r"(?:[\w-]|[^\x00-\x7f])+"
_ORIGIN = re.compile(
    r"(?P<scheme>[a-z][a-z0-9+.-]*)://"
    rf"(?P<subdomains>\*\.)?(?P<host>{_LABEL}(?:\.{_LABEL})*|\[[0-9a-f:.]+\])"
    r"(?P<port>:(?:[0-9]{1,5}|\*))?/?",
    re.IGNORECASE,
)
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


def read_origin(text: str) -> str:
    """Normalise an origin. `*` may stand for every origin, a host's subdomains, or the port."""
    typed = text.strip()
    if typed.lower() in ("*", "null"):  # a page from a file or a sandbox sends `null`
        return typed.lower()
    parts = _ORIGIN.fullmatch(typed)
    if not parts:
        raise ValueError(
            f"{text!r} is not an origin. Write https://example.com, with no path; or"
            " https://*.example.com for its subdomains, or http://localhost:* for any port."
        )
    scheme, subdomains, host, port = parts.groups("")
    port = "" if port == _DEFAULT_PORTS.get(scheme.lower()) else port
    return f"{scheme.lower()}://{subdomains}{ascii_host(host)}{port}"


def ascii_host(host: str) -> str:
    """A host's name as browsers look it up: by IDNA 2008, after the mapping of UTS 46.

    Python's own codec, which sockets use too, would take straße.example for strasse.example.
    """
    try:
        labels = idna.uts46_remap(host, std3_rules=False).split(".")
        return ".".join(each if each.isascii() else idna.alabel(each).decode() for each in labels)
    except idna.IDNAError as error:
        raise ValueError(f"{host!r} is no host's name: {error}. Give its xn-- form.") from None


def origin_pattern(origin: str) -> str:
    """A regular expression for the whole of any `Origin` header that `origin` admits."""
    if origin == "*":
        return "[!-~]+"
    pattern = re.escape(origin).replace(r"\*\.", r"(?:[a-z0-9_-]+\.)+")
    return pattern.replace(r":\*", "(?::[0-9]+)?")


def is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        has_host = bool(parts.hostname) and parts.port != 0 and " " not in parts.netloc
    except ValueError:
        return False
    return has_host and url.lower().startswith(("http://", "https://"))


def read_public_url(text: str) -> str:
    if "*" in text or not is_web_address(text.strip()):
        raise ValueError(f"{text!r} is not one site. Write it as https://games.example.com.")
    return read_origin(text)


def read_frame_origin(text: str) -> str:
    origin = read_origin(text)
    if origin == "null":
        raise ValueError("A browser lets no page without an origin be named as a frame's parent.")
    return origin


def read_wallet_url(text: str) -> str:
    """Validate a wallet's URL. The error does not repeat it, since it may hold a password."""
    url = text.strip()
    if not can_be_called(url) or "@" in urlsplit(url).netloc or set(url) & set("?# "):
        raise ValueError(
            "Write it as https://example.com/wallet, with no password, query or fragment."
            " Each call's name is added to its path."
        )
    return url


def can_be_called(url: str) -> bool:
    """Whether the HTTP client accepts this URL. It is stricter about hosts than `urlsplit`."""
    try:
        parse_url(url)
    except ValueError:
        return False
    return is_web_address(url)
