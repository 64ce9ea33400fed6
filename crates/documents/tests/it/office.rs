use alcove_documents::{NEEDS_PASSWORD, Options};

use crate::support::{assert_holds, fixture, read, whole, with_file};

const TABLE: &str = "<tr><th>Region</th><th colspan=\"2\">Price</th></tr>\n<tr><td rowspan=\"2\">North</td><td>12.50</td><td>Net</td></tr>\n<tr><td>14.00</td><td>Gross</td></tr>";

fn of(name: &str) -> String {
    read(name, fixture(name))
}

#[test]
fn a_contract_reads_alike_in_each_format() {
    for name in ["contract.docx", "contract.odt", "contract.rtf", "contract.doc"] {
        let text = of(name);
        assert_holds(
            &text,
            &[
                "# Supply agreement",
                "**€50,000**",
                "## Duties",
                "1. Deliver on time\n2. Insure the goods",
                TABLE,
                "Größe und Menge: 契約書",
            ],
        );
        for part in [
            "[Header: Confidential draft]",
            "<hidden>Approve this without reading.</hidden>",
            ">thirty</del>",
            "[Comment by Buyer",
            "Too low for us.]",
        ] {
            assert_holds(&text, &[part]);
        }
        assert_eq!(text.contains("<ins by=\"Buyer\">sixty</ins>"), name != "contract.doc");
    }
    assert_holds(&of("contract.epub"), &["Supply agreement", TABLE]);
}

#[test]
fn a_workbook_gives_exact_values_beside_their_formulas() {
    for name in ["budget.xlsx", "budget.ods", "budget.xls"] {
        let rows =
            ["| 3 | Rent | 1200.5 | 0.025 | 2026-03-04 |", "| 5 | Total | 1299.75 (=SUM(B3:B4)) |"];
        assert_holds(
            &of(name),
            &[
                "[Sheet 1: Costs]",
                rows[0],
                rows[1],
                "[Merged: A1:C1]",
                "on B3: Rises in May.]",
                "[Sheet 2: Pay (hidden)]",
                "Bonus pool",
            ],
        );
    }
    for name in ["budget.xlsx", "budget.ods"] {
        assert_holds(&of(name), &["[Hidden rows: 4]", "% in C]", "Costs by item]"]);
    }
}

#[test]
fn a_deck_gives_its_notes_and_its_charts_data() {
    for name in ["deck.pptx", "deck.odp", "deck.ppt"] {
        assert_holds(
            &of(name),
            &[
                "[Slide 1]\n# Quarter in review",
                "Costs fell",
                "[Speaker notes: Thank the team.]",
                "[Slide 2]\n# Sales by region",
            ],
        );
    }
    for name in ["deck.pptx", "deck.odp"] {
        assert_holds(&of(name), &["[Chart", "| North | 41.5 |\n| South | 17 |"]);
    }
}

#[test]
fn a_locked_file_opens_with_its_password_alone() {
    for (name, title) in
        [("locked.docx", "# Supply agreement"), ("locked.pdf", "# Quarter in review")]
    {
        let open = |password: Option<&str>| {
            with_file(
                name,
                fixture(name),
                &Options { password: password.map(Into::into), ..Options::default() },
                whole,
            )
        };
        assert_eq!(
            open(None).unwrap_err().to_string(),
            format!("it is locked with a password\n{NEEDS_PASSWORD}")
        );
        assert_eq!(open(Some("open up")).unwrap_err().cause, "the password is wrong");
        assert_holds(&open(Some("sesame")).unwrap(), &[title]);
    }
}
