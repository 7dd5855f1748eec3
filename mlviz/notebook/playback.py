"""A student's function in a notebook's player."""

from pathlib import Path

from mlviz.figures.style import Json
from mlviz.notebook.host import Host
from mlviz.programming.playback import KEY, Playback


class PlaybackWidget(Host):
    """`message` says why the function's run ended early, and is empty if it did not."""

    def __init__(self, playback: Playback) -> None:
        super().__init__()
        self._playback, self.message = playback, playback.message
        notices = [self.message] * bool(self.message)
        self._shown = {"run": KEY, "scene": KEY, "notices": notices, "controls": [], "gesture": 0}

    def save(self, path: str | Path) -> None:
        """Write it as one HTML file, which needs no Python and no network."""
        from mlviz.export.animation import animation  # slow to import

        Path(path).write_text(animation(self._playback, self._playback.task.title), "utf-8")

    def _answer(self, message: Json) -> None:
        if message["kind"] == "frames":
            self.send({"id": message["id"]}, [self._playback.reply().encode()])
