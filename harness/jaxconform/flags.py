"""The suite's flags, defined once with absl, and the settings that they amount to."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from absl import flags

from jaxconform.errors import InputError
from jaxconform.text import read_text

ENVIRONMENT = {
    "num_generated_cases": "JAX_NUM_GENERATED_CASES",
    "max_cases_sampling_retries": "JAX_MAX_CASES_SAMPLING_RETRIES",
    "jax_test_dut": "JAX_TEST_DUT",
    "jax_skip_slow_tests": "JAX_SKIP_SLOW_TESTS",
    "test_targets": "JAX_TEST_TARGETS",
    "exclude_test_targets": "JAX_EXCLUDE_TEST_TARGETS",
    "jax_platforms": "JAX_PLATFORMS",
    "jax_disable_most_optimizations": "JAX_DISABLE_MOST_OPTIMIZATIONS",
    "jax_xla_profile_version": "JAX_XLA_PROFILE_VERSION",
}
# JAX accepts these spellings in the environment, and absl does not.
_BOOLEAN_WORDS = {"y": "true", "yes": "true", "on": "true", "n": "false", "no": "false", "off": "false"}
DEFAULT_SAMPLES = 10


@dataclass(frozen=True)
class Settings:
    samples: int | None = DEFAULT_SAMPLES
    """Points per law. None means all."""
    retries: int = 100
    duts: tuple[str, ...] = ()
    skip_slow: bool = False
    include: str | None = None
    exclude: str | None = None
    platforms: tuple[str, ...] = ()
    disable_optimizations: bool | None = None
    profile_version: int | None = None
    cases: tuple[str, ...] = ()
    timeout: float = 120.0
    overlays: tuple[Path, ...] = ()
    strict_known: bool = False
    shard: tuple[int, int] | None = None
    report_dir: Path = Path("reports")
    confirm: bool = True
    shuffle: int | None = None
    allowed_options: tuple[str, ...] = ()

    def recorded(self) -> dict[str, object]:
        """What results.json keeps, by flag name."""
        return {
            "num_generated_cases": self.samples or "all",
            "jax_test_dut": list(self.duts),
            "jax_platforms": list(self.platforms),
            "jax_skip_slow_tests": self.skip_slow,
            "jax_disable_most_optimizations": self.disable_optimizations,
            "jax_xla_profile_version": self.profile_version,
            "test_targets": self.include,
            "exclude_test_targets": self.exclude,
            "case_timeout": self.timeout,
            "strict_known": self.strict_known,
        }

    def rerun_flags(self) -> list[str]:
        """The flags that can change the outcome of one case."""
        values = {
            "jax_disable_most_optimizations": self.disable_optimizations,
            "jax_xla_profile_version": self.profile_version,
            "case_timeout": None if self.timeout == Settings.timeout else self.timeout,
            "allow_option": ",".join(self.allowed_options) or None,
        }
        given = [f"--{name}={value}" for name, value in values.items() if value is not None]
        return [*given, *(f"--known={path}" for path in self.overlays)]


class _Parsed(flags.ArgumentParser):  # type: ignore[type-arg]
    """Lets absl parse a flag with a plain function."""

    def __init__(self, function: Any) -> None:
        self._function = function

    def parse(self, argument: Any) -> Any:
        return self._function(argument) if isinstance(argument, str) else argument


def _sample_count(text: str) -> int:
    """0 stands for all, since absl refuses None from a flag that has a default."""
    if text == "all":
        return 0
    if not re.fullmatch(r"[0-9]+", text) or int(text) < 1:
        raise ValueError("give a whole number of at least 1, or 'all'")
    return int(text)


def _regex(text: str) -> str | None:
    try:
        re.compile(text)
    except (re.error, OverflowError) as error:
        raise ValueError(f"not a regular expression: {error}") from None
    return text or None


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]+)/([0-9]+)", text)
    if match is None or not 1 <= int(match[1]) <= int(match[2]):
        raise ValueError("give I/N with 1 <= I <= N, such as 2/3")
    return int(match[1]), int(match[2])


def _seconds(text: str) -> float:
    if not 0 < float(text) < float("inf"):
        raise ValueError("give a finite number of seconds above 0")
    return float(text)


def _path(text: str) -> Path:
    if not text or "\0" in text:
        raise ValueError("give a path")
    return Path(text).expanduser().absolute()


class SuiteFlags:
    """The flags on a private FlagValues: JAX's test utilities define some of these names globally."""

    def __init__(self) -> None:
        self.values = flags.FlagValues()  # type: ignore[no-untyped-call]
        on: dict[str, Any] = {"flag_values": self.values}
        default = Settings()

        def custom(name: str, function: Any, start: object, text: str) -> Any:
            serializer: Any = flags.ArgumentSerializer()
            return flags.DEFINE(_Parsed(function), name, start, text, serializer=serializer, **on)

        self.samples = custom(
            "num_generated_cases", _sample_count, default.samples, "Sampled points per law, or 'all'."
        )
        flags.DEFINE_alias("jax_num_generated_cases", "num_generated_cases", **on)
        self.retries = flags.DEFINE_integer(
            "max_cases_sampling_retries",
            default.retries,
            "Rejected draws in a row before the sampler stops.",
            lower_bound=1,
            **on,
        )
        self.duts = flags.DEFINE_list("jax_test_dut", [], "Backends to test, and to require.", **on)
        self.skip_slow = flags.DEFINE_bool("jax_skip_slow_tests", False, "Leave out slow cases.", **on)
        flags.DEFINE_alias("skip-slow", "jax_skip_slow_tests", **on)
        self.include = custom("test_targets", _regex, None, "Run the ids in which this regex is found.")
        self.exclude = custom("exclude_test_targets", _regex, None, "Leave out the ids in which it is found.")
        self.platforms = flags.DEFINE_list("jax_platforms", [], "JAX's option. Each one is required.", **on)
        self.disable_optimizations = flags.DEFINE_bool(
            "jax_disable_most_optimizations", None, "JAX's option.", **on
        )
        self.profile_version = flags.DEFINE_integer("jax_xla_profile_version", None, "JAX's option.", **on)
        self.cases = flags.DEFINE_multi_string("case", [], "Run this id, sampled or not. Repeatable.", **on)
        self.timeout = custom("case_timeout", _seconds, default.timeout, "Seconds before a case is killed.")
        self.overlays = flags.DEFINE_multi_string("known", [], "Add a ledger overlay. Repeatable.", **on)
        self.strict_known = flags.DEFINE_bool("strict_known", False, "A fixed outcome fails the run.", **on)
        self.shard = custom("shard", _shard, None, "Run part I/N, counted from 1.")
        self.report_dir = custom("report_dir", _path, str(default.report_dir), "Folder for the reports.")
        self.no_confirm = flags.DEFINE_bool("no_confirm", False, "Do not rerun failures alone.", **on)
        self.shuffle = flags.DEFINE_integer("shuffle", None, "Run the cases in the order of this seed.", **on)
        self.allowed_options = flags.DEFINE_list(
            "allow_option", [], "Run under these JAX_ variables, though the laws assume their defaults.", **on
        )

    def settings(self) -> Settings:
        return Settings(
            samples=self.samples.value or None,
            retries=self.retries.value,
            duts=_names(self.duts.value),
            skip_slow=self.skip_slow.value,
            include=self.include.value,
            exclude=self.exclude.value,
            platforms=_names(self.platforms.value),
            disable_optimizations=self.disable_optimizations.value,
            profile_version=self.profile_version.value,
            cases=tuple(dict.fromkeys(self.cases.value)),
            timeout=self.timeout.value,
            overlays=tuple(Path(path).expanduser().absolute() for path in self.overlays.value),
            strict_known=self.strict_known.value,
            shard=self.shard.value,
            report_dir=self.report_dir.value,
            confirm=not self.no_confirm.value,
            shuffle=self.shuffle.value,
            allowed_options=_names(self.allowed_options.value),
        )


