"""Lessons, exercises, marking and the class store. Nothing here imports Streamlit."""
