"""When one of two ranks fails, both end at once, and that failure is the one reported."""

from driver import processes_with, run_suite, write_laws

LAWS = """
    from jax.experimental import multihost_utils
    from jaxconform.kit.ranks import TWO_RANKS, on_two_ranks

    @law(RULE, how=["raises", "dies", "hangs"], culprit=[0, 1], **TWO_RANKS)
    def test_ranks(how, culprit):
        "The other rank would wait for longer than the case may take."
        def step(rank):
            multihost_utils.sync_global_devices("first")
            if rank == culprit and how == "raises": raise ValueError("planted")
            if rank == culprit and how == "dies": os.abort()
            time.sleep(1000)
        # However slowly the ranks start, only a hang meets its limit, and any wait then is a hang.
        on_two_ranks(step, 2 if how == "hangs" else 1000)
"""


def test_the_first_failure_ends_both_ranks(tmp_path):
    run = run_suite(tmp_path, write_laws(tmp_path, LAWS), "--no_confirm", MARK=str(tmp_path))
    for culprit in (0, 1):
        symptoms = {
            "raises": f"rank {culprit} raised ValueError: planted",
            "dies": f"rank {culprit} died",
            "hangs": "} hang",
        }
        for how, symptom in symptoms.items():
            case = run.cases[f"mine/ranks[cpu-how:{how}-culprit:{culprit}]"]
            assert case["outcome"] == "failed" and symptom in case["message"]
            assert case["kind"] != "hang", "the harness had to end the ranks"
    assert processes_with(f"MARK={tmp_path}") == []
