use alcove_documents::{Options, Region};
use base64::Engine;

use crate::support::{Sheet, assert_holds, excerpt, fixture, pdf, read, with_file};

fn of(sheet: &Sheet) -> String {
    read("a.pdf", pdf(std::slice::from_ref(sheet))).replace("[Page 1]\n", "")
}

#[test]
fn columns_are_read_in_turn_whatever_order_they_were_painted_in() {
    let mut sheet = Sheet::default();
    for line in (0..12).rev() {
        for (x, side) in [(320.0, "right"), (60.0, "left")] {
            sheet.text(
                x,
                120.0 + 12.0 * line as f32,
                &format!("and so the {side} column goes on with its line {line:02}"),
            );
        }
    }
    sheet.set("Bold", 20.0, 60.0, 90.0, "A title that runs across both of the columns");
    let text = of(&sheet);
    assert_holds(
        &text,
        &[
            "# A title",
            "left column goes on with its line 00",
            "left column goes on with its line 11 and so the right column goes on with its line 00",
        ],
    );
}

#[test]
fn prose_keeps_its_headings_lists_and_words() {
    let mut sheet = Sheet::default();
    sheet.set("Bold", 14.0, 60.0, 100.0, "Payment").text(
        60.0,
        120.0,
        "The buyer shall pay each invoice that it has re-",
    );
    sheet.text(60.0, 132.0, "ceived, within thirty days, to the seller or a third-").text(
        60.0,
        144.0,
        "party agent.",
    );
    sheet
        .text(60.0, 170.0, "\\(a\\)")
        .text(85.0, 170.0, "by transfer; or")
        .text(60.0, 182.0, "\\(b\\)")
        .set("Bold", 10.0, 85.0, 182.0, "never")
        .text(115.0, 182.0, "in cash.");
    let expected = "## Payment\n\nThe buyer shall pay each invoice that it has received, within thirty days, to the seller or a third-party agent.\n\n(a) by transfer; or\n(b) **never** in cash.";
    assert_eq!(of(&sheet), expected);
}

#[test]
fn any_table_of_figures_is_recovered_however_it_is_ruled_or_turned() {
    let mut random = fastrand::Rng::with_seed(11);
    for round in 0..120 {
        let (rows, columns, pitch) =
            (random.usize(4..14), random.usize(3..7), 13.0 + random.f32() * 8.0);
        let (ruling, mut sheet, mut expected) = (round % 3, Sheet::default(), Vec::new());
        let (x, y) =
            (|column: usize| 50.0 + 80.0 * column as f32, |row: usize| 100.0 + pitch * row as f32);
        match round % 5 {
            0 => sheet.entries = "/Rotate 90".to_owned(),
            1 => drop(sheet.raw("-1 0 0 -1 600 800 cm")),
            _ => {}
        }
        for row in 0..rows {
            let mut cells = Vec::new();
            for column in 0..columns {
                let digits = random.u32(1..6);
                let text = match (row, column) {
                    (0, _) => format!("Head {}", char::from(b'A' + column as u8)),
                    (_, 0) => format!("Item {}", char::from(b'A' + row as u8)),
                    (2.., 2..) if random.u8(..8) == 0 => String::new(),
                    _ => format!("{}.{:02}", random.u32(..10_u32.pow(digits)), random.u8(..100)),
                };
                let left = if column == 0 {
                    x(0) + 4.0
                } else {
                    x(column + 1) - 4.0 - 5.56 * text.len() as f32
                };
                sheet.text(left, y(row) + 10.0, &text);
                cells.push(text);
            }
            expected.push(format!("| {} |", cells.join(" | ")).replace("  ", " "));
        }
        for row in
            (0..=rows).filter(|&row| ruling == 0 || ruling == 1 && [0, 1, rows].contains(&row))
        {
            sheet.line((x(0), y(row)), (x(columns), y(row)));
        }
        for column in (0..=columns).filter(|_| ruling == 0) {
            sheet.line((x(column), y(0)), (x(column), y(rows)));
        }
        expected.insert(1, format!("|{}", "---|".repeat(columns)));
        assert_eq!(of(&sheet), expected.join("\n"), "round {round}");
    }
}

