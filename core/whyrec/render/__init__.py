"""Charts, sentences and HTML that the dashboard and the report share. Nothing here needs Streamlit."""
