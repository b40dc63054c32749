"""The web addresses that join this server to an operator's platform."""

from urllib.parse import urlsplit

from urllib3.util import parse_url

from schemas.origins import read_origin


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
    """The message does not repeat the text, which may hold a password."""
    url = text.strip()
    if not can_be_called(url) or "@" in urlsplit(url).netloc or set(url) & set("?# "):
        raise ValueError(
            "Write it as https://example.com/wallet, with no password, query or fragment."
            " Each call's name is added to its path."
        )
    return url


def can_be_called(url: str) -> bool:
    """The HTTP client is stricter about a host's name than `urlsplit` is."""
    try:
        parse_url(url)
    except ValueError:
        return False
    return is_web_address(url)
