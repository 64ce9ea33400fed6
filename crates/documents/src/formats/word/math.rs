use roxmltree::Node;

use crate::formats::Xml;

/// An equation as it would be typed on one line.
pub(super) fn linear<'a>(node: Node<'a, 'a>) -> String {
    let part = |name| {
        let text = node.child(name).map(linear).unwrap_or_default();
        if text.chars().all(char::is_alphanumeric) { text } else { format!("({text})") }
    };
    let marked = |sign, name| {
        Some(part(name))
            .filter(|text| !text.is_empty())
            .map(|text| format!("{sign}{text}"))
            .unwrap_or_default()
    };
    match node.name() {
        "t" => node.all_text(),
        "del" => format!("[deleted: {}]", node.all_text()),
        "f" => format!("({}/{})", part("num"), part("den")),
        "m" | "eqArr" => format!(
            "[{}]",
            Vec::from_iter(node.elements().filter(|row| !row.name().ends_with("Pr")).map(linear))
                .join("; ")
        ),
        "mr" => Vec::from_iter(node.all("e").map(linear)).join(", "),
        "acc" => format!("{}{}", part("e"), node.value("accPr/chr").unwrap_or("\u{302}")),
        "bar" => format!("{}\u{305}", part("e")),
        "sSup" | "sSub" | "sSubSup" => {
            format!("{}{}{}", part("e"), marked('_', "sub"), marked('^', "sup"))
        }
        "rad" => format!("{}√{}", part("deg"), part("e")),
        "nary" => format!(
            "{}{}{} {}",
            node.value("naryPr/chr").unwrap_or("∫"),
            marked('_', "sub"),
            marked('^', "sup"),
            part("e")
        ),
        "d" => {
            let inner = Vec::from_iter(node.all("e").map(linear)).join(", ");
            format!(
                "{}{inner}{}",
                node.value("dPr/begChr").unwrap_or("("),
                node.value("dPr/endChr").unwrap_or(")")
            )
        }
        _ => node.elements().map(linear).collect(),
    }
}
