import pytest
from attrs import evolve

from turnkeep.core.model.goal import Metric
from turnkeep.core.rules.proof.checks import is_better, meets, metric_shortfall, read_metric

P95 = Metric("p95", "lower", 200.0)


@pytest.mark.parametrize(
    ("tail", "value"),
    [
        ("p95: 300\np95=180.5ms", 180.5),
        ('{"p95":-1e2,"p99":7}', -100),
        ("\x1b[1mP95\x1b[0m = 12.", 12),
        ("p95: 100\nold_p95: 1", 100),
        ("p95: 100\np95: nan", None),
        ("p95: 1e999", None),
        ("p95: 1,234", None),
        ("p95:\n5 passed", None),
        ("all fine", None),
    ],
)
def test_the_last_report_of_a_metric_counts(tail, value):
    assert read_metric(P95, tail) == value


def test_the_direction_decides_what_is_better():
    higher = evolve(P95, direction="higher")
    assert [meets(P95, value) for value in (199, 200, 201)] == [True, True, False]
    assert [meets(higher, value) for value in (199, 200, 201)] == [False, True, True]
    assert [is_better(P95, 5, best) for best in (None, 6, 5)] == [True, True, False]


def test_a_near_miss_is_not_rounded_to_its_target():
    missed = metric_shortfall(Metric("bytes", "lower", 1048576.0), 1048579.0)
    assert missed == "bytes is 1048579, and the target is 1048576 or lower"
