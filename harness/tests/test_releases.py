"""`sweep` and `bisect`, against a package index of made-up releases on disk."""

import json
import os
import signal
import subprocess
import venv
import zipfile

import pytest
from packaging.version import Version

from driver import COMMAND, assert_refused, environment, jaxconform, wait_until
from jaxconform.errors import InputError
from jaxconform.releases.bisection import bisect
from jaxconform.releases.environments import Environments
from jaxconform.releases.index import index_for_uv, index_url, list_releases
from jaxconform.releases.targets import Answer, Finding

OFFERED = ["0.9.0", "0.9.0.1", "0.9.1", "0.9.2", "0.10.0", "0.10.1"]
OTHERS = {
    "jaxlib": "0.9.0",
    "pytest": "9",
    "pytest_xdist": "4",
    "numpy": "2",
    "absl_py": "2",
    "filelock": "3",
}
SCRIPT = """\
import sys, jax
if jax.__version__ == "0.9.1": sys.exit(125)
assert not jax.__version__.startswith("0.10"), "it regressed"
"""


def add_wheel(index, name, version, code="", yanked=False):
    folder = index / name.replace("_", "-")
    folder.mkdir(parents=True, exist_ok=True)
    info, file = f"{name}-{version}.dist-info", f"{name}-{version}-py3-none-any.whl"
    with zipfile.ZipFile(folder / file, "w") as wheel:
        wheel.writestr(f"{name}.py", code)
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "")
    with open(folder / "index.html", "a") as page:
        page.write(f'<a href="{file}"{" data-yanked" * yanked}>{file}</a>\n')


@pytest.fixture
def offline(tmp_path):
    """The variables that make uv use the made-up index alone. Its 0.9.0.1 cannot be imported."""
    index = tmp_path / "index"
    for version in [*OFFERED, "0.9.3", "0.11.0rc1"]:
        code = "raise ImportError('broken')" if version == "0.9.0.1" else f"__version__ = {version!r}"
        add_wheel(index, "jax", version, code, yanked=version == "0.9.3")
    for name, version in {**OTHERS, "flatbuffers": "25", "packaging": "25"}.items():
        add_wheel(index, name, version)
    (tmp_path / "script.py").write_text(SCRIPT)
    variables = {"UV_DEFAULT_INDEX": index.as_uri(), "UV_NO_CONFIG": "1", "UV_PYTHON_DOWNLOADS": "never"}
    return {**variables, "XDG_CACHE_HOME": str(tmp_path / "cache"), "UV_CACHE_DIR": str(tmp_path / "uv")}


def test_releases_come_from_the_index_in_version_order(offline, monkeypatch):
    monkeypatch.setattr(os, "environ", {**os.environ, **offline})
    assert list_releases(index_url(offline)) == list(map(Version, OFFERED))


