use alcove_documents::{Options, Wanted};
use alcove_protocol::tokens;

use crate::support::{Sheet, assert_holds, excerpt, pdf, wanted, with_file};

fn report(pages: usize, lines: impl Fn(usize) -> usize) -> Vec<u8> {
    let page = |number: usize| {
        let mut sheet = Sheet::default();
        sheet.set("Bold", 16.0, 60.0, 80.0, &format!("Chapter {number}"));
        (0..lines(number)).for_each(|line| {
            _ = sheet.text(
                60.0,
                110.0 + 20.0 * line as f32,
                &format!("This is remark p{number}l{line}x, which stands alone."),
            )
        });
        sheet
    };
    pdf(&Vec::from_iter((1..=pages).map(page)))
}

#[test]
fn a_long_document_gives_its_outline_its_start_and_the_way_on() {
    let text = excerpt("a.pdf", report(40, |_| 10), 1500).text;
    assert_holds(
        &text,
        &[
            "[PDF, 40 pages.]",
            "[Outline by page]\n1: Chapter 1",
            "40: Chapter 40",
            "[Page 1]\n# Chapter 1",
            "[Not shown: ",
            "-40\".",
        ],
    );
}

#[test]
fn following_the_way_on_gives_every_line_once_and_within_the_budget() {
    let lines = |page: usize| page * 7 % 31;
    let table = "<table><tr><th>a<th>b".to_owned()
        + &(1..=9)
            .flat_map(|page| {
                (0..lines(page))
                    .map(move |line| format!("<tr><td>p{page}l{line}x<td>some more words here"))
            })
            .collect::<String>();
    for (name, bytes) in [("a.pdf", report(9, lines)), ("a.html", table.into_bytes())] {
        for budget in [300, 450, 900, 2500] {
            let seen = with_file(name, &bytes, &Options::default(), |document| {
                let (mut next, mut seen) = (Some(wanted(budget)), String::new());
                while let Some(now) = next {
                    let text = document.excerpt(&now)?.text;
                    assert!(tokens::estimate(&text) <= budget, "{text}");
                    next = text
                        .rsplit_once("pages=\"")
                        .and_then(|(_, way)| way.split_once('"'))
                        .map(|(pages, rest)| Wanted {
                            pages: pages.parse().ok(),
                            offset: rest
                                .strip_prefix(" offset=")
                                .map(|rest| rest.split('.').next().unwrap().parse().unwrap()),
                            ..wanted(budget)
                        });
                    seen += &text;
                }
                Ok(seen)
            });
            let seen = seen.unwrap();
            for (page, line) in
                (1..=9).flat_map(|page| (0..lines(page)).map(move |line| (page, line)))
            {
                assert_eq!(
                    seen.matches(&format!("p{page}l{line}x")).count(),
                    1,
                    "{name} at {budget}: page {page}, line {line}"
                );
            }
        }
    }
}
