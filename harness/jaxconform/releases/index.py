"""The releases of JAX on the user's package index. uv and pip read their own configuration, and are asked."""

import ast
import importlib.util
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence

from packaging.version import InvalidVersion, Version

from jaxconform.errors import InputError
from jaxconform.privacy import anonymize
from jaxconform.text import first_line

PYPI = "https://pypi.org/simple"
_RESOLVE = ("pip", "compile", "-", "--quiet", "--no-deps", "--no-header", "--no-annotate")


def _find_pip() -> list[str] | None:
    if importlib.util.find_spec("pip"):
        return [sys.executable, "-P", "-m", "pip"]
    program = shutil.which("pip")
    return [program] if program else None


def find_uv() -> list[str]:
    if importlib.util.find_spec("uv"):
        return [importlib.import_module("uv").find_uv_bin()]
    if program := shutil.which("uv"):
        return [program]
    raise InputError(
        "this command needs uv to build environments. "
        "Get it with: pip install 'jaxconform[sweep]', or pip install uv"
    )


def _ask(
    command: Sequence[str], environ: Mapping[str, str], text: str = ""
) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, input=text, env=environ, capture_output=True, text=True, errors="replace")


def _complaint(done: subprocess.CompletedProcess[str]) -> str:
    return anonymize(
        re.sub(r"(?<=://)[^/\s@]+@", "", first_line(done.stderr or done.stdout, 400)), os.environ
    )


def _uvs_indexes(environ: Mapping[str, str]) -> list[str]:
    """Its default one first."""
    done = _ask([*find_uv(), *_RESOLVE, "--emit-index-url", f"--python={sys.executable}"], environ)
    if done.returncode:
        raise InputError(f"uv cannot read its configuration: {_complaint(done)}")
    return re.findall(r"^--(?:extra-)?index-url (\S+)", done.stdout, re.MULTILINE)


def _pips_index(environ: Mapping[str, str]) -> str | None:
    if (pip := _find_pip()) is None:
        return environ.get("PIP_INDEX_URL")
    done = _ask([*pip, "config", "list"], environ)
    if done.returncode:
        raise InputError(f"pip cannot read its configuration: {_complaint(done)}")
    values = dict(re.findall(r"^(\S+)\.index-url=(.*)$", done.stdout, re.MULTILINE))
    named = (
        ast.literal_eval(values[section]) for section in (":env:", "install", "global") if section in values
    )
    return next(named, None)


def index_for_uv(environ: Mapping[str, str]) -> str:
    """The mirror that only pip was told of, which uv has to be given. It is empty if uv needs no help."""
    return (_pips_index(environ) or "") if _uvs_indexes(environ) == [PYPI] else ""


def index_url(environ: Mapping[str, str]) -> str:
    return index_for_uv(environ) or next(iter(_uvs_indexes(environ)), PYPI)


def uv_environment(index: str, nightly_index: str | None = None) -> dict[str, str]:
    env = dict(os.environ)
    if index:
        env["UV_DEFAULT_INDEX"] = index
        env.pop("UV_INDEX_URL", None)
    if nightly_index:
        env["UV_INDEX"] = f"{nightly_index} {env.get('UV_INDEX', '')}".strip()
        # uv would otherwise take JAX from the first index alone, and so miss the releases.
        env["UV_INDEX_STRATEGY"] = "unsafe-best-match"
    return env


def list_releases(
    url: str, low: Version | None = None, high: Version | None = None, nightly_index: str | None = None
) -> list[Version]:
    """Oldest first, from `low` to `high`, with none that is yanked. An empty `url` leaves the index to uv.

    uv lists nothing, so it is asked for the newest release, and then for the newest but those.
    """
    env = uv_environment(url, nightly_index)
    policy = "allow" if nightly_index else "disallow"
    # No release has an upper bound on Python, so a late one admits them all.
    command = [*find_uv(), *_RESOLVE, "--python-version=3.14", f"--prerelease={policy}"]
    bounds = [f"{sign}{bound}" for sign, bound in ((">=", low), ("<=", high)) if bound]
    found: list[Version] = []
    while True:
        # "<0.9.1" would also leave out the nightlies before 0.9.1.
        below = [f"<={found[-1]}", f"!={found[-1]}"] if found else []
        done = _ask(command, env, f"jax{','.join([*bounds, *below])}")
        match = re.search(r"^jax==(\S+)", done.stdout, re.MULTILINE)
        if match is None or Version(match[1]) in found:
            break
        found.append(Version(match[1]))
    if done.returncode and "No solution found" not in done.stderr:
        raise InputError(f"uv cannot list the releases of JAX: {_complaint(done)}")
    if not found and not bounds:
        raise InputError(f"the package index lists no release of JAX: {_complaint(done)}")
    return sorted(found)


def parse_release(text: str) -> Version:
    try:
        return Version(text)
    except InvalidVersion:
        raise InputError(f"{text!r} is not a release number such as 0.6.2") from None
