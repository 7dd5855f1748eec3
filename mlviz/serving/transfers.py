"""A dataset's download, which everyone who wants that data can follow."""

import logging
import threading

from mlviz.datasets.large import Large
from mlviz.errors import InputError

_log = logging.getLogger(__name__)


class _Cancelled(Exception):
    pass


class Transfer:
    def __init__(self, source: Large) -> None:
        self.done, self.total = 0, int(source.files.megabytes * 1e6)
        self.cancelled, self.error = False, ""
        self.thread = threading.Thread(target=self._fetch, args=(source,), daemon=True)
        self.thread.start()

    @property
    def going(self) -> bool:
        return self.thread.is_alive() and not self.cancelled

    def cancel(self) -> None:
        self.cancelled = True

    def _progress(self, done: int, total: int) -> None:
        if self.cancelled:
            raise _Cancelled
        self.done, self.total = done, total

    def _fetch(self, source: Large) -> None:
        try:
            source.download(self._progress)
        except _Cancelled:
            pass
        except InputError as error:
            self.error = str(error)
        except Exception:
            _log.exception("A download failed")
            self.error = "The download failed. Nothing was kept. The server's log has the details."


TRANSFERS: dict[str, Transfer] = {}  # the latest of each dataset
_starting = threading.Lock()


def start(source: Large) -> None:
    with _starting:
        if source.id not in TRANSFERS or not TRANSFERS[source.id].going:
            TRANSFERS[source.id] = Transfer(source)
