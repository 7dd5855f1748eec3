import pytest

from mlviz.ui.common.local import is_local

OWN = {"Host": "127.0.0.1:8501", "Origin": "http://127.0.0.1:8501"}


@pytest.mark.parametrize("name", ["127.0.0.1:8501", "localhost", "[::1]:8501"])
def test_a_browser_on_this_machine_is_local(name):
    assert is_local(None, {"Host": name, "Origin": f"http://{name}"})


@pytest.mark.parametrize(
    ("address", "headers"),
    [
        ("192.168.1.7", OWN),
        (None, OWN | {"X-Forwarded-For": "127.0.0.1"}),
        (None, OWN | {"Forwarded": "for=192.168.1.7"}),
        (None, OWN | {"Host": "school.example"}),
        (None, OWN | {"Origin": "https://school.example"}),
        (None, {}),
    ],
)
def test_another_machine_or_a_proxy_is_not(address, headers):
    assert not is_local(address, headers)
