"""Keeping the user's identity and secrets out of what may be published."""

import getpass
import re
import socket
from collections.abc import Mapping
from pathlib import Path

_RELEVANT = ("JAX_", "XLA_", "CUDA_VISIBLE_", "HIP_VISIBLE_", "ROCR_VISIBLE_", "PJRT_")
_SECRET_WORD = r"token|secret|passw|pwd|credential|auth|cookie|private|api_?key|access_?key|_key$|^key$"
_SECRET_PAIR = re.compile(
    rf"""((?:{_SECRET_WORD}|_key(?=[=:]))[\w-]{{0,40}}["']?[=:] ?["']?)([^\s;"']+)""", re.IGNORECASE
)
_URL_LOGIN = re.compile(r"(?<=://)[^/\s@]+@")
_SIGNED_URL = re.compile(
    r"""([?&][\w.-]*(?:sig|signature|token|credential|key|keyid|secret|password)=)[^&\s"']+""", re.IGNORECASE
)
# JAX's own messages speak of keys and tokens, so free text gets a stricter pattern than a variable.
_SECRET_IN_TEXT = re.compile(
    r"""((?:(?:api|access)[_-]?key|[a-z]_token|secret|password)["']?[=:] ?["']?|\bBearer )[\w./+~=-]{8,}""",
    re.IGNORECASE,
)
_PLAIN_SETTING = re.compile(r"[01]|true|false|on|off|yes|no|allow|warn|error", re.IGNORECASE)
_SHORTEST_SECRET = 6
# A shorter value could be part of any word, or a count as in MAX_TOKENS=512.
_SHORT_SECRET = re.compile(r"(?!\d+$)\S{3,5}")
_SURELY_SECRET = re.compile(r"(?:token|secret|password|passwd|(?:api|access|secret)_?key)$", re.IGNORECASE)
REMOVED = "<removed>"


def _is_secret(name: str, value: str) -> bool:
    """Some of JAX's options have `key` in their names."""
    named_so = re.search(_SECRET_WORD, name, re.IGNORECASE) is not None
    return named_so and name not in ("PWD", "OLDPWD") and not _PLAIN_SETTING.fullmatch(value)


def _without_signed_urls(text: str) -> str:
    return _SIGNED_URL.sub(rf"\1{REMOVED}", _URL_LOGIN.sub(REMOVED + "@", text))


def jax_variables(environ: Mapping[str, str]) -> dict[str, str]:
    """The variables that steer JAX, without those whose names suggest a secret."""
    return {
        name: _SECRET_PAIR.sub(rf"\1{REMOVED}", redact(value, environ))
        for name, value in sorted(environ.items())
        if name.startswith(_RELEVANT) and not _is_secret(name, value)
    }


def _secrets(environ: Mapping[str, str]) -> list[str]:
    """The longest first, since one may hold another."""
    found = {value for name, value in environ.items() if _is_secret(name, value)}
    for name, value in environ.items():
        if name.startswith(_RELEVANT):
            found.update(match[2] for match in _SECRET_PAIR.finditer(value) if match[2] != "Bearer")
    return sorted((each for each in found if len(each) >= _SHORTEST_SECRET), key=len, reverse=True)


def _short_secrets(environ: Mapping[str, str]) -> list[str]:
    return [
        value
        for name, value in environ.items()
        if _SHORT_SECRET.fullmatch(value) and _SURELY_SECRET.search(name) and _is_secret(name, value)
    ]


def redact(text: str, environ: Mapping[str, str]) -> str:
    """Removes the values of secret-looking variables, and what looks like a credential or a signed URL."""
    if not text:
        return text
    for secret in _secrets(environ):
        text = text.replace(secret, REMOVED)
    for secret in _short_secrets(environ):
        text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(secret)}(?![A-Za-z0-9])", REMOVED, text)
    return _SECRET_IN_TEXT.sub(rf"\1{REMOVED}", _without_signed_urls(text))


def _user_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return ""


def anonymize(text: str, environ: Mapping[str, str]) -> str:
    """Removes the values of secret-looking variables, home paths, and the host and user names."""
    text = redact(text, environ)
    if len(home := environ.get("HOME") or str(Path.home())) > 1:
        text = re.sub(rf"{re.escape(home.rstrip('/'))}(?![\w-])", "~", text)
    text = re.sub(r"/(?:home|Users)/[^/\s'\"]+", "~", text)
    host = socket.gethostname()
    for word, stand_in in ((host, "<host>"), (host.partition(".")[0], "<host>"), (_user_name(), "<user>")):
        # A name such as "jax" or "root" is also a word of the report, and identifies nobody.
        if word and word not in ("jax", "root", "cpu", "gpu", "user", "test", "localhost"):
            text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(word)}(?![A-Za-z0-9])", stand_in, text)
    return text
