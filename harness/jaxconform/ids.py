"""Case ids, which spell out their law, backend and parameters."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import quote

from jaxconform.errors import InputError

# A law's area is the name of its folder, which may hold anything.
_ID = re.compile(r"([^/\n]+/[^\s/\[\]]+)\[([^\s\[\]]+)\]")
# A label never holds a colon, so this finds separators even beside labels that hold a dash.
_SEPARATOR = re.compile(r"-(?=\w+:)")


def label(value: object) -> str:
    """How a parameter value is written in ids and compared with the ledger."""
    if isinstance(value, tuple | list):
        return "(" + ",".join(label(item) for item in value) + ")"
    if value is None or type(value) in (str, bool, int, float):
        return quote(str(value), safe="+,()*") or "%00"
    raise TypeError(f"{value!r} is not a string, number, boolean, None or tuple of those")


def case_id(law: str, backend: str, params: Mapping[str, object]) -> str:
    return f"{law}[{'-'.join([backend, *(f'{axis}:{label(value)}' for axis, value in params.items())])}]"


@dataclass(frozen=True)
class ParsedId:
    law: str
    backend: str
    labels: dict[str, str]


def is_id(text: str) -> bool:
    return _ID.fullmatch(text) is not None


def parse_id(text: str) -> ParsedId:
    match = _ID.fullmatch(text)
    if match is None:
        raise InputError(f"{text!r} is not a case id, which reads AREA/LAW[BACKEND-AXIS:VALUE-...]")
    backend, *pairs = _SEPARATOR.split(match[2])
    labels = {axis: value for axis, _, value in (pair.partition(":") for pair in pairs)}
    if len(labels) != len(pairs):
        raise InputError(f"the case id {text!r} gives an axis twice")
    return ParsedId(match[1], backend, labels)
