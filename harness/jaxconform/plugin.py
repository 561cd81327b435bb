"""The pytest plugin. It only connects pytest's hooks to `jaxconform.session`."""

import dataclasses
import os
import pickle
from collections.abc import Generator

import pytest

from jaxconform.errors import InputError
from jaxconform.execute.executor import Executor
from jaxconform.execute.gpu_policy import worker_count
from jaxconform.execute.in_process import InProcessExecutor
from jaxconform.execute.inventory import read_inventory
from jaxconform.report.results_file import case_fields
from jaxconform.session import items, options
from jaxconform.session.controller import SETUP_KEY, Controller
from jaxconform.text import clean

_CONTROLLER = pytest.StashKey[Controller]()
_LETTERS = {"passed": ".", "failed": "F", "error": "E", "known": "k", "fixed": "X", "differs": "d"}


def pytest_addoption(parser: pytest.Parser) -> None:
    options.add_options(parser)


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "slow: a case that --skip-slow leaves out")
    # The summary groups failures. pytest would list each of them twice more, unless asked not to.
    if config.option.tbstyle == "auto":
        config.option.tbstyle = "no"
    if config.option.reportchars == "fE":
        config.option.reportchars = "N"


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers(config: pytest.Config) -> int | None:
    if os.environ.get("PYTEST_XDIST_AUTO_NUM_WORKERS"):
        return None
    try:
        settings = options.settings_of(config)
    except InputError:
        return 1  # The controller refuses it, and clears the report folder as it does.
    cpu_only = (settings.duts or settings.platforms) == ("cpu",)
    most = worker_count(read_inventory(os.environ, with_gpus=not cpu_only))
    return min(most, len(settings.cases) or most)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config: pytest.Config, log: object) -> object:
    from jaxconform.session.scheduler import scheduler_for  # It needs xdist.

    return scheduler_for(config.stash[_CONTROLLER].setup.plan.cases, config, log)


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session: pytest.Session) -> None:
    if not hasattr(session.config, "workerinput"):
        try:
            controller = session.config.stash[_CONTROLLER] = Controller(session.config)
        except InputError as error:
            raise pytest.UsageError(clean(str(error))) from None
        session.config.pluginmanager.register(controller)


def pytest_collection(session: pytest.Session) -> bool:
    """Under xdist, only the workers get here."""
    config = session.config
    if hasattr(config, "workerinput"):
        setup, zygote = pickle.loads(config.workerinput[SETUP_KEY]), None
        seat = dataclasses.replace(setup.seat, worker=int(config.workerinput["workerid"].removeprefix("gw")))
    else:
        setup, zygote = config.stash[_CONTROLLER].setup, config.stash[_CONTROLLER].zygote
        seat = setup.seat
    executor = Executor(setup.env, setup.settings.timeout, seat, zygote)
    config.add_cleanup(executor.close)
    items.collect(
        session, setup, InProcessExecutor(setup.env, executor) if config.option.usepdb else executor
    )
    return True


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if report.when == "call" and isinstance(item, items.CaseItem) and item.result is not None:
        # xdist carries a report's extra attributes to the controller.
        vars(report)["jaxconform"] = case_fields(item.result)
    return report


@pytest.hookimpl(tryfirst=True)
def pytest_report_teststatus(report: pytest.TestReport) -> tuple[str, str, str] | None:
    if fields := getattr(report, "jaxconform", None):
        outcome = fields["outcome"]
        return outcome, _LETTERS.get(outcome, "u"), outcome.upper()
    return None
