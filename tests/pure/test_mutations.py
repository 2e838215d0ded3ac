from tools.mutations.run import ROOT, mutations


def test_every_guard_on_the_list_of_mutations_is_still_in_the_source():
    assert [
        (file, guard) for file, _, guard, _ in mutations() if guard not in (ROOT / "repair" / file).read_text()
    ] == []
