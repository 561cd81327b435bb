"""Reports get published, so they hold no secret."""

import pytest

from driver import jaxconform, run_suite, write_laws
from jaxconform.privacy import jax_variables, redact

SECRET = "s3cr3tVALUE99"
LAWS = """
    from jaxconform.kit.subcases import subcases

    @law(RULE, how=["raise", "crash"])
    def test_quotes(how):
        "A client's error quotes its token."
        for token in subcases([os.environ["HF_TOKEN"]]):
            print("connecting with", token, os.environ["PJRT_OPTIONS"], flush=True)
            if how == "crash": os.abort()
            raise PermissionError(f"401 for token {token}")
"""


def test_no_report_holds_a_secret_and_the_draft_still_matches(tmp_path):
    laws, env = (
        write_laws(tmp_path, LAWS),
        {"HF_TOKEN": SECRET, "PJRT_OPTIONS": f"a:1;auth:other{SECRET[::-1]}"},
    )
    run = run_suite(tmp_path, laws, "--no_confirm", "--tb=short", **env)
    jaxconform("report", "reports", "--out=reports", cwd=tmp_path)
    draft = jaxconform("overlay", "reports", cwd=tmp_path).stdout
    texts = [run.output, draft, *(path.read_text() for path in run.reports.iterdir())]
    assert len(texts) == 6 and "401 for token <removed>" in run.output
    assert not any(SECRET in text or SECRET[::-1] in text for text in texts)

    (tmp_path / "draft.toml").write_text(draft)
    assert set(run_suite(tmp_path, laws, "--known=draft.toml", **env).outcomes.values()) == {"known"}


@pytest.mark.parametrize(
    "text",
    [
        f"api_key:{SECRET}",
        f"retries:3;access_token={SECRET}",
        f'{{"password": "{SECRET}"}}',
        f"https://me:{SECRET}@example.org/a",
        f"https://example.org/a?X-Amz-Expires=60&X-Amz-Signature={SECRET}",
        f"https://example.org/a?sv=1&sig={SECRET}",
        f"Authorization: Bearer {SECRET}",
    ],
)
def test_a_credential_is_removed_from_variables_and_messages(text):
    assert SECRET not in jax_variables({"JAX_SOMETHING": text})["JAX_SOMETHING"]
    assert SECRET not in redact(f"OSError: cannot use {text}", {})


def test_what_jax_says_of_keys_and_tokens_stays():
    message = "KeyReuseError: prng_key=key<fry> with token: AbstractToken, cache key: jit_f-0123456789"
    environ = {"JAX_LEGACY_PRNG_KEY": "error", "PWD": "/AbstractToken"}
    assert redact(message, environ) == message
    assert jax_variables(environ) == {"JAX_LEGACY_PRNG_KEY": "error"}


def test_a_short_secret_is_removed_as_a_whole_word():
    environ = {"HF_TOKEN": "VALUE", "MAX_TOKENS": "512", "PAD_TOKEN": "100"}
    assert redact("token VALUE: 512 VALUES, 100", environ) == "token <removed>: 512 VALUES, 100"
