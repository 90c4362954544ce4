from threadpoolctl import threadpool_info, threadpool_limits

import linkcorr as lc


def threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_a_study_runs_on_one_thread_and_gives_the_others_back():
    seen = set()

    def watch(table, q):
        seen.update(threads())
        return table

    study = {"tables": {"mine": [[5, 2], [1, 6]]}, "q": [0.9], "n_sim": 2, "progress": False}
    lc.run_study(**study)  # loads every library that has threads
    with threadpool_limits(2, user_api="blas"):
        before = threads()
        lc.run_study(methods=[watch], **study)
        assert threads() == before
    assert seen == {1 for _ in before}
