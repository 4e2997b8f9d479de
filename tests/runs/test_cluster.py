"""A real Dask cluster of worker processes on loopback."""

import os
import signal

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import whyrec
from tests.support import samples
from whyrec.runs import cluster as clusters


@pytest.fixture(scope="module")
def client():
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture
def address(client, store):
    client.wait_for_workers(2)
    whyrec.import_purchases("shop", *samples.shop_tables())
    whyrec.import_photos("gallery", *samples.gallery_tables())
    return client.scheduler.address


def assert_same_clauses(one, other):
    assert one.keys() == other.keys()
    for name in one:
        np.testing.assert_array_equal(one[name], other[name])


@pytest.mark.parametrize("model", ["tsetlin", "tsetlin-paper"])
def test_a_cluster_learns_the_same_clauses(address, model):
    alone = whyrec.train("shop", model, validation=False).workings.model.arrays
    spread = whyrec.train("shop", model, validation=False, force=True, scheduler=address)
    assert_same_clauses(alone, spread.workings.model.arrays)
    assert "a cluster of 2 workers" in spread.manifest.machine
    assert spread.manifest.hardware.hosts == 1


def test_a_worker_killed_midway_changes_nothing(address, client, monkeypatch):
    settings = {"validation": False, "epochs": 40}
    alone = whyrec.train("shop", "tsetlin-paper", **settings).workings.model.arrays
    workers, spread, left = list(client.run(os.getpid).values()), clusters.Cluster.map, []

    def killing(self, work, pieces):
        for count, result in enumerate(spread(self, work, pieces), 1):
            if count == 2:
                os.kill(workers[0], signal.SIGKILL)
                left.append(len(pieces) - count)
            yield result

    monkeypatch.setattr(clusters.Cluster, "map", killing)
    run = whyrec.train("shop", "tsetlin-paper", force=True, scheduler=address, **settings)
    assert left == [6]
    assert_same_clauses(alone, run.workings.model.arrays)


def test_another_host_is_metered_once_however_many_workers_it_has(address, monkeypatch):
    with clusters.connect(address) as cluster:
        cluster.hosts = {"elsewhere": cluster.hosts[clusters.host_name()]}
        with cluster.training_banks():
            pass
        own = whyrec.train("shop", "popularity").manifest
        bill, (reading,) = cluster.with_other_hosts(own), cluster._readings
        assert bill.cost.kwh == own.cost.kwh + reading.kwh
        assert (bill.hardware.workers, bill.hardware.hosts) == (2, 2)
        cluster._readings = [None]
        assert cluster.with_other_hosts(own).energy.cpu == "not measured"


def test_searches_and_studies_spread_their_runs(address):
    options = {"trials": 3, "space": "small-data", "epochs": 2}
    pd.testing.assert_frame_equal(
        whyrec.tune("gallery", "brie", scheduler=address, **options),
        whyrec.tune("gallery", "brie", **options),
    )
    table = whyrec.study("training", "gallery", scheduler=address, epochs=2, d=8)
    assert table["model"].nunique() == len(whyrec.list_runs()) == 4
    here = whyrec.train("gallery", "brie", epochs=2, d=8, force=True).history["quality"].dropna()
    assert table.query("model == 'brie'")["validation_mauc"].tolist() == pytest.approx(
        here.tolist(), abs=1e-3
    )


def test_a_model_that_cannot_be_spread_and_a_bad_address_get_one_line():
    with pytest.raises(whyrec.SettingError, match=r"only for .*'tsetlin'"):
        whyrec.train("shop", "mlp", scheduler="tcp://127.0.0.1:1")
    with pytest.raises(whyrec.SettingError, match="No Dask scheduler answers"):
        whyrec.train("shop", "tsetlin", force=True, scheduler="no-such-protocol://127.0.0.1:1")
