"""The least that Streamlit can be asked to redraw: one control and one line, under a top bar like ours."""

import streamlit as st


@st.fragment
def photos():
    diner = st.selectbox("Diner", [f"Diner {number:02}" for number in range(1, 47)])
    st.container(key="ranking").html(f"<figure>{diner}</figure>")


@st.fragment
def what_if():
    st.session_state["edits"] = st.session_state.get("edits", 0) + st.button("Apply")
    st.html(f'<p class="wr-aside">{st.session_state["edits"]}</p>')


others = [st.Page(lambda: None, title=f"Page {number}", url_path=str(number)) for number in range(7)]
st.navigation([*others, st.Page(photos), st.Page(what_if)], position="top").run()
