"""The front page: choose data and a method, and watch the metric being learned."""

from functools import partial

from mlviz.datasets.large import NotDownloaded
from mlviz.errors import InputError
from mlviz.ui import playback, playground, shell, sidebar, transfers
from mlviz.ui.session import current_session

session = current_session()
sidebar.show(session)
shell.show_notices(session.notices)
try:
    session.scene()
except NotDownloaded as missing:
    transfers.offer(missing.source)
except InputError as error:
    playground.show_obstacle(session, error)
else:
    playback.show_player(session, "player", partial(playground.show_method, session))