#[test]
fn a_heading_over_columns_spans_them_and_a_wrapped_label_is_one_cell() {
    let mut sheet = Sheet::default();
    sheet
        .text(215.0, 100.0, "2025")
        .text(355.0, 100.0, "2026")
        .line((180.0, 104.0), (280.0, 104.0))
        .line((320.0, 104.0), (420.0, 104.0));
    sheet.text(60.0, 116.0, "Segment").line((60.0, 120.0), (420.0, 120.0)).text(
        60.0,
        132.0,
        "Research and",
    );
    for (y, cells) in [
        (116.0, ["", "Plan", "Real", "Plan", "Real"]),
        (144.0, ["development", "10", "11", "12", "13"]),
        (156.0, ["Sales", "20", "21", "22", "23"]),
        (168.0, ["Other", "30", "31", "32", "33"]),
    ] {
        [60.0, 185.0, 255.0, 325.0, 395.0]
            .into_iter()
            .zip(cells)
            .for_each(|(x, text)| _ = sheet.text(x, y, text));
    }
    let header = "<tr><th rowspan=\"2\">Segment</th><th colspan=\"2\">2025</th><th colspan=\"2\">2026</th></tr>\n<tr><th>Plan</th>";
    assert_holds(&of(&sheet), &[header, "<tr><td>Research and development</td><td>10</td>"]);
}

#[test]
fn text_that_cannot_be_seen_is_marked() {
    let mut sheet = Sheet::default();
    sheet
        .text(60.0, 100.0, "plain")
        .raw("1 g")
        .text(60.0, 130.0, "white")
        .raw("0 g 50 630 200 22 re f 1 g")
        .text(60.0, 163.0, "on black");
    sheet
        .raw("0 g")
        .text(60.0, 200.0, "covered")
        .raw("50 595 200 20 re f 3 Tr")
        .text(60.0, 240.0, "inkless")
        .raw("0 Tr")
        .text(60.0, 270.0, "struck")
        .line((60.0, 267.0), (87.0, 267.0));
    assert_eq!(
        of(&sheet).replace("\n\n", " "),
        "plain <hidden>white</hidden> on black <hidden>covered</hidden> <hidden>inkless</hidden> ~~struck~~"
    );
}

#[test]
fn form_values_stand_beside_their_labels_and_comments_name_their_words() {
    let mut sheet = Sheet::default();
    sheet.text(60.0, 100.0, "Name:").text(60.0, 200.0, "Fee waived");
    sheet.entries =
        "/Annots [<< /Subtype /Widget /FT /Tx /T (who) /V (Ann Lee) /Rect [95 695 300 711] >>
        << /Subtype /Highlight /T (Bo) /Contents (Why?) /Rect [78 597 120 610] >>]"
            .to_owned();
    assert_holds(
        &of(&sheet),
        &[
            "Name: Ann Lee",
            "[Form fields: who = Ann Lee]",
            "[Comment by Bo on \"waived\": (highlighted) Why?]",
        ],
    );
}

#[test]
fn right_to_left_and_square_scripts_come_in_reading_order() {
    assert_holds(
        &read("a.pdf", fixture("scripts.pdf")),
        &[
            "تم دفع الفاتورة رقم 1234 في الموعد",
            "החוזה (נספח ב) נחתם",
            "請求書は水曜日に経理部へ送りました。",
        ],
    );
}

#[test]
fn only_a_page_that_needs_eyes_comes_as_a_picture_within_its_budget() {
    let deck = excerpt("a.pdf", fixture("deck.pdf"), 2000);
    assert_holds(
        &deck.text,
        &["- Costs fell\n\n[Page 2]", "[Its image is attached.", "North\tSouth]"],
    );
    assert!(matches!(&deck.pictures[..], [chart] if (900..1100).contains(&chart.tokens)));
}

#[test]
fn a_sideways_scan_is_turned_upright() {
    let ink = |region: &str| {
        let region: Region = region.parse().unwrap();
        let picture = with_file("a.pdf", fixture("scan.pdf"), &Options::default(), |scan| {
            scan.picture(1, region, 500)
        })
        .unwrap();
        let picture = image::load_from_memory(
            &base64::engine::general_purpose::STANDARD.decode(&*picture.base64).unwrap(),
        )
        .unwrap();
        picture.into_luma8().iter().filter(|&&shade| shade < 128).count()
    };
    assert!(ink("0,0,100,40") > 1000 && ink("0,40,100,100") == 0);
}
