from mlviz.words import listed


def test_a_list_never_hides_a_single_name():
    assert listed("abc", most=2) == "'a', 'b', 'c'"
    assert listed("abcd", most=2) == "'a', 'b' and 2 more"
