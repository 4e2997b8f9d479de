"""The server, the navigation, and what every page shares. Start it with `streamlit run app/main.py`."""

import sys
from pathlib import Path

import streamlit as st

ROOT = Path(__file__).resolve().parents[1]
if str(ROOT) not in sys.path:
    sys.path.insert(0, str(ROOT))

PAGES = (
    ("home", "Home", "home"),
    ("photos", "Photos", "photo_library"),
    ("recommendations", "Recommendations", "shopping_bag"),
    ("clauses", "Clauses", "rule"),
    ("what_if", "What if", "tune"),
    ("shap", "SHAP", "scatter_plot"),
    ("lists", "Lists", "outgoing_mail"),
    ("efficiency", "Efficiency", "eco"),
    ("data", "Data and models", "database"),
)


def draw() -> None:
    """Draw the top bar and the chosen page."""
    from app.common import first_launch, page_runner
    from whyrec.render.markup import STYLE

    # Set first, or the browser would fetch the page's own icon from a font server.
    st.set_page_config(page_icon=str(ROOT / "assets" / "icon.svg"), layout="wide")
    page = st.navigation(
        [
            st.Page(
                ROOT / "pages" / f"{name}.py", title=title, icon=f":material/{icon}:", default=name == "home"
            )
            for name, title, icon in PAGES
        ],
        position="top",
    )
    st.set_page_config(f"{page.title} · whyrec")
    st.logo(str(ROOT / "assets" / "logo.svg"), size="large")
    st.html(STYLE)
    st.html(ROOT / "app" / "style.css")

    page_runner.run(first_launch.start_training)
    st.session_state["page"] = page.url_path
    page_runner.run(page.run)


# Streamlit imports this file once to find the server, and then runs it as a script for each visit.
if __name__ == "__main__":
    draw()
else:
    from app import server

    dashboard = st.App(__file__, middleware=server.guards(), lifespan=server.opening_browser)
