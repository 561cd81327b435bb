"""The hooks of the process that the user started: it sets the run up, gathers results and reports."""

import functools
import os
import pickle
import signal
import threading
from types import FrameType
from typing import Any

import pytest

from jaxconform.errors import InputError
from jaxconform.model import Run
from jaxconform.pipeline.description import describe_environment
from jaxconform.pipeline.setup import MissingBackend, set_up, start_zygote
from jaxconform.privacy import redact
from jaxconform.report.document import to_terminal
from jaxconform.report.results_file import result_from
from jaxconform.report.summary import summarize
from jaxconform.session import options
from jaxconform.session.bazel import tell_bazel
from jaxconform.session.record import Record
from jaxconform.session.reports import ReportFolder
from jaxconform.text import clean

SETUP_KEY = "jaxconform_setup"
_NO_ENVIRONMENT: dict[str, Any] = {"jax": "unknown", "backends": {}}
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def _restore(number: int, handler: Any) -> None:
    signal.signal(number, handler)


class Controller:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._stopped: str | None = None
        self._finished = False
        self._run: Run | None = None
        self._folder: ReportFolder | None = None
        if not config.getoption("collectonly"):
            self._folder = ReportFolder(options.report_dir_of(config))
            config.add_cleanup(self._folder.close)
        # If this process is killed outright, each of these writes says how far it got.
        self._write_unstarted(_NO_ENVIRONMENT, "it has not started")
        try:
            self._set_up()
        except MissingBackend as error:
            self._write_unstarted(describe_environment(error.discovery, dict(os.environ)), str(error))
            raise
        except InputError as error:
            self._write_unstarted(_NO_ENVIRONMENT, str(error))
            raise
        except KeyboardInterrupt:
            self._write_unstarted(_NO_ENVIRONMENT, self._stopped or "it was interrupted")
            raise
        self._write(self._so_far())

    def _set_up(self) -> None:
        config = self._config
        self._settings = options.settings_of(config)
        roots = options.roots_of(config)
        self._catch_signals()
        if reporter := config.pluginmanager.get_plugin("terminalreporter"):
            reporter.showfspath = False  # pytest would take each id for a file, and give it a line.
        self.zygote = start_zygote(self._settings)
        config.add_cleanup(self.zygote.close)
        self.setup = set_up(self.zygote, self._settings, roots)
        self._record = Record(self.setup, roots, options.selection_of(config))

    def _so_far(self) -> Run:
        return self._record.run("it has not finished")

    def _catch_signals(self) -> None:
        if threading.current_thread() is not threading.main_thread():
            return
        for number in _STOP_SIGNALS:
            # Under nohup, a hang-up is meant to be ignored.
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
                before = signal.signal(number, self._interrupt)
                self._config.add_cleanup(functools.partial(_restore, number, before))

    def _interrupt(self, number: int, frame: FrameType | None) -> None:
        """Only the first signal raises, so that a second one cannot cut the reports short."""
        if self._stopped is None and not self._finished:
            self._stopped = f"it was interrupted by {signal.Signals(number).name}"
            raise KeyboardInterrupt(self._stopped)

    def _write(self, run: Run) -> None:
        if self._folder is not None:
            self._folder.write(run, last=self._finished)
            tell_bazel(run, os.environ)

    def _write_unstarted(self, environment: dict[str, Any], why: str) -> None:
        problem = clean(redact(f"The run is incomplete: {why}", os.environ))
        self._write(Run(environment, [], complete=False, problems=[problem]))

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput[SETUP_KEY] = pickle.dumps(self.setup)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        self._record.expect(ids)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._record.expect(item.nodeid for item in session.items)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if fields := getattr(report, "jaxconform", None):
            self._record.add(result_from(fields))
        elif report.failed:
            self._record.add_error(report.nodeid, f"pytest could not run the case: {report.longreprtext}")
        else:
            return
        if self._folder is not None:
            self._folder.save_progress(self._so_far, report.failed)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self._finished = True
        if self._config.getoption("collectonly"):
            return
        run = self._record.run(self._stopped)
        if not run.complete and (reason := session.shouldfail or session.shouldstop):
            run = self._record.run(f"pytest stopped early ({reason})")
        self._run = run
        try:
            self._write(run)
        except InputError as error:
            run.problems.append(str(error))
        if not run.passed and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
        # Its folder goes with it, which tells the workers to stop.
        self.zygote.close()

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._run is not None:
            terminalreporter.section("jaxconform")
            text = to_terminal(summarize(self._run, brief=self._config.get_verbosity() < 1))
            terminalreporter.write_line(f"{text}. Reports: {self._settings.report_dir}")
