"""What every Streamlit page has around it, and what the server adds."""
