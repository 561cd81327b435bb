"""Every law is closed, has a basis, and makes a short script that agrees with it."""

import dataclasses

import pytest

from driver import CHECKOUT, environment, jaxconform, write_laws
from jaxconform.execute.environment import base_environment
from jaxconform.execute.executor import Executor
from jaxconform.execute.processes import Zygote
from jaxconform.flags import Settings
from jaxconform.judge.symptom import same_symptom, signature
from jaxconform.ledger.files import load_ledger
from jaxconform.locations import CASES
from jaxconform.model import Isolation
from jaxconform.pipeline.setup import set_up
from jaxconform.repro.reproduce import run_script, styles
from jaxconform.repro.script import emit

AREAS = ["cache_keys", "compile_options", "prng", "sharding"]
OPEN_LAWS = """
    import pytest
    from jax._src import core

    @law(RULE)
    def test_open():
        "It breaks every rule."
        pytest.skip()
        assert core.Tracer
        undefined()
"""


@pytest.mark.parametrize("folder", [*AREAS, "corpus"])
def test_every_law_keeps_the_rules(folder):
    done = jaxconform("check", CASES / folder)
    assert done.returncode == 0, done.stdout + done.stderr


def test_check_finds_each_broken_rule(tmp_path):
    done = jaxconform("check", write_laws(tmp_path, OPEN_LAWS))
    assert done.returncode == 1
    for problem in ("uses pytest", "uses jax._src.core", "no message", "uses undefined"):
        assert problem in done.stdout


def one_case_of_each_law(setup, executor):
    """A known failure where there is one, since a script that always passed would agree with a pass."""
    chosen = {}
    for case in sorted(setup.plan.cases, key=lambda case: not setup.ledger.expecting(case, setup.release)):
        flaky = any(clause.intermittent for clause in setup.ledger.expecting(case, setup.release))
        if case.law not in chosen and not flaky and not executor.lack(case):
            chosen[case.law] = case
    return chosen.values()


@pytest.mark.parametrize("area", AREAS)
def test_a_script_and_its_law_agree(area):
    settings, disagreements, failing = Settings(samples=1), [], 0
    env = base_environment(environment(), settings)
    with Zygote(env) as zygote, zygote.spawn({}) as helper:
        setup = dataclasses.replace(set_up(zygote, settings, [CASES / area]), env=env)
        executor = Executor(env, settings.timeout, setup.seat, zygote)
        cases = one_case_of_each_law(setup, executor)
        for case in cases:
            law = executor.attempt(case)
            if law.failures:
                executor.discard_warm()
            # One failure of each symptom, as a subcase on its own, or else the whole law that passes.
            failures = {signature(each.message, each.kind): each for each in law.failures}
            for ending in failures.values() or [law]:
                for style in styles({}, env, ending.subcase if failures else None):
                    script = helper.call(emit, case, style)
                    alone = run_script(zygote, script, settings.timeout, case.isolation is Isolation.COLD)
                    if same_symptom(alone, ending):
                        break
                else:
                    disagreements.append(
                        f"{case.id}\nlaw: {ending.message}\nscript: {alone.details}\n{script}"
                    )
            failing += bool(failures)
    assert not disagreements, "\n\n".join(disagreements)
    assert len(cases) > 20 and failing > 5, "an empty script would agree with every law that passes"


def test_every_script_of_the_corpus_has_a_ledger_entry():
    ledger = load_ledger()
    assert [
        path.stem for path in (CASES / "corpus").glob("*.py") if not ledger.clauses(f"corpus/{path.stem}")
    ] == []


def test_the_generated_pages_are_current(tmp_path):
    assert jaxconform("catalog", "--out", tmp_path).returncode == 0
    names = [page.relative_to(tmp_path) for page in tmp_path.rglob("*.md")]
    assert len(names) == 3 + len(AREAS)
    for name in names:
        current = (CHECKOUT / "docs" / name).read_text() == (tmp_path / name).read_text()
        assert current, "run: jaxconform catalog --out docs"
