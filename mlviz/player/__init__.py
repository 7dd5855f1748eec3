"""Plays a run: its scenes, their protocol and the JavaScript. It knows no host."""
