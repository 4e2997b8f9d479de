"""Plotly figures. They take tables and return figures, and know nothing of Streamlit."""
