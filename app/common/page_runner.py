"""Running a page: quickly, and so that no traceback reaches it."""

import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path

import streamlit as st
from streamlit import runtime
from threadpoolctl import threadpool_limits

from app.common import text
from app.common.url_state import visit
from whyrec import WhyrecError
from whyrec.render import photo_gallery


def _served(file: Path, square: bool) -> str:
    """As st.image serves a file. Photos inside the HTML would be sent and parsed again at every redraw."""
    url = runtime.get_instance().media_file_mgr.add(file.read_bytes(), "image/webp", str(file))
    return url.removeprefix("/")


@cache
def _limit_threads() -> None:
    """A page's matrices are small, and idle BLAS threads spin on a core that the browser or a race needs."""
    threadpool_limits(1, "blas")


def run(draw: Callable[[], object]) -> None:
    _limit_threads()
    photo_gallery.address.set(st.session_state.get("served", _served))
    try:
        draw()
        return
    except WhyrecError as error:
        message = str(error)
    except OSError as error:
        message = f"The store cannot be used: {error}."
    except Exception:
        logging.getLogger("whyrec").exception("A page failed")
        message = "Something went wrong on this page. The terminal that started whyrec has the details."
    st.error(text.markdown(message), icon=":material/error:")


def page(title: str, draw: Callable[[], object]) -> None:
    # Streamlit serves a file until the whole script runs again, and a change within the page runs only _view.
    st.session_state["served"] = cache(_served)
    visit().clear_screen()
    st.title(title, anchor=False)
    _view(draw)


@st.fragment
def _view(draw: Callable[[], object]) -> None:
    """As a fragment, so that a change within it leaves the navigation alone, which is slow to draw again."""
    visit().begin(st.session_state["page"])
    text.begin_page()
    run(draw)
    visit().end()
