"""The manual's Dask commands listen on loopback alone. A guard refuses any other address before it opens."""

import os
import socket
import sys
from pathlib import Path

import psutil
from distributed import Client

from tests.docs.test_pages import commands
from tests.support.browser import stop_tree
from tests.support.polling import until

GUARD = """
import os, sys

def guard(event, arguments):
    if event in ("socket.bind", "socket.connect") and isinstance(address := arguments[1], tuple):
        if event == "socket.bind":
            with open(os.environ["BINDS"], "a") as log:
                print(repr(address[0]), file=log)
        if address[0] not in ("127.0.0.1", "::1"):
            raise OSError("Not on loopback")

sys.addaudithook(guard)
"""


def test_the_scheduler_and_a_worker_bind_only_to_loopback(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(GUARD)
    (binds := tmp_path / "binds").touch()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    scheduler, worker = (words[1:] for words in commands("docs/gpu-and-cluster.md") if words[0] == "dask")
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "BINDS": str(binds)}
    processes = [
        psutil.Popen([Path(sys.executable).with_name("dask"), *words], env=environment, cwd=tmp_path)
        for words in ([*scheduler, "--port", port], [word.replace("8786", port) for word in worker])
    ]

    def addresses():
        return set(binds.read_text().split())

    try:
        until(addresses)
        assert addresses() == {"'127.0.0.1'"}
        with Client(f"tcp://127.0.0.1:{port}", timeout=60, set_as_default=False) as client:
            until(lambda: client.nthreads() or len(addresses()) > 1)
        assert addresses() == {"'127.0.0.1'"}
    finally:
        for process in processes:
            stop_tree(process)