def _names(names: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for name in names if name))


def _expand(arguments: Sequence[str], origin: str, open_files: tuple[Path, ...]) -> Iterator[tuple[str, str]]:
    """Each flag with where it came from. absl's own flagfile reader mistakes a byte order mark for text."""
    for argument in arguments:
        name, _, value = argument.partition("=")
        if name != "--flagfile":
            yield argument, origin
            continue
        if not value or "\0" in value:
            raise InputError(f"{origin}--flagfile needs a path, as in --flagfile=PATH")
        path = Path(value).expanduser().resolve()
        if path in open_files:
            raise InputError(f"the flagfile {value} includes itself")
        lines = (line.strip() for line in read_text(Path(value).expanduser(), "the flagfile").split("\n"))
        inner = [line for line in lines if line and not line.startswith(("#", "//"))]
        yield from _expand(inner, f"in the flagfile {value}: ", (*open_files, path))


def _from_environment(environ: Mapping[str, str], suite: SuiteFlags) -> Iterator[tuple[str, str]]:
    for name, variable in ENVIRONMENT.items():
        if (value := environ.get(variable, "").strip()) and not suite.values[name].present:
            if suite.values[name].boolean:
                value = _BOOLEAN_WORDS.get(value.lower(), value)
            yield f"--{name}={value}", f"in the variable {variable}: "
    index, total = environ.get("TEST_SHARD_INDEX", ""), environ.get("TEST_TOTAL_SHARDS", "")
    if (index or total) and not suite.values["shard"].present:
        if not (index.isdecimal() and total.isdecimal() and int(index) < int(total)):
            raise InputError(
                f"TEST_SHARD_INDEX={index!r} and TEST_TOTAL_SHARDS={total!r} must be whole numbers, "
                "with the index counted from 0 and below the total"
            )
        yield f"--shard={int(index) + 1}/{total}", ""


def _apply(suite: SuiteFlags, argument: str, origin: str) -> None:
    if not argument.startswith("--") or argument == "--":
        raise InputError(f"{origin}{argument!r} is not a flag; write one --flag=value per line")
    try:
        suite.values(["jaxconform", argument])
    except flags.Error as error:
        raise InputError(f"{origin}{error}") from None


def parse_settings(arguments: Sequence[str], environ: Mapping[str, str]) -> Settings:
    """Later flags beat earlier ones, and any flag beats the environment."""
    suite = SuiteFlags()
    suite.values.mark_as_parsed()
    for argument, origin in _expand(arguments, "", ()):
        _apply(suite, argument, origin)
    for argument, origin in _from_environment(environ, suite):
        _apply(suite, argument, origin)
    return suite.settings()
