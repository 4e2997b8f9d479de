"""A real Dask cluster of worker processes on loopback."""

import os
import signal
import sys
import time
from contextlib import ExitStack

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import whyrec
from tests.support import samples
from tests.support.polling import until
from whyrec.cluster import client as clusters
from whyrec.cluster import hosts
from whyrec.purchases.campaigns import batch_lists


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


def test_a_cluster_learns_the_same_clauses(address):
    alone = whyrec.train("shop", "tsetlin-paper", validation=False).recommender.model.arrays
    spread = whyrec.train("shop", "tsetlin-paper", validation=False, force=True, scheduler=address)
    assert_same_clauses(alone, spread.recommender.model.arrays)
    assert "a cluster of 2 workers" in spread.manifest.machine
    assert spread.manifest.hardware.hosts == 1


def test_a_worker_killed_midway_changes_nothing(address, client, monkeypatch):
    settings = {"validation": False, "epochs": 40}
    alone = whyrec.train("shop", "tsetlin-paper", **settings).recommender.model.arrays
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
    assert_same_clauses(alone, run.recommender.model.arrays)


def pose(client, **fields):
    """Has every worker give another identity, until the block ends."""

    def set_identity(changes):
        hosts.identity.cache_clear()
        vars(hosts.identity()).update(changes)

    client.run(set_identity, fields)
    stack = ExitStack()
    stack.callback(client.run, set_identity, {})
    return stack


def test_another_host_is_metered_once_however_many_workers_it_has(address, client):
    own = whyrec.train("shop", "popularity").manifest
    with pose(client, name="far", machine="far"), clusters.connect(address) as cluster:
        with cluster.training_banks():
            assert len(list(cluster.map(abs, [1, 2, 3]))) == 3
        usage, (reading,) = cluster.with_other_hosts(own), cluster._readings.values()
        assert usage.cost.kwh == own.cost.kwh + reading.kwh and len(usage.assumptions) == 2
        assert (usage.hardware.workers, usage.hardware.hosts) == (2, 2)

        with cluster.training_banks():
            client.run(hosts.start_meter, "another client")
        client.run(hosts.stop_meter, "another client")
        assert cluster.with_other_hosts(own).energy.cpu == "not measured"


def test_containers_on_one_machine_are_metered_once_and_named(address, client, caplog):
    with pose(client, name="container"):
        run = whyrec.train("shop", "tsetlin-paper", validation=False, epochs=1, scheduler=address)
    assert run.manifest.hardware.hosts == 1 and "share one machine" in caplog.text


def test_a_host_that_joins_late_has_no_meter_so_the_energy_is_not_given(address, client):
    own = whyrec.train("shop", "popularity").manifest
    with clusters.connect(address) as cluster:
        with cluster.training_banks(), pose(client, machine="late"):
            list(cluster.map(abs, [1]))
        assert cluster.with_other_hosts(own).cost.kwh is None


def test_a_worker_with_another_whyrec_is_refused_whenever_it_joins(address, client):
    with pose(client, code="older"), pytest.raises(whyrec.SettingError, match="runs another whyrec"):
        whyrec.train("shop", "tsetlin-paper", scheduler=address)
    with clusters.connect(address) as cluster, pose(client, code="older"):  # noqa: SIM117
        with pytest.raises(whyrec.SettingError, match="runs another whyrec"):
            list(cluster.map(abs, [1]))


def test_a_worker_without_whyrec_is_named(address, client):
    client.run(hosts.identity)
    client.run(
        lambda: sys.modules.update(held=sys.modules.get(name := "whyrec.cluster.hosts"), **{name: None})
    )
    try:
        with pytest.raises(whyrec.SettingError, match=r"worker at tcp://.* cannot run whyrec"):
            whyrec.train("shop", "tsetlin-paper", scheduler=address)
    finally:
        client.run(lambda: sys.modules.update({"whyrec.cluster.hosts": sys.modules.pop("held")}))


def test_threads_of_one_worker_learn_the_same_clauses_and_an_emptied_cluster_is_no_hang(store, monkeypatch):
    whyrec.import_purchases("shop", *samples.shop_tables())
    alone = whyrec.train("shop", "tsetlin-paper", validation=False).recommender.model.arrays
    options = {"host": "127.0.0.1", "protocol": "tcp://", "silence_logs": 50}
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=3, processes=False, **options) as local:
        address = local.scheduler_address
        run = whyrec.train("shop", "tsetlin-paper", validation=False, force=True, scheduler=address)
        assert_same_clauses(alone, run.recommender.model.arrays)

        monkeypatch.setattr(clusters, "WORKERLESS_SECONDS", 0.5)
        with clusters.connect(address) as cluster, pytest.raises(whyrec.SettingError, match="has left"):
            local.scale(0)
            until(lambda: not cluster.client.nthreads())
            list(cluster.map(abs, [1]))


def test_results_can_be_had_in_the_order_of_their_pieces(address):
    with clusters.connect(address) as cluster:
        pauses = [0.5, 0, 0.1, 0]
        assert list(cluster.in_order(lambda pause: time.sleep(pause) or pause, pauses)) == pauses


def test_searches_and_studies_spread_their_runs(address):
    options = {"trials": 3, "space": "small-data", "epochs": 2, "d": 8}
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
    with pytest.raises(whyrec.SettingError, match=r"only for .*'tsetlin-paper'"):
        whyrec.train("shop", "mlp", scheduler="tcp://127.0.0.1:1")
    with pytest.raises(whyrec.SettingError, match="No Dask scheduler answers"):
        whyrec.train("shop", "tsetlin-paper", force=True, scheduler="no-such-protocol://127.0.0.1:1")


def test_a_cluster_makes_the_same_lists_without_the_store(address, monkeypatch):
    monkeypatch.setattr(batch_lists, "CUSTOMERS", 4)
    run = whyrec.train("shop", "card", validation=False)
    options = {"top": 3, "voice": "shopper", "policy": whyrec.Policy(new_at_least=1), "wide": True}
    customers = run.data.customers.index[:11]
    here, there = (list(run.lists(customers, scheduler=where, **options)) for where in (None, address))
    assert len(there) == 3
    pd.testing.assert_frame_equal(pd.concat(here), pd.concat(there))
