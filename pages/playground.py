"""The front page: choose data and a method, and watch the metric being learned."""

from functools import partial

from mlviz.datasets.large import NotDownloaded
from mlviz.errors import InputError
from mlviz.ui import playback, playground, predicting, shell, sidebar, transfers, turns
from mlviz.ui.session import current_session

session = current_session()
sidebar.show(session)
predicting.show(session.experiment)
try:
    turns.prepare(session)
except NotDownloaded as missing:
    shell.show_notices(session.notices)
    transfers.offer(missing.source)
except InputError as error:
    shell.show_notices(session.notices)
    playground.show_obstacle(session, error)
else:
    shell.show_notices(session.notices)
    playback.show_player(session, "player", partial(playground.show_method, session))
