import pytest

from repair.olm.semantic_versions import is_in_range


@pytest.mark.parametrize(
    ("wanted", "answer"),
    [
        *(
            (each, True)
            for each in ("1.2.0", "=1.2.0", ">=1.0.0 <2.0.0", ">= 1.0.0, < 2.0.0", "<1.0.0 || >v1.1.0", "1.x")
        ),
        *((each, False) for each in ("1.2.1", "!=1.2.0", ">=1.0.0 <1.2.0", "<1.0.0 || >2.0.0", "1.1.x")),
        *((each, None) for each in ("", "~1.2.0", "^1.0.0", ">=1.2", "1.2.0 ||", "1.0.0.0")),
    ],
)
def test_only_plain_comparisons_give_an_answer(wanted, answer):
    assert is_in_range("1.2.0", wanted) is answer
