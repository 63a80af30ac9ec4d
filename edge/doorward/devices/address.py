"""A stream's URL as people paste it.

Any part of one may be a secret: cameras take passwords before the host, in the path and in the query, and a
typing mistake can put one anywhere. So no message quotes any of it, not even the host.
"""

import ipaddress
import re
from urllib.parse import quote

from doorward.errors import InputError

SCHEMES = ("http", "https", "rtsp", "rtsps")
HOW_TO_WRITE = "In a password, write % as %25, @ as %40 and / as %2F"

_LOCATION = re.compile(r"(?P<host>\[[\w:.%]+\]|[\w.-]+)(?P<port>:[0-9]{1,5})?(?P<path>[/?].*)?", re.DOTALL)
_ESCAPED = re.compile(r"(?:[^%/?#\s]|%[0-9A-Fa-f]{2})*")
_HARMLESS = "!$&'()*+,;=:"


def may_hold_secret(source: str) -> bool:
    """Whether a source could be a URL, however mistyped."""
    return bool(re.search(r"@|:/|//|[/?&].*=|^\W*(rtsp|http)s?\b", source, re.IGNORECASE))


def stream_url(source: str, setting: str = "camera.source") -> str:
    """The URL as FFmpeg needs it, with the user name and password escaped unless they already are."""
    scheme, _, rest = source.strip().partition("://")
    scheme = scheme.lower()
    if scheme not in SCHEMES or not (reading := _split(rest)):
        raise InputError(
            f"{setting} is neither a file nor a well-formed URL. Write a URL like "
            f"rtsp://USER:PASSWORD@HOST:554/PATH, beginning with one of: {', '.join(SCHEMES)}"
        )
    login, location = reading
    path = (location["path"] or "").replace(" ", "%20")
    if scheme.startswith("http"):
        path = path.replace("#", "%23")  # FFmpeg would drop the rest, as a fragment
    credentials = ":".join(map(_escape, login.split(":", 1))) + "@" if login else ""
    return f"{scheme}://{credentials}{location['host']}{location['port'] or ''}{path}"


def _split(rest: str) -> tuple[str, re.Match[str]] | None:
    """The login and the location. The last @ parts them, unless an unmistakable host comes before it."""
    reading = None
    for start in (0, *(at.end() for at in re.finditer("@", rest))):
        login = rest[: max(0, start - 1)]
        if "/" not in login.partition(":")[0] and (location := _LOCATION.fullmatch(rest, start)):
            reading = login, location
            if _is_ip(location["host"]) or re.match(r"/[^@]*=", location["path"] or ""):
                break
    return reading


def _is_ip(host: str) -> bool:
    try:
        ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return False
    return True


def _escape(text: str) -> str:
    return quote(text, safe=_HARMLESS + "%" if _ESCAPED.fullmatch(text) else _HARMLESS)
