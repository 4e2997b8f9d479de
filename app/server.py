"""The dashboard's web server, which answers only to this machine's own names and looks nothing up."""

import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import psutil
import streamlit as st
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from streamlit import cli_util, config, net_util
from streamlit.web.server import server_util

_EVERY_INTERFACE = (None, "0.0.0.0", "::")


def allowed_hosts(address: str | None) -> list[str]:
    """Return the configured names, and those by which a browser reaches a server on this address."""
    own = [address or ""]
    if address in _EVERY_INTERFACE:
        interfaces = [one for each in psutil.net_if_addrs().values() for one in each]
        own = [one.address for one in interfaces if one.family in (socket.AF_INET, socket.AF_INET6)]
        own.append(socket.gethostname())
    # Streamlit compares an IPv6 address without its brackets, and Starlette with them.
    bracketed = [f"[{name}]" for name in own if ":" in name]
    return list(
        dict.fromkeys([*st.get_option("server.allowedHosts"), "localhost", "127.0.0.1", *own, *bracketed])
    )


def guards() -> list[Middleware]:
    """Set up the server's defences, and return those that stand before each request.

    A web page can point its own name at this machine, so a request for any other name is refused.
    """
    # Streamlit would ask an outside service for this machine's address, to compare a foreign Origin with it.
    vars(net_util).update(get_external_ip=lambda: None, get_internal_ip=lambda: None)
    config.set_option("server.allowedHosts", hosts := allowed_hosts(st.get_option("server.address")))
    return [Middleware(TrustedHostMiddleware, allowed_hosts=hosts, www_redirect=False)]


@asynccontextmanager
async def opening_browser(app: object) -> AsyncIterator[None]:
    """Open the dashboard in a browser, which Streamlit does by itself only for a plain script."""
    if not st.get_option("server.headless"):
        address = server_util.get_display_address(st.get_option("server.address") or "localhost")
        cli_util.open_browser(server_util.get_url(address))
    yield
