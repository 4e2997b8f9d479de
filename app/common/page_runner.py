"""Running a page: quickly, and so that no traceback reaches it."""

import logging
from collections.abc import Callable, Collection
from functools import cache, partial
from pathlib import Path

import streamlit as st
from streamlit import runtime
from threadpoolctl import threadpool_limits

from app.common import remedies, text
from app.common.header import Header
from app.common.url_state import visit
from whyrec import WhyrecError
from whyrec.render.photos import photo_gallery


def _photo_url(file: Path, square: bool) -> str:
    """Serve a photo as st.image would, and return its URL.

    Photos inside the HTML would be sent and parsed again at every redraw.
    """
    url = runtime.get_instance().media_file_mgr.add(file.read_bytes(), "image/webp", str(file))
    return url.removeprefix("/")


@cache
def _limit_threads() -> None:
    """Hold BLAS to one thread.

    A page's matrices are small, and idle BLAS threads spin on a core that the browser or a race needs.
    """
    threadpool_limits(1, "blas")


def run(draw: Callable[[], object]) -> None:
    """Call `draw`, and show any error as a message in place of a traceback."""
    _limit_threads()
    photo_gallery.address.set(st.session_state.get("served", _photo_url))
    try:
        draw()
        return
    except WhyrecError as error:
        message = remedies.error_text(error)
    except OSError as error:
        message = f"The store cannot be used: {error}."
    except Exception:
        logging.getLogger("whyrec").exception("A page failed")
        message = "Something went wrong on this page. The terminal that started whyrec has the details."
    st.error(text.markdown(message), icon=":material/error:")


def page(title: str, draw: Callable[[Header], object], scope: str, following: Collection[str] = ()) -> None:
    """Draw a page: its `Header`, whatever `draw` adds, and its footer."""
    # Streamlit serves a file until the whole script runs again, and a change within the page runs only
    # its fragment.
    st.session_state["served"] = cache(_photo_url)
    visit().clear_screen()
    _draw_fragment(title, draw, scope, following)


@st.fragment
def _draw_fragment(
    title: str, draw: Callable[[Header], object], scope: str, following: Collection[str]
) -> None:
    """Draw a page as a fragment, so that a change in it does not redraw the navigation, which is slow."""
    visit().begin(st.session_state["page"])
    text.begin_page()
    header = Header(title, scope, following)
    with st.container():
        run(partial(draw, header))
    header.show_footer()
    visit().end()
