"""Offering the absl flags on pytest's command line. pytest only gathers them; absl parses them."""

import argparse
import os
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pytest

from jaxconform.errors import InputError
from jaxconform.flags import Settings, SuiteFlags, parse_settings
from jaxconform.ids import is_id
from jaxconform.locations import CASES, INSTALLED, overlays_beside

_DEST = "jaxconform_flags"
_BOOLEAN_VALUES = ("true", "false", "True", "False", "t", "f", "1", "0")


class _Gather(argparse.Action):
    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
        flag = option_string if self.nargs == 0 else f"{option_string}={values}"
        setattr(namespace, _DEST, [*(getattr(namespace, _DEST, None) or []), flag])


def add_options(parser: pytest.Parser) -> None:
    group = parser.getgroup("jaxconform")
    gather: dict[str, Any] = {"action": _Gather, "dest": _DEST}
    group.addoption("--flagfile", metavar="PATH", help="Read flags from a file, one on each line.", **gather)
    laws = "Add your own laws, with the known.toml beside them."
    group.addoption("--laws", metavar="PATH", action="append", type=Path, default=[], help=laws)
    values = SuiteFlags().values
    for name in values:
        if not values[name].boolean:
            group.addoption(f"--{name}", metavar="VALUE", help=values[name].help, **gather)
            continue
        group.addoption(f"--{name}", nargs=0, help=values[name].help, **gather)
        # An optional value would swallow the path after the flag, so each spelling is an option of its own.
        spellings = [f"--no{name}", *(f"--{name}={value}" for value in _BOOLEAN_VALUES)]
        group.addoption(*spellings, nargs=0, help=argparse.SUPPRESS, **gather)


def settings_of(config: pytest.Config) -> Settings:
    cases = [f"--case={argument}" for argument in _positional(config) if is_id(argument)]
    known = [f"--known={file}" for file in overlays_beside(config.getoption("laws"))]
    return parse_settings([*known, *(config.getoption(_DEST) or []), *cases], os.environ)


def report_dir_of(config: pytest.Config) -> Path:
    """It is needed even if another flag is wrong, so that an earlier report does not outlast the refusal."""
    try:
        return settings_of(config).report_dir
    except InputError:
        own = [flag for flag in config.getoption(_DEST) or [] if flag.startswith("--report_dir=")]
        return parse_settings(own, {}).report_dir.absolute()


def selection_of(config: pytest.Config) -> str:
    """Those of pytest's own flags that leave cases out."""
    option = vars(config.option).get
    words = [
        *(["-k", config.option.keyword] if option("keyword") else []),
        *(["-m", config.option.markexpr] if option("markexpr") else []),
        *(f"--deselect={prefix}" for prefix in option("deselect") or []),
        *(["--lf"] if option("lf") else []),
        *(["--sw"] if option("stepwise") else []),
    ]
    return shlex.join(words)


def _positional(config: pytest.Config) -> Sequence[str]:
    return config.getoption("file_or_dir") or []


def roots_of(config: pytest.Config) -> list[Path]:
    """The files and folders to take laws from. A checkout stands for its cases."""
    roots = []
    for argument in _positional(config):
        if is_id(argument):
            continue
        path = (config.invocation_params.dir / argument).resolve()
        if not path.exists() and Path(argument).parts[:1] == (CASES.name,):
            path = CASES.parent / argument  # The docs name files as in a checkout.
        if not path.exists():
            raise InputError(
                f"there is no file or folder {argument}; pick single laws with --test_targets=REGEX"
            )
        roots.append(CASES if not INSTALLED and path == CASES.parent else path)
    added = [(config.invocation_params.dir / path).resolve() for path in config.getoption("laws")]
    if missing := [path for path in added if not path.exists()]:
        raise InputError(f"--laws names {missing[0]}, which is no file or folder")
    return list(dict.fromkeys([*(roots or [CASES]), *added]))