def test_pips_configuration_names_the_index(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pip.conf").write_text("[install]\nindex-url = https://index.invalid/simple\n")
    environ = {"PIP_CONFIG_FILE": str(tmp_path / "pip.conf"), "XDG_CONFIG_HOME": str(tmp_path)}
    assert index_url(environ) == "https://index.invalid/simple"
    assert index_url({**environ, "PIP_INDEX_URL": "other"}) == "other"


def test_uvs_own_configuration_is_left_to_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.toml").write_text('[[index]]\nname = "mirror"\nurl = "https://uv.invalid/simple"\n')
    (tmp_path / "pip.conf").write_text("[global]\nindex_url = https://pip.invalid/simple\n")
    environ = {"PIP_CONFIG_FILE": str(tmp_path / "pip.conf"), "XDG_CONFIG_HOME": str(tmp_path)}
    assert index_for_uv(environ) == "https://pip.invalid/simple"
    assert index_for_uv({**environ, "UV_CONFIG_FILE": "mine.toml"}) == ""
    assert index_for_uv({**environ, "UV_INDEX": "https://uv.invalid/simple"}) == ""


def test_bisect_goes_through_nightlies(tmp_path, offline):
    for day in range(1, 5):
        add_wheel(tmp_path / "nightly", "jax", f"0.10.0.dev2026010{day}", f"__version__ = '0.{7 + day}'")
    flags = ["--good=0.9.2", "--bad=0.10.0.dev20260104", f"--nightly_index={(tmp_path / 'nightly').as_uri()}"]
    (tmp_path / "script.py").write_text("import jax\nassert jax.__version__ not in ('0.10', '0.11')")
    done = jaxconform("bisect", "script.py", *flags, cwd=tmp_path, **offline)
    assert "Last good release: 0.10.0.dev20260102. First bad release: 0.10.0.dev20260103." in done.stdout
    assert "3 releases to go; about 2 steps left" in done.stderr and " MB." in done.stderr


def own_environment(folder, release, jax, jaxlib):
    venv.create(folder, symlinks=True)
    [packages] = folder.glob("lib/*/site-packages")
    (packages / "jax.py").write_text(f"__version__ = {release!r}\n{jax}")
    (packages / "jaxlib.py").write_text(jaxlib)
    return folder


@pytest.mark.parametrize("at_fault", ["jax", "jaxlib"])
def test_bisect_tells_jax_from_jaxlib_and_names_the_commit(tmp_path, offline, at_fault):
    """The sixth of nine commits is at fault, if any is, and the fourth cannot be imported."""
    clone = tmp_path / "clone"
    (clone / "jax").mkdir(parents=True)
    git = ["git", "-C", clone, "-c", "user.name=n", "-c", "user.email=n@example.org"]
    subprocess.run([*git, "init", "-q"], check=True)
    for number in range(9):
        code = "raise ImportError" if number == 4 else f"BROKEN = {at_fault == 'jax' and number >= 6}"
        (clone / "jax/__init__.py").write_text(code)
        (clone / "jax/version.py").write_text(f"# {number}")
        subprocess.run([*git, "add", "."], check=True)
        subprocess.run([*git, "commit", "-qm", f"Change {number}"], check=True)
    subprocess.run([*git, "tag", "jax-v0.9.2", "HEAD~8"], check=True)
    subprocess.run([*git, "tag", "jax-v0.10.0"], check=True)
    good = own_environment(tmp_path / "good", "0.9.2", "BROKEN = False", "BROKEN = False")
    broken = {name: f"BROKEN = {name == at_fault}" for name in ("jax", "jaxlib")}
    bad = own_environment(tmp_path / "bad", "0.10.0", **broken)
    failure = "raise ValueError('No replication rule for pmax')"
    (tmp_path / "script.py").write_text(f"import jax, jaxlib\nif jax.BROKEN or jaxlib.BROKEN: {failure}")
    flags = [f"--good={good}", f"--bad={bad}", "--repo=clone"]
    done = jaxconform("bisect", "script.py", *flags, cwd=tmp_path, **offline)
    assert done.returncode == 0 and f"The change is in {at_fault}," in done.stdout, done.stdout + done.stderr
    assert done.stdout.endswith(" Change 6\n") == (at_fault == "jax")
    assert "It looks like pmax_shard_map." in done.stdout and "building" not in done.stderr
    assert not subprocess.run([*git, "status", "--porcelain"], capture_output=True).stdout
    refused = jaxconform("bisect", "script.py", *flags, "--repo=good", cwd=tmp_path, **offline)
    assert_refused(refused.returncode, refused.stderr, "not a clone of JAX")


def test_bisect_names_a_commit_that_only_the_new_jaxlib_switches_on(tmp_path, offline):
    """Commits 2 and 5 each add such code. The new jaxlib runs only those from 4 on, which clears 5."""
    clone = tmp_path / "clone"
    git = ["git", "-C", clone, "-c", "user.name=n", "-c", "user.email=n@example.org"]
    for name in ("jax", "jaxlib"):
        (clone / name).mkdir(parents=True)
    subprocess.run([*git, "init", "-q"], check=True)
    for number in range(7):
        code = f"import jaxlib\nassert not jaxlib.NEW or {number >= 4}\ndef works():\n"
        code += "    if jaxlib.NEW is True:\n        a = 1\n        b = 2\n" * (number >= 5)
        code += "    if jaxlib.NEW:\n        return False\n" * (number >= 2)
        (clone / "jax/__init__.py").write_text(f"{code}    return True\n")
        (clone / "jax/version.py").write_text(f"# {number}")
        (clone / "jaxlib/version").write_text(str(number))
        subprocess.run([*git, "add", "."], check=True)
        subprocess.run([*git, "commit", "-qm", f"Change {number}"], check=True)
    subprocess.run([*git, "tag", "jax-v0.9.2", "HEAD~6"], check=True)
    subprocess.run([*git, "tag", "jax-v0.10.0"], check=True)
    good = own_environment(tmp_path / "good", "0.9.2", "works = lambda: True", "NEW = False")
    bad = own_environment(tmp_path / "bad", "0.10.0", "works = lambda: False", "NEW = True")
    (tmp_path / "script.py").write_text("import jax\nif not jax.works(): raise ValueError('it broke')")
    flags = [f"--good={good}", f"--bad={bad}", "--repo=clone"]
    done = jaxconform("bisect", "script.py", *flags, cwd=tmp_path, **offline)
    assert done.stdout.endswith(" Change 2\n") and "Change 5" not in done.stdout, done.stdout + done.stderr


@pytest.mark.parametrize("finds_fix", [False, True])
@pytest.mark.parametrize("change", range(1, 12))
@pytest.mark.parametrize("silent", [(), (5,), (5, 6)])
def test_bisection_finds_every_boundary(finds_fix, change, silent):
    releases = [Version(f"0.{minor}") for minor in range(12)]
    is_bad = lambda release: (release.minor >= change) != finds_fix
    probe = lambda r: Finding(
        Answer.UNKNOWN if r.minor in silent else Answer.BAD if is_bad(r) else Answer.GOOD
    )
    ends = [releases[0], releases[-1]][:: -1 if finds_fix else 1]
    boundary = bisect(releases, *ends, probe)
    low, high = sorted([boundary.good.minor, boundary.bad.minor])
    assert low == max(set(range(change)) - set(silent)) and high == min(set(range(change, 12)) - set(silent))
    assert [each.minor for each in boundary.undecided] == list(range(low + 1, high))


def test_bisect_names_two_adjacent_releases(tmp_path, offline):
    done = jaxconform("bisect", "script.py", "--good=0.9.0", "--bad=0.10.1", cwd=tmp_path, **offline)
    assert done.stdout.splitlines()[-2:] == [
        "Upstream changes: https://github.com/jax-ml/jax/compare/jax-v0.9.2...jax-v0.10.0",
        "Last good release: 0.9.2. First bad release: 0.10.0.",
    ]
    swapped = jaxconform("bisect", "script.py", "--good=0.10.1", "--bad=0.9.0", cwd=tmp_path, **offline)
    assert_refused(swapped.returncode, swapped.stderr, "--good 0.10.1 is not good")
    assert "building" not in swapped.stderr


def test_a_sweep_steps_around_releases_that_cannot_tell(tmp_path, offline):
    done = jaxconform("sweep", "script.py", "--releases=0.9.0..0.9.1,0.10.0", cwd=tmp_path, **offline)
    answers = [line.partition(" (")[0] for line in done.stdout.splitlines()[:4]]
    assert answers == ["0.9.0: good", "0.9.0.1: cannot tell", "0.9.1: cannot tell", "0.10.0: bad"]
    assert done.returncode == 1 and "it regressed" in (tmp_path / "reports/sweep/index.html").read_text()
    assert not list((tmp_path / "cache").glob("jaxconform/jax-0.9.0.1-*/"))


def test_an_interrupted_sweep_keeps_what_it_finished(tmp_path, offline):
    hang = 'import jax, time\nif jax.__version__ != "0.9.0":\n    open("started", "w")\n    time.sleep(1000)'
    (tmp_path / "script.py").write_text(hang)
    command = [*COMMAND, "sweep", "script.py", "--releases=0.9.0,0.9.2", "--out=out"]
    with subprocess.Popen(command, cwd=tmp_path, env=environment(**offline)) as process:
        wait_until((tmp_path / "started").exists)
        process.send_signal(signal.SIGTERM)
        assert process.wait(30) == 130
    assert json.loads((tmp_path / "out/0.9.0/results.json").read_text())["cases"][0]["outcome"] == "passed"
    assert "0.9.0" in (tmp_path / "out/index.html").read_text()


def test_a_half_built_environment_is_built_again(tmp_path, offline, monkeypatch):
    monkeypatch.setattr(os, "environ", {**os.environ, **offline})
    steps = []
    environments = Environments(tmp_path / "cache", offline["UV_DEFAULT_INDEX"], [], steps.append)
    folder = environments.python(Version("0.9.0")).parents[1]
    environments.python(Version("0.9.0"))
    assert len(steps) == 1
    (folder / "finished").unlink()
    environments.python(Version("0.9.0"))
    assert len(steps) == 2


def test_without_uv_the_message_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"pip install 'jaxconform\[sweep\]'"):
        Environments(tmp_path, "", [], print)
