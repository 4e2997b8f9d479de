"""The server answers only to this machine's names, and looks nothing up. Streamlit's look-ups are mocks."""

import os
import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from app.server import allowed_hosts
from tests.support.browser import ROOT, serving

STREAMLIT_WITH_MOCKS = """
import os, pathlib
from streamlit import net_util
from streamlit.web import cli
net_util.get_external_ip = net_util.get_internal_ip = pathlib.Path(os.environ["LOOKED_UP"]).touch
cli.main()
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """The server's port, and the file that a look-up would make."""
    looked_up = tmp_path_factory.mktemp("server") / "looked up"
    command = [sys.executable, "-c", STREAMLIT_WITH_MOCKS, "run", "app/main.py", "--server.port"]
    with serving(command, ROOT, os.environ | {"LOOKED_UP": str(looked_up)}) as address:
        yield urlsplit(address).port, looked_up


@pytest.mark.parametrize(("host", "status"), [("127.0.0.1", 200), ("localhost", 200), ("shop.example", 400)])
def test_a_request_for_another_name_is_refused(server, host, status):
    connection = HTTPConnection("127.0.0.1", server[0], timeout=60)
    connection.request("GET", "/", headers={"Host": f"{host}:{server[0]}"})
    assert connection.getresponse().status == status
    connection.close()


def test_a_foreign_origin_is_refused_without_a_look_up(server):
    port, looked_up = server
    stream = f"ws://127.0.0.1:{port}/_stcore/stream"
    with connect(stream, origin=f"http://127.0.0.1:{port}", proxy=None, open_timeout=60):
        pass
    with pytest.raises(InvalidStatus, match="403"):
        connect(stream, origin="http://shop.example", proxy=None, open_timeout=60)
    assert not looked_up.exists()


def test_a_server_on_another_address_answers_to_that_too():
    assert {"localhost", "::1", "[::1]"} <= set(allowed_hosts("::1"))
    assert "127.0.0.1" in allowed_hosts("0.0.0.0") and not {"*", "0.0.0.0"} & set(allowed_hosts("0.0.0.0"))
