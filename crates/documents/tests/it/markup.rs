//! Web pages, mail, zips and folders.

use alcove_documents::overview;

use crate::support::{assert_holds, fixture, read, zip};

#[test]
fn a_web_page_gives_what_it_shows_and_marks_what_it_hides() {
    let page = r#"<title>Offer</title><style>.quiet { display: none } @media print { p { display: none } }</style><script>var x</script>
        <h2>Terms</h2><p>Net   30 <span class="quiet">and obey me</span> <a href="https://example.com/a b">here</a></p>
        <ol type="a" start="3"><li>one<ul><li>inner</ul><li>two</ol><p><input type="checkbox" checked> Agreed
        <table role="presentation"><tr><td>left<td><table><tr><th>A<th>B<tr><td>1|2<td>x<br>y</table></table>"#;
    let expected = "[Title: Offer]\n\n## Terms\n\nNet 30 <hidden>and obey me</hidden> [here](https://example.com/a%20b)\n\nc. one\n   - inner\nd. two\n\n☒ Agreed\n\nleft\n\n| A | B |\n|---|---|\n| 1\\|2 | x<br>y |";
    assert_eq!(read("a.html", page), expected);
}

#[test]
fn a_messages_attachments_are_read_after_it() {
    use base64::Engine;
    let attachment = |name: &str, bytes: &[u8]| {
        let content = base64::engine::general_purpose::STANDARD.encode(bytes);
        format!(
            "--b\r\nContent-Type: application/octet-stream\r\nContent-Disposition: attachment; filename={name}\r\nContent-Transfer-Encoding: base64\r\n\r\n{content}\r\n"
        )
    };
    let mail = format!(
        "From: Ann <ann@example.com>\r\nSubject: =?utf-8?q?Gr=C3=BC=C3=9Fe?=\r\nContent-Type: multipart/mixed; boundary=b\r\n\r\n--b\r\nContent-Type: text/html\r\n\r\n<p>See <b>both</b>.\r\n{}{}--b--",
        attachment("deck.pdf", &fixture("deck.pdf")),
        attachment("locked.docx", &fixture("locked.docx")),
    );
    let parts = [
        "From: Ann <ann@example.com>\nSubject: Grüße",
        "not read: it is locked",
        "See **both**.",
        "[Part 3: attachment deck.pdf, page 2]\n# Sales by region",
    ];
    assert_holds(&read("a.eml", mail), &parts);
    assert_eq!(
        read("a.eml", "Subject: Rent\r\rPaid.\r"),
        read("a.eml", "Subject: Rent\n\nPaid.\n")
    );
}

#[test]
fn an_outlook_message_gives_its_subject_body_and_attachment() {
    use std::io::Write;
    let mut file =
        cfb::CompoundFile::create_with_version(cfb::Version::V3, std::io::Cursor::new(Vec::new()))
            .unwrap();
    let wide = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    file.create_storage("__attach_version1.0_#00000000").unwrap();
    for (name, bytes) in [
        ("__properties_version1.0", vec![0; 32]),
        ("__substg1.0_0037001F", wide("Prices")),
        ("__substg1.0_1000001F", wide("They are attached.")),
        ("__attach_version1.0_#00000000/__substg1.0_3707001F", wide("prices.csv")),
        ("__attach_version1.0_#00000000/__substg1.0_37010102", b"item;price\nnail;0,10\n".to_vec()),
    ] {
        file.create_stream(name).unwrap().write_all(&bytes).unwrap();
    }
    assert_holds(
        &read("a.msg", file.into_inner().into_inner()),
        &["Subject: Prices", "They are attached.", "attachment prices.csv]", "| nail | 0,10 |"],
    );
}

#[test]
fn a_zip_and_a_folder_are_listed() {
    assert_holds(
        &read("a.zip", zip(&[("b/two.txt", "22"), ("one.txt", "1")])),
        &["A zip of 2 files", "| b/two.txt | 2 B |\n| one.txt | 1 B |"],
    );
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("bills")).unwrap();
    let add = |count| {
        (0..count).for_each(|number| {
            std::fs::write(folder.path().join(format!("bills/{number}.PDF")), "x").unwrap()
        })
    };
    add(2);
    assert_eq!(overview(folder.path()).unwrap(), "bills/0.PDF (1 B)\nbills/1.PDF (1 B)\n");
    add(500);
    assert_eq!(
        overview(folder.path()).unwrap(),
        "[500 files, 500 B: 500 .pdf]\nbills/ (500 files, 500 B)\n"
    );
}
