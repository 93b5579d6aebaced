import pytest

from threadnote.pure.live.inputs import file_input
from threadnote.pure.live.ranking import likeliest_first
from threadnote.pure.live.suite import Case, Suite


@pytest.mark.parametrize("test", ["b.py::test_all[tax_rates]", "b.py::TestRates::test_1"])
def test_tests_named_after_a_file_that_collection_read_go_first(test):
    data = file_input("cases/tax_rates.csv")
    cases = [Case(id=each, outcome="passed") for each in ("a.py::test_other", test)]
    assert likeliest_first(Suite(table=(data,), shared=1), cases, {data: 1.0})[0] == test
