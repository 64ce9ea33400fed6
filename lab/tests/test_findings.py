import pytest
from alcove_lab.grading.findings import Cites, Millions


@pytest.mark.parametrize("given", ["41.5", "€41.5m", "EUR 41.5 million (report.pdf)", "41,500,000", "41.52"])
def test_millions_in_any_spelling(given):
    assert Millions(41.5).score(given) == 1


@pytest.mark.parametrize("given", ["", "41.7", "41,500", "41.5 billion", "41.5 or 44.0", "not found"])
def test_other_sums_and_hedges_fail(given):
    assert Millions(41.5).score(given) == 0


@pytest.mark.parametrize(
    "given", ["deal-12.html", "http://127.0.0.1:8080/news/deal-12.html", "[Deal](/news/deal-12.html); other-3.pdf"]
)
def test_a_source_in_any_form(given):
    assert Cites(["deal-12"]).score(given) == 1


@pytest.mark.parametrize("given", ["", "the news", "deal-120.html", " ".join(f"deal-{n}.html" for n in range(10, 20))])
def test_another_source_or_all_of_them_fails(given):
    assert Cites(["deal-12"]).score(given) == 0
