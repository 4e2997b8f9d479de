"""The server, the navigation, and what every page shares. Start it with `streamlit run app/main.py`."""

import sys
from pathlib import Path

import streamlit as st

ROOT = Path(__file__).resolve().parents[1]
if str(ROOT) not in sys.path:
    sys.path.insert(0, str(ROOT))

# The top bar's groups, each with its pages' scripts, titles and icons. Streamlit lists the pages of no group
# first, and style.css moves Efficiency after Products.
PAGES = {
    "": (
        ("home", "Home", "home"),
        ("photos", "Photos", "photo_library"),
        ("efficiency", "Efficiency", "eco"),
    ),
    "Products": (
        ("recommendations", "Recommendations", "shopping_bag"),
        ("clauses", "Clauses", "rule"),
        ("shap", "SHAP", "scatter_plot"),
        ("what_if", "What if", "tune"),
    ),
    "Your shop": (("data", "Data and models", "database"), ("lists", "Lists", "outgoing_mail")),
}


def draw() -> None:
    """Draw the top bar and the chosen page."""
    from app.common import first_launch, page_runner
    from whyrec.render.markup import STYLES

    # Set first, or the browser would fetch the page's own icon from a font server.
    st.set_page_config(page_icon=str(ROOT / "assets" / "icon.svg"), layout="wide")
    page = st.navigation(
        {
            group: [
                st.Page(
                    ROOT / "pages" / f"{name}.py",
                    title=title,
                    icon=f":material/{icon}:",
                    default=name == "home",
                )
                for name, title, icon in pages
            ]
            for group, pages in PAGES.items()
        },
        position="top",
    )
    st.set_page_config(f"{page.title} · whyrec")
    st.logo(str(ROOT / "assets" / "logo.svg"), size="large")
    for sheet in (*STYLES, ROOT / "app" / "style.css"):
        st.html(sheet)
    script = (ROOT / "app" / "double_click.js").read_text("utf-8")
    # The key tells style.css which group of the top bar to mark.
    group = next(
        place for place, pages in enumerate(PAGES.values()) if any(page.title in one for one in pages)
    )
    st.container(key=f"in-group-{group}").html(f"<script>{script}</script>", unsafe_allow_javascript=True)

    page_runner.run(first_launch.start_training)
    st.session_state["page"] = page.url_path
    page_runner.run(page.run)


# Streamlit imports this file once to find the server, and then runs it as a script for each visit.
if __name__ == "__main__":
    draw()
else:
    from app import server

    dashboard = st.App(__file__, middleware=server.guards(), lifespan=server.opening_browser)
