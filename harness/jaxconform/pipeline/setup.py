"""Everything that is settled before the first case runs, and so every refusal of bad input."""

import dataclasses
import os
from collections.abc import Sequence
from pathlib import Path

from jaxconform.errors import InputError
from jaxconform.execute.backends import Discovery, accounting_for_gpus, discover
from jaxconform.execute.environment import base_environment, ignored_variables
from jaxconform.execute.executor import Seat
from jaxconform.execute.inventory import read_inventory
from jaxconform.execute.processes import ChildLost, Zygote
from jaxconform.execute.user_settings import changed_options, describe_changes, device_notes, refuse_unsound
from jaxconform.flags import Settings
from jaxconform.ids import parse_id
from jaxconform.ledger.entries import Ledger
from jaxconform.ledger.files import load_ledger
from jaxconform.locations import CASES
from jaxconform.sample.plan import Plan, make_plan


class MissingBackend(InputError):
    def __init__(self, discovery: Discovery) -> None:
        super().__init__(discovery.missing)
        self.discovery = discovery


@dataclasses.dataclass(frozen=True)
class Setup:
    """It is made once, and sent to each xdist worker."""

    settings: Settings
    env: dict[str, str]
    discovery: Discovery
    ledger: Ledger
    plan: Plan
    seat: Seat
    notes: tuple[str, ...] = ()
    """On what the user's environment does to the run."""

    @property
    def release(self) -> str:
        return self.discovery.versions["jax"]


def start_zygote(settings: Settings) -> Zygote:
    return Zygote(base_environment(os.environ, settings))


def _with_suspects(discovery: Discovery, zygote: Zygote) -> Discovery:
    """An option such as JAX_PLATFORM_NAME can stop a backend, and JAX's error does not name it."""
    if not discovery.unavailable or not (options := changed_options(zygote)):
        return discovery
    suspects = f"These differ from JAX's defaults: {', '.join(options)}."
    return dataclasses.replace(discovery, missing=f"{discovery.missing} {suspects}")


def set_up(zygote: Zygote, settings: Settings, roots: Sequence[Path]) -> Setup:
    ledger = load_ledger(settings.overlays)
    named = tuple(dict.fromkeys(parse_id(case).backend for case in settings.cases))
    discovery = discover(zygote, dataclasses.replace(settings, duts=settings.duts or named))
    left_open = not (settings.duts or settings.platforms or named)
    inventory = read_inventory(
        os.environ, left_open or any(each.answers_to("gpu") for each in discovery.backends)
    )
    if left_open:
        discovery = accounting_for_gpus(discovery, len(inventory.gpus))
    if discovery.missing:
        raise MissingBackend(_with_suspects(discovery, zygote))
    with zygote.spawn({}) as child:
        try:
            plan = child.call(make_plan, settings, roots, discovery.backends, ledger)
        except ChildLost as lost:
            raise InputError(f"loading the laws ended the process: {lost}") from None
    options = changed_options(zygote)
    if any(case.file.is_relative_to(CASES) for case in plan.cases):
        refuse_unsound(options, settings.allowed_options)
    discovery = dataclasses.replace(discovery, changed=describe_changes(options, os.environ))
    notes = device_notes(discovery.backends, os.environ)
    if ignored := ignored_variables(os.environ):
        notes.append(f"The cases ran without {', '.join(ignored)}.")
    env = base_environment(os.environ, settings)
    return Setup(settings, env, discovery, ledger, plan, Seat(inventory, zygote.folder), tuple(notes))
