"""Who may have the server fetch a model."""

from unittest.mock import Mock

import pytest

from mlviz import InputError
from mlviz.pages.visitor import Visitor
from mlviz.reading import File
from mlviz.reading.embed.models import Model
from mlviz.ui.upload import embedding
from mlviz.ui.upload.state import UploadState

ROWS = "".join(f"My card number {i} has not come,{'ab'[i % 2]}\n" for i in range(12))


@pytest.mark.parametrize("is_host", [False, True])
def test_only_the_host_starts_a_download(is_host, monkeypatch):
    monkeypatch.setattr(Model, "find", lambda _: None)
    monkeypatch.setattr(Model, "fetch", fetch := Mock(side_effect=InputError("Offline.")))
    state, visitor, bar = UploadState(), Visitor(), Mock()
    visitor.on_server_machine = is_host
    state.open(File("t.csv", f"text,label\n{ROWS}".encode()))
    state.choose(embed=True)
    state.apply(visitor)
    embedding.work(state, visitor, bar)
    assert fetch.called == is_host
    assert ("Offline" if is_host else "mlviz download") in bar.error.call_args.args[0]
