"""Reading text that users wrote, and making JAX's messages safe to store."""

import codecs
import os
import re
from pathlib import Path

from jaxconform.errors import InputError

MESSAGE_LIMIT = 8_000
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def clean(text: str, limit: int = MESSAGE_LIMIT) -> str:
    """Cuts the middle of a long text, and escapes what XML, UTF-8 or a terminal cannot carry."""
    if len(text) > limit:
        kept = limit // 2 - 25
        text = f"{text[:kept]}\n[... {len(text) - 2 * kept} characters cut ...]\n{text[-kept:]}"
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def read_ends(path: Path, limit: int = MESSAGE_LIMIT - 500) -> str:
    """A log of any size and any bytes, less its middle if it is long."""
    with open(path, "rb") as file:
        raw = file.read(limit)
        if (cut := os.fstat(file.fileno()).st_size - limit) > 0:
            file.seek(limit // 2 + cut)
            raw = raw[: limit // 2] + b"\n[... %d bytes cut ...]\n" % cut + file.read(limit // 2)
    return clean(raw.decode(errors="backslashreplace"))


def first_line(text: str, limit: int = 200) -> str:
    """The start of a message on one line. NumPy's assertions put their point after a line break."""
    line = " ".join(text[: 4 * limit].split())
    return line if len(line) <= limit else line[: limit - 3] + "..."


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def decode(raw: bytes, errors: str = "strict") -> str:
    wide = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return raw.decode("utf-16" if wide else "utf-8-sig", errors)


def read_text(path: Path, what: str) -> str:
    """Reads a file whatever its byte order mark and line ends. `what` names it in errors."""
    try:
        text = decode(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {what} {path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise InputError(f"{what} {path} is not UTF-8 text (byte {error.start}); save it as UTF-8") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")
