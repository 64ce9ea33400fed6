use alcove_documents::Options;
use alcove_protocol::tokens;

use crate::support::{assert_holds, excerpt, read, refusal, with_file, zip};

fn rows(count: usize, row: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| row(index) + "\n").collect()
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let clean = "name,city,owed\nMüller,\"Köln, Süd\",12\nJosé,León,7\n";
    let expected =
        "| name | city | owed |\n|---|---|---|\n| Müller | Köln, Süd | 12 |\n| José | León | 7 |";
    let with = |separator| clean.replace(", ", "~").replace(',', separator).replace('~', ", ");
    let utf16 =
        format!("\u{feff}{}", with("\t")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let saved = [
        clean.replace('\n', "\r\n,,\r\n").into_bytes(),
        format!("sep=|\n{}", with("|")).into_bytes(),
        format!("Debtors\n\n{}", with(";")).into_bytes(),
        encoding_rs::WINDOWS_1252.encode(&with(";")).0.into_owned(),
        utf16,
    ];
    assert_eq!(read("a.csv", clean), expected);
    for bytes in saved {
        assert!(read("A.CSV", &bytes).ends_with(expected), "{}", read("a.csv", &bytes));
    }
}

#[test]
fn two_tables_in_one_file_get_no_common_sum() {
    let body = rows(1000, |row| format!("item {row},{row}"));
    let text = excerpt("a.csv", format!("name,cost\n{body}\nperson,hours\n{body}"), 8000).text;
    assert!(text.contains("A second table may begin") && !text.contains("sum "), "{text}");
}

#[test]
fn a_profile_covers_every_row_within_a_thousand_tokens() {
    for width in [4, 30, 400] {
        let line = |cell: &dyn Fn(usize) -> String| Vec::from_iter((0..width).map(cell)).join(",");
        let count = 200_000 / width;
        let table = line(&|column| format!("measure_{column}"))
            + "\n"
            + &rows(count, |row| line(&|column| (row * (column + 1)).to_string()));
        let text = excerpt("a.csv", table, 8000).text;
        assert!(tokens::estimate(&text) <= 1000, "{width}: {}", tokens::estimate(&text));
        assert_holds(
            &text,
            &[
                &format!("{count} rows and {width} columns"),
                &format!("0 to {}, sum {}", count - 1, count * (count - 1) / 2),
                "offset=1",
            ],
        );
        assert_eq!(text.contains("Not described"), width > 4);
    }
}

#[test]
fn what_is_ambiguous_or_odd_is_said() {
    let table = "day;amount;note\n".to_owned()
        + &rows(400, |row| {
            format!("0{}/02/2026;{};x", row % 9 + 1, if row == 300 { "pending" } else { "1.250" })
        });
    let text = excerpt("a.csv", table, 2000).text;
    assert_holds(
        &text,
        &[
            "if the day is first",
            "01/02/2026 is ambiguous",
            "1 not read as numbers, such as \"pending\"",
            "1.250 is ambiguous",
        ],
    );
    assert_holds(
        &read("a.csv", "a,b\n1,\"open\n2,x\n3,y\n"),
        &["Not read: a quotation mark near line 2 is never closed"],
    );
    assert_holds(&refusal("a.csv", b"a\0\0\0\xff\0\0"), &["not text"]);
}

