import pandas as pd
import pytest
from distributed import Client, LocalCluster

import linkcorr as lc
from linkcorr.studies.adaptive_study import compare_methods

STUDIES = {
    "thesis": lambda **how: lc.run_study(n_sim=300, n_tab=2, q=[0.9, 0.5, 0.2], **how).cell_frame(),
    "neighbour": lambda **how: lc.run_neighbour_study(
        repetitions=1020, scenarios=[4], **how
    ).to_frame(),
    "adaptive": lambda **how: compare_methods(30, n_tab=2, q=[0.9, 0.5], **how),
}


@pytest.fixture(scope="module")
def executor():
    local = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "worker_dashboard_address": "127.0.0.1:0",
    }
    scheduler = {"dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, scheduler_kwargs=scheduler, **local
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client.get_executor()


@pytest.mark.parametrize("name", STUDIES)
def test_a_dask_cluster_gives_the_serial_results(executor, name):
    pd.testing.assert_frame_equal(
        STUDIES[name](executor=executor), STUDIES[name](), check_exact=True
    )
