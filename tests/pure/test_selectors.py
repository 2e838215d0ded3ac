from repair.engine.scanning.selectors import covering


def test_the_commonest_key_serves_first():
    wanted = [(("app", "a"), ("tier", "x")), (("app", "b"),), (("name", "c"),)]
    assert covering(wanted) == ["app in (a,b)", "name in (c)"]


def test_many_values_are_split_so_that_a_url_stays_short():
    assert [each.count(",") + 1 for each in covering((("app", f"a{n}"),) for n in range(250))] == [100, 100, 50]


def test_many_keys_take_one_list_of_everything():
    assert covering(((f"key{n}", "a"),) for n in range(50)) == [""]