#[test]
fn large_json_is_described_by_its_paths() {
    let order = |index: usize| {
        format!(
            r#"{{"id": {index}, "tax": NaN, "lines": [{{"price": 0.1}}]{}}}"#,
            if index < 10 { r#", "note": "NaN \" I""# } else { "" }
        )
    };
    let orders = Vec::from_iter((0..3000).map(order));
    let text = excerpt("a.json", format!(r#"{{"orders": [{}]}}"#, orders.join(",")), 2000).text;
    assert_holds(
        &text,
        &[
            "orders[]: 3000 items",
            "| orders[].lines[].price | number | 0 | 0.1, sum 300 |",
            "| orders[].note | text | 2990 | NaN \" I (10) |",
            "[\"orders\"])",
        ],
    );
    assert_holds(
        &excerpt("a.jsonl", orders.join("\n"), 2000).text,
        &["3000 lines", "| id | number | 0 | 0 to 2999"],
    );
    assert_holds(&read("a.json", "{\"a\": 1,}"), &["not valid JSON", "line 1", "{\"a\": 1,}"]);
}

#[test]
fn rows_are_shown_while_they_cost_less_than_two_profiles() {
    let table = |count| {
        "id,name,day,cost\n".to_owned()
            + &rows(count, |row| format!("{row},Ann Lee,2026-03-04,1250.75"))
    };
    assert_holds(&excerpt("a.csv", table(28), 1400).text, &["| 14 | Ann", "| 27 | Ann"]);
    for (count, budget) in [(28, 700), (100, 8000)] {
        assert_holds(&excerpt("a.csv", table(count), budget).text, &["profiled"]);
    }
}

#[test]
fn what_a_paste_leaves_in_a_table_is_noticed() {
    let city = |row| if row == 9 { "Le\u{a0}Mans" } else { "Le Mans" };
    let body = rows(400, |row| format!("{row},{},x", city(row)));
    assert_holds(
        &excerpt("a.csv", format!("```csv\nid,city,note\n{body}```\n"), 2000).text,
        &["400 rows", "\"Le Mans\" written in two ways"],
    );
}

#[test]
fn the_loading_code_gives_the_numbers_that_the_profile_counted() {
    let profile = |name, first: &str, row: &str| {
        excerpt(name, first.to_owned() + &rows(400, |_| row.to_owned()), 2000).text
    };
    assert_holds(
        &profile("a.csv", "a;b\nx;1\u{a0}200,5\n", "x;7,5"),
        &["\"b\": object", "map(amount)"],
    );
    assert_holds(
        &profile("a.csv", "a,b\nx,1.5e3\nx,see 4\n", "x,7.5"),
        &["to_numeric(df[\"b\"], errors"],
    );
    assert_holds(&profile("a.jsonl", "", r#"{"b": "7.5"}"#), &["to_numeric(df[\"b\"])"]);
    assert_holds(
        &profile("a.jsonl", "{\"b\": -Infinity}\n", r#"{"b": 7.5}"#),
        &["sum 3000; 1 not read as numbers, such as \"Infinity\""],
    );
}

#[test]
fn escaped_letters_in_json_are_spelled_out_and_it_means_the_same() {
    assert_holds(
        &read("a.json", r#"["S\u00f6hne \ud83d\ude00", "\\u00f6 \u0022 \u000a"]"#),
        &[r#"["Söhne 😀", "\\u00f6 \u0022 \u000a"]"#],
    );
}

#[test]
fn records_have_no_column_for_a_closing_separator_and_need_a_row() {
    let records = |text| with_file("a.csv", text, &Options::default(), |table| table.records(None));
    assert_eq!(records("name,cost,\nAnn,1,\n").unwrap().header, ["name", "cost"]);
    assert_eq!(records("name,cost\n").err().unwrap().cause, "it has no rows");
}

#[test]
fn a_small_sheet_of_long_formulas_shows_its_values() {
    let formula = ["SUMIFS(Bank!$C$2:$C$99,Bank!$B$2:$B$99,Z1)"; 6].join("+");
    let cells = rows(12, |row| {
        let row = row + 1;
        format!(r#"<row r="{row}"><c r="A{row}"><f>{formula}</f><v>70{row}</v></c></row>"#)
    });
    let relation = |kind: &str, target: &str| {
        format!(
            r#"<Relationships><Relationship Id="r1" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}" Target="{target}"/></Relationships>"#
        )
    };
    let workbook = zip(&[
        (
            "[Content_Types].xml",
            r#"<Types><Override ContentType="spreadsheetml.worksheet+xml"/></Types>"#,
        ),
        ("_rels/.rels", &relation("officeDocument", "xl/workbook.xml")),
        ("xl/_rels/workbook.xml.rels", &relation("worksheet", "worksheets/sheet1.xml")),
        (
            "xl/workbook.xml",
            r#"<workbook xmlns:r="r"><sheets><sheet name="A" sheetId="1" r:id="r1"/></sheets></workbook>"#,
        ),
        (
            "xl/worksheets/sheet1.xml",
            &format!("<worksheet><sheetData>{cells}</sheetData></worksheet>"),
        ),
    ]);
    assert_holds(
        &excerpt("a.xlsx", workbook, 1000).text,
        &["| 7 | 707 |", "A1 (=SUMIFS", "one of 12"],
    );
}
