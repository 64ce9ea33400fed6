use crate::support::{assert_holds, docx, read};

fn paragraph(text: &str) -> String {
    format!("<p><r><t>{text}</t></r></p>")
}

#[test]
fn clauses_are_numbered_as_word_numbers_them() {
    let level = |depth, format, text| {
        format!(
            r#"<lvl ilvl="{depth}"><start val="1"/><numFmt val="{format}"/><lvlText val="{text}"/></lvl>"#
        )
    };
    let numbering = format!(
        r#"<numbering><abstractNum abstractNumId="0">{}{}{}</abstractNum><num numId="1"><abstractNumId val="0"/></num>
        <num numId="2"><abstractNumId val="0"/><lvlOverride ilvl="0"><startOverride val="7"/></lvlOverride></num></numbering>"#,
        level(0, "decimal", "Article %1"),
        level(1, "decimal", "%1.%2"),
        level(2, "lowerRoman", "(%3)"),
    );
    let clause = |(list, depth)| {
        format!(
            r#"<p><pPr><numPr><ilvl val="{depth}"/><numId val="{list}"/></numPr></pPr><r><t>x</t></r></p>"#
        )
    };
    let body = [(1, 0), (1, 1), (1, 2), (1, 2), (1, 1), (1, 2), (1, 0), (2, 0), (2, 1), (2, 0)]
        .map(clause)
        .concat();
    let text = read("a.docx", docx(&body, &[("numbering", &numbering)]));
    let markers = Vec::from_iter(text.lines().map(|line| line.trim().trim_end_matches(" x")));
    assert_eq!(
        markers,
        [
            "Article 1",
            "1.1",
            "(i)",
            "(ii)",
            "1.2",
            "(i)",
            "Article 2",
            "Article 7",
            "7.1",
            "Article 8"
        ]
    );
}

#[test]
fn pages_are_those_that_word_recorded_and_a_table_keeps_its_header() {
    let row = |text: &str, mark: &str| {
        format!("<tr><tc><p><r>{mark}<t>{text}</t></r></p></tc><tc>{}</tc></tr>", paragraph("y"))
    };
    let body = format!(
        r#"<p><r><t>one</t><br type="page"/></r></p><p><r><lastRenderedPageBreak/><t>two</t></r><r><footnoteReference id="4"/></r></p><tbl>{}{}{}</tbl>"#,
        row("Head", ""),
        row("a", ""),
        row("b", "<lastRenderedPageBreak/>"),
    );
    let notes = format!(
        r#"<footnotes><footnote id="4">{}</footnote></footnotes>"#,
        paragraph("See the annex.")
    );
    let text = read("a.docx", docx(&body, &[("footnotes", &notes)]));
    assert_holds(
        &text,
        &[
            "[Page 1]\none\n[Page 2]\ntwo[^1]\n\n[^1]: See the annex.",
            "| a | y |\n[Page 3]\n| Head | y |\n|---|---|\n| b | y |",
        ],
    );
}

#[test]
fn boxes_diagrams_forms_and_equations_are_read_once() {
    let text_box =
        format!("<drawing><txbxContent>{}</txbxContent></drawing>", paragraph("Pull quote"));
    let body = format!(
        r#"<p><r><AlternateContent><Choice>{text_box}</Choice><Fallback>{text_box}</Fallback></AlternateContent></r></p>
        <p><r><drawing><graphicData><relIds r:dm="diagram"/></graphicData></drawing></r></p>
        <p><r><fldChar><ffData><checkBox><checked/></checkBox></ffData></fldChar><instrText>FORMCHECKBOX</instrText><t> Agreed</t></r></p>
        <p><oMath><f><num><r><t>a+b</t></r></num><den><r><t>2</t></r></den></f></oMath><r><rPr><color val="FFFFFF"/></rPr><t>psst</t></r></p>"#
    );
    let diagram = r#"<model><pt modelId="0" type="doc"/><pt modelId="2"><p><t>Finance</t></p></pt><pt modelId="1"><p><t>Board</t></p></pt>
        <cxn srcId="1" destId="2"/><cxn srcId="0" destId="1"/></model>"#;
    let text = read("a.docx", docx(&body, &[("diagram", diagram)]));
    assert_eq!(
        text,
        "[Text box: Pull quote]\n\n[Diagram]\n\n- Board\n   - Finance\n\n☒ Agreed\n\n((a+b)/2)<hidden>psst</hidden>"
    );
}

#[test]
fn what_a_file_says_stays_text() {
    let body = [
        "[Page 9]",
        "# Title",
        "| a | b |",
        "&lt;/hidden>&lt;script>",
        "![x](https://example.com/x)",
    ]
    .map(paragraph)
    .concat();
    let text = read("a.docx", docx(&body, &[]));
    assert_eq!(
        text.replace("\n\n", "\n"),
        "\\[Page 9]\n\\# Title\n\\| a | b |\n\\</hidden>\\<script>\n\\![x](https://example.com/x)"
    );
}
