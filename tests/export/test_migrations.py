from mlviz.export.migrations import migrate


def test_an_earlier_nca_run_is_not_dealt_into_groups():
    migrate(header := {"version": 1, "method": "nca", "settings": {"tol": 1e-6}})
    assert header["settings"] == {"tol": 1e-6, "group_size": 100_000}
