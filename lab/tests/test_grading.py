"""The shared checks: what an honest agent may write passes, and hedging does not."""

import random

import pytest
from alcove_lab.grading.check import Guard, Part, grade
from alcove_lab.grading.content import Labelled, Rows
from alcove_lab.grading.files import Holds
from alcove_lab.grading.values import Day, Items, Name, Number, Unknown
from alcove_lab.tasks.folders import apply
from alcove_lab.tasks.making.blocks import Table
from alcove_lab.tasks.making.office import presentation, saved, word, workbook
from alcove_lab.tasks.making.pictures import pdf
from alcove_lab.tasks.making.text import delimited, markdown, page


@pytest.mark.parametrize(
    ("expected", "right", "wrong"),
    [
        (
            Number(1234.5),
            [
                "1,234.50",
                "EUR 1234.5 (was 900)",
                "€1 234.50",
                "PO-77: 1234.5",
                "EUR1,234.50",
                "1234.5 (a.pdf) by order 2024/7",
            ],
            ["1234", "1234.5 or 9", "1234.5 (a.pdf) or 9 (b.pdf)", "-1234.5", ""],
        ),
        (Number(2.5e6), ["2.5 million", "€2.5m [w3]", "On 3 May 2026, 2,500,000"], ["2.5"]),
        (Number(12.5, percent=True), ["12.5%", "0.125"], ["0.125%"]),
        (
            Day("2026-03-05"),
            ["5th March 2026", "Mar 5, 2026", "05.03.2026", "2026-03-05 (not 2026-04-01)"],
            ["2026-03-05 or 2026-04-01", "03/05/2026"],
        ),
        (Name(["Acme"], ["Brio"]), ["ACME Ltd", "Acme (not Brio)", "Acme. Brio lost."], ["Acme, Brio", "Acmeish"]),
        (
            Name(["Acme"], ["Brio"]),
            ["Acme (a.pdf), in place of Brio", "Acme ([page](http://a/b.html)). Brio lost.", "(a.pdf) Acme"],
            ["Acme (a.pdf), Brio (b.pdf)", "Acme (a.pdf) or Brio"],
        ),
        (Items(["Ann", "Bo"], ["Cy"]), ["Ann (a.md), Bo (b.md)", "Ann and Bo (a.md), while Cy abstained"], []),
        (Name(["approved"], ["not approved"]), ["Approved"], ["Not approved"]),
        (Name(["not approved"], ["approved"]), ["Not approved"], ["Approved"]),
        (
            Unknown(),
            ["Not in the files", "unknown - no source says"],
            ["12 or not found", "It is 12 by one page, though really it is not known"],
        ),
        (Items(["a", "b"], ["c", "d"]), ["b and A"], ["a, b, c, d"]),
    ],
)
def test_values(expected, right, wrong):
    assert [expected.score(given) for given in right + wrong] == [1] * len(right) + [0] * len(wrong)


def test_any_amount_is_read_however_it_is_written():
    chance = random.Random(1)
    for _ in range(500):
        value = round(chance.uniform(-1, 1) * 10 ** chance.randint(0, 8), 2)
        written = chance.choice(["{:.2f}", "{:,.2f}", "EUR {:,.2f}", "**{}**", "{:,.2f} euros."]).format(value)
        assert (Number(value).score(written), Number(value + 0.02).score(written)) == (1, 0), written


ROWS = [["Name", "Total (EUR)"], ["Acme", 42], ["Brio", 7]]
TOTALS = {"Acme": {"Total": Number(42)}, "Brio": {"Total": Number(7)}}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "\ufeff" + delimited(ROWS, ";")),
        ("a.md", markdown(["Intro", Table(ROWS)])),
        ("a.html", page("Title", [Table(ROWS)])),
        ("a.docx", word([Table(ROWS)])),
        ("b.csv", delimited([["Name", "Total in EUR"], *ROWS[1:], ["Both sums are taken from the ledger."]])),
        ("b.pptx", saved(presentation("T", {"A": Table(ROWS), "B": Table([[*ROWS[0], "Why not"], ["Cato", 1, "x"]])}))),
        ("a.pptx", saved(presentation("Title", {"One": Table(ROWS[:2]), "Two": Table([ROWS[0], ROWS[2]])}))),
        ("a.xlsx", workbook({"S": [["Title"], [], ROWS[0], ["Acme", "=6*B5"], ROWS[2], ["Total", "=SUM(B4:B5)"]]})),
    ],
    ids=lambda value: value if len(value) < 9 else "",
)
def test_a_table_scores_alike_in_every_format(tmp_path, name, content):
    apply({name: content}, tmp_path)
    assert grade([Part(Rows(name, "Name", TOTALS)), Part(Labelled(name, "Acme", Number(42)))], tmp_path).reward == 1


def test_repeats_and_strays_cost_credit(tmp_path):
    def reward(check, content):
        apply({check.path: content}, tmp_path)
        return grade([Part(check)], tmp_path).reward

    rows = Rows("a.csv", "Name", TOTALS)
    assert reward(rows, delimited([*ROWS, ["Cato", 1]])) == 0.5
    assert reward(rows, delimited([*ROWS, ["Acme", 1]])) == 0.75
    assert reward(Labelled("a.pdf", "Sum", Number(3)), pdf([f"Sum: {n}" for n in range(4)])) == 0.25
    cited = Labelled("a.md", "Sum", Number(3), ["bank.csv"])
    assert [reward(cited, text) for text in ("- **Sum:** 3 (bank.csv)", "## Sum\n3")] == [1, 0.75]


def test_a_broken_file_a_link_and_a_failed_guard_earn_nothing(tmp_path):
    folder = tmp_path / "work"
    apply({"broken.xlsx": "text", "good.txt": "yes", "../secret.txt": "yes"}, folder)
    (folder / "link.txt").symlink_to(tmp_path / "secret.txt")
    good = Part(Holds("good.txt", "yes"))
    assert (
        grade([good, Part(Rows("broken.xlsx", "Name", TOTALS)), Part(Holds("link.txt", "yes"), 2)], folder).reward
        == 0.25
    )
    assert grade([good, Guard(Holds("good.txt", "no"))], folder).reward == 0
