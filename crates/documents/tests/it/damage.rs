use alcove_documents::Options;

use crate::support::{assert_holds, docx, fixture, read, refusal, whole, with_file};

const FILES: [&str; 10] = [
    "contract.docx",
    "contract.odt",
    "contract.rtf",
    "contract.doc",
    "contract.epub",
    "budget.xlsx",
    "budget.ods",
    "budget.xls",
    "deck.pptx",
    "deck.pdf",
];

#[test]
fn a_file_that_is_cut_short_or_empty_is_never_passed_off_as_whole() {
    for name in FILES {
        let bytes = fixture(name);
        let said = with_file(name, &bytes[..bytes.len() * 2 / 3], &Options::default(), whole)
            .unwrap_or_else(|problem| problem.cause);
        assert!(said.contains("cut short") || said.contains("cannot be read"), "{name}: {said}");
    }
    assert_holds(&refusal("a.pdf", ""), &["it is empty"]);
}

#[test]
fn a_misnamed_file_is_read_as_what_it_is() {
    assert_holds(
        &read("a.pdf", fixture("contract.docx")),
        &["[It is named .pdf, but it is Word.]", "# Supply agreement"],
    );
    assert_holds(
        &read("a.xls", "<html><table><tr><td>a<td>b<tr><td>1<td>2"),
        &["but it is HTML", "| 1 | 2 |"],
    );
    assert_holds(&read("a.xls", "a\tb\n1\t2\n"), &["| 1 | 2 |"]);
}

#[test]
fn what_expands_or_nests_without_end_is_refused() {
    assert_holds(
        &refusal("a.docx", docx(&" ".repeat(101_000_000), &[])),
        &["which no real document does"],
    );
    assert_holds(
        &refusal("a.docx", docx(&("<sdt>".repeat(9000) + &"</sdt>".repeat(9000)), &[])),
        &["levels deep"],
    );
    assert_holds(&refusal("a.html", "<div>".repeat(100_000)), &["levels deep"]);
    assert_holds(&refusal("a.rtf", "{\\rtf1".to_owned() + &"{".repeat(100_000)), &["levels deep"]);
    assert_holds(&read("a.json", "[".repeat(100_000)), &["recursion limit"]);
}

#[test]
fn our_own_parsers_survive_any_damage() {
    let mut random = fastrand::Rng::with_seed(5);
    let table =
        "Title\n\nday;sum;\"note\"\n01.02.2026;1.234,5;é\n3 März 2026;(4 €);\"a\nb\"\nTotal;9;\n";
    let page = "<ol start=9><li>a<table><tr><td rowspan=0 colspan=2>b<td style='display:none'>c<tr><td>d<td>e</table><style>p{top:-999px}</style>";
    let samples =
        [("a.rtf", fixture("contract.rtf")), ("a.csv", table.into()), ("a.html", page.into())];
    let mut read = 0;
    for (name, sample) in samples.iter().cycle().take(450) {
        let mut bytes = sample.clone();
        for _ in 0..random.usize(1..12) {
            let (to, from) =
                (random.usize(bytes.len() / 8..bytes.len()), random.usize(..sample.len()));
            bytes.splice(
                to..bytes.len().min(to + random.usize(..3)),
                sample[from..].iter().copied().take(random.usize(1..9)),
            );
        }
        let both = |document: &_| {
            whole(document)
                .and(alcove_documents::Document::excerpt(document, &crate::support::wanted(150)))
        };
        read += usize::from(with_file(name, bytes, &Options::default(), both).is_ok());
    }
    assert!(read > 300);
}
