import numpy as np
import pytest

import tipoff
from tipoff import InputError

SMALL = {"network": {"users": 10}, "workload": {"kind": "stream"}, "tastes": {"kind": "topics", "items": 3}}


@pytest.mark.parametrize(
    ("function", "name", "value"),
    [
        ("run", "scenario", 5),
        ("run", "overrides", ["network.users=5"]),
        ("run", "overrides", {1: 2}),
        ("run", "out", True),
        ("run", "progress", True),
        ("start", "watch", True),
        ("inspect", "columns", ["source", "target"]),
        ("plan", "scenario", ["game.toml"]),
        ("resilience", "columns", "source=a"),
        ("reproduce", "paper", ["networks"]),
        ("sweep", "vary", ["network.users"]),
        ("sweep", "repeats", 2.5),
        ("load_result", "folder", None),
        ("load_sweep", "folder", None),
    ],
)
def test_an_argument_of_the_wrong_type_is_refused_by_name(function, name, value):
    with pytest.raises(InputError, match=f"^{name}: expected ") as refusal:
        getattr(tipoff, function)(**{name: value})
    assert str(refusal.value).endswith(f", not {value!r}")


def test_a_misspelt_keyword_is_not_ignored():
    with pytest.raises(TypeError, match="'overides'"):
        tipoff.run(SMALL, on="sim", overides={})


def test_numpy_numbers_count_as_numbers(tmp_path):
    tipoff.sweep(SMALL, {"network.users": np.arange(8, 10)}, repeats=np.int64(2), jobs=0, out=tmp_path)
    assert tipoff.load_sweep(tmp_path).summary["verdicts"] == {"valid": 4}
