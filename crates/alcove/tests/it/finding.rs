use serde_json::json;

use crate::reading::with_fixtures;
use crate::support::{Finish, Scene};

fn paths(scene: &Scene, query: &str) -> Vec<String> {
    let hits = scene.alcove(&["find", "--json", query]).succeeds().events();
    hits.iter().map(|hit| hit["path"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn passages_come_from_every_format_with_their_pages() {
    let scene = with_fixtures(&["deck.pdf", "budget.xlsx", "contract.odt", "locked.docx"]);
    scene.write("program.bin", b"\0\x01\x02");
    let hit =
        scene.alcove(&["find", "--json", "--limit", "1", "sales by region"]).succeeds().events();
    assert_eq!(json!([hit[0]["path"], hit[0]["page"], hit.len()]), json!(["deck.pdf", 2, 1]));
    let ended = scene.alcove(&["find", "bonus"]).succeeds().says("[budget.xlsx, sheet 2]");
    assert_eq!(
        ended.stderr,
        "[Not wholly searched: locked.docx (it is locked with a password).]\n"
    );
    assert_eq!(paths(&scene, "insuring"), ["contract.odt"]);
    scene.alcove(&["find", "zebra"]).succeeds().says("None of the 5 files");
}

#[test]
fn accents_inflection_and_square_scripts_are_no_obstacle() {
    let scene = Scene::new();
    scene.write("de.txt", "Die Rechnungen für die Bürostühle wurden gestern an die Buchhaltung geschickt, und sie sind noch nicht bezahlt.");
    scene.write("fr.txt", "Les contrats ont été résiliés par la société, qui ne souhaitait pas les renouveler cette année.");
    scene.write("ru.txt", "Мы отправили договоры поставки в бухгалтерию вчера вечером, но они ещё не были подписаны директором.");
    scene.write("ja.txt", "請求書は水曜日に経理部へ送りました。");
    scene.write("firms.json", r#"{"name": "Ka\u00e7ar\nLogistik"}"#);
    assert_eq!([paths(&scene, "Kaçar"), paths(&scene, "Logistik")], [["firms.json"]; 2]);
    for (query, file) in [
        ("Rechnung", "de"),
        ("burostuhle", "de"),
        ("societe contrat", "fr"),
        ("договора", "ru"),
        ("経理部", "ja"),
        ("曜", "ja"),
    ] {
        assert_eq!(paths(&scene, query), [format!("{file}.txt")], "{query}");
    }
}

#[test]
fn an_exact_clause_name_or_number_comes_first_among_its_like() {
    let scene = Scene::new();
    let mut random = fastrand::Rng::with_seed(12);
    let mut clauses = Vec::new();
    for number in 0..150 {
        let mut words = [
            "supplier", "shall", "not", "notify", "buyer", "before", "renewal", "unless", "agreed",
        ];
        random.shuffle(&mut words);
        let (clause, name) = (
            words.join(" "),
            format!(
                "{} {}",
                ["Ann", "Lee", "Kim", "Ray", "Roy"][number % 5],
                ["Lee", "Kim", "Ann"][number % 3]
            ),
        );
        scene.write(
            format!("{number}.txt"),
            format!(
                "Invoice INV-{}-{:04} for {name}{}. {clause}.",
                2020 + number % 4,
                number / 4,
                if number == 77 { " Okafor" } else { "" }
            ),
        );
        clauses.push(clause);
    }
    for number in (0..150).step_by(13) {
        for query in
            [format!("INV-{}-{:04}", 2020 + number % 4, number / 4), clauses[number].clone()]
        {
            assert_eq!(paths(&scene, &query)[0], format!("{number}.txt"), "{query}");
        }
    }
    assert_eq!(paths(&scene, "Kim Ann Okafor")[0], "77.txt");
    let packed =
        scene.shell("alcove find --limit 150 supplier").succeeds().says("more do not fit").stdout;
    assert!(alcove_protocol::tokens::estimate(&packed) <= 1400);
}

#[test]
fn a_passage_that_another_names_is_found_without_the_questions_words() {
    let scene = Scene::new();
    scene.write("order.md", "The turbine blades were supplied by Halden Works last spring.");
    scene.write("halden.md", "# Halden Works\n\nAstrid Moen has led it since 2019.");
    (0..20).for_each(|number| {
        _ = scene.write(
            format!("{number}.md"),
            "Minutes of the weekly meeting, with nothing to report about the office.",
        )
    });
    scene.write("other.md", "Our director spoke.");
    assert!(
        paths(&scene, "director of the firm that supplied the turbine blades")[..3]
            .contains(&"halden.md".to_owned())
    );
}

#[test]
fn the_index_follows_the_folder_and_serves_only_what_is_granted() {
    let scene = Scene::new();
    scene.write("a.txt", "apples");
    scene.write("../outside/secret.txt", "hunter2 apples");
    std::os::unix::fs::symlink(scene.outside.join("secret.txt"), scene.work.join("link.txt"))
        .unwrap();
    scene.alcove(&["find", "hunter2", "--read", "../outside"]).succeeds().says("secret.txt");
    assert!(
        !scene
            .shell(&format!("alcove find apples; ls {}/index; true", scene.state.display()))
            .succeeds()
            .says("[a.txt]")
            .says("denied")
            .stdout
            .contains("hunter2")
    );

    scene.write("a.txt", "grapes");
    scene.write("b.txt", "apples");
    assert_eq!(
        (paths(&scene, "apples"), paths(&scene, "grapes")),
        (vec!["b.txt".to_owned()], vec!["a.txt".to_owned()])
    );
    std::fs::remove_file(scene.work.join("b.txt")).unwrap();
    assert!(paths(&scene, "apples").is_empty());

    for file in crate::support::walk(&scene.state.join("index"))
        .iter()
        .filter(|file| file.extension().is_some_and(|end| end == "term"))
    {
        std::fs::write(file, "damaged").unwrap();
    }
    assert_eq!(paths(&scene, "grapes"), ["a.txt"]);
    assert_eq!(scene.work.read_dir().unwrap().count(), 2);
}
