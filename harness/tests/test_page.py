"""index.html, in headless Chromium where there is one."""

import html
import json
import re
import shutil
import subprocess

import pytest

from jaxconform.ledger.files import load_ledger
from jaxconform.report.join import join
from jaxconform.report.page import to_page
from samples import result, run_of

HOSTILE = "</script><img src=x onerror=document.title='hacked'><!-- $body"
RUNS = [
    run_of(result("passed"), result("passed", "b"), laws={"prng/b": {"area": "sharding", "rule": HOSTILE}}),
    run_of(
        result("known", message=HOSTILE, bug="the_bug"),
        result("passed", "b"),
        jax="0.12.1",
        bugs={"the_bug": {"title": HOSTILE, "upstream": "javascript:alert(1)"}},
    ),
]
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
AS_A_USER = """<script>
  const name = row => row.querySelector(".name").textContent;
  const visible = () => rows.filter(row => row.offsetHeight).map(name);
  const choose = (id, value) => {
    byId(id).value = value;
    byId(id).dispatchEvent(new Event("input", {bubbles: true}));
    return visible();
  };
  const seen = {all: visible(), area: choose("area", "sharding")};
  choose("area", "");
  seen.outcome = choose("outcome", "known");
  choose("outcome", "");
  seen.changed = choose("changed", "last");
  document.querySelector("button.known").click();
  seen.opened = byId("cell").open && [...byId("cases").querySelectorAll("pre")].map(each => each.textContent);
  seen.images = document.images.length;
  document.body.replaceChildren(element("samp", "", JSON.stringify(seen)));
</script>"""


def test_the_page_is_self_contained_and_keeps_text_as_text():
    page = to_page(RUNS)
    assert not re.search(r"<img|<link|<script src|href=.javascript:", page)
    assert "● 1" in page and "✓ 1" in page


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_filters_and_cells_work_in_a_browser(tmp_path):
    (tmp_path / "index.html").write_text(to_page(RUNS).replace("</body>", AS_A_USER), encoding="utf-8")
    flags = [
        "--headless",
        "--no-sandbox",
        "--disable-background-networking",
        f"--user-data-dir={tmp_path}/profile",
    ]
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND", "--dump-dom", (tmp_path / "index.html").as_uri()]
    dom = subprocess.run([CHROMIUM, *flags], capture_output=True, text=True, timeout=120).stdout
    assert json.loads(html.unescape(re.search("<samp[^>]*>(.*)</samp>", dom)[1])) == {
        "all": ["the_bug", "prng/a", "prng/b"],
        "area": ["prng/b"],
        "outcome": ["the_bug", "prng/a"],
        "changed": ["the_bug", "prng/a"],
        "opened": [HOSTILE, "jaxconform run --case='prng/a[cpu]'"],
        "images": 0,
    }


def test_nights_are_dated_and_failures_come_first_with_their_past():
    nights = {"broke": "..FF", "blinks": ".F..", "alone": "...A", "sound": "...."}
    endings = {".": ("passed", None), "F": ("failed", True), "A": ("failed", False)}

    def night(day):
        cases = (
            result(endings[past[day]][0], name, fails_alone=endings[past[day]][1])
            for name, past in nights.items()
        )
        return run_of(
            *cases, result("known", "k", bug="key_pad"), started=f"2026-03-0{day + 1}T03:00:00+00:00"
        )

    page = to_page(join(map(night, [2, 0, 3, 1])))
    assert re.findall(r"<small>(2026-\S+)", page) == [f"2026-03-0{day}" for day in (1, 2, 3, 4)]
    names = re.findall(r'class="name">(.*?)<', page)
    assert names == ["prng/alone", "prng/broke", "prng/blinks", "key_pad", "prng/k", "prng/sound"]
    assert re.findall(r'class="history">(.*?)<', page) == [
        "First failed: 2026-03-04, JAX 0.10.2. Failed in 1 of 4 runs, and flaked in 1.",
        "First failed: 2026-03-03, JAX 0.10.2. Failed in 2 of 4 runs.",
        "First failed: 2026-03-02, JAX 0.10.2. Failed in 1 of 4 runs, and flaked in 1.",
    ]
    assert re.findall(r'data-changed="(.*?)"', page) == ["last any flaky", "any", "any flaky", "", "", ""]
    assert html.escape(load_ledger().entries["key_pad"].workaround) in page and "jax.lax.pad(" in page
