use std::io::{Cursor, Read, Write};
use std::path::Path;

use alcove_documents::{Document, Excerpt, Options, Scans, Tables, Voice, Wanted};
use alcove_protocol::Result;

pub fn fixture(name: &str) -> Vec<u8> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name);
    std::fs::read(&path).unwrap_or_else(|_| {
        let mut bytes = Vec::new();
        let packed = std::fs::File::open(path.with_added_extension("gz")).unwrap();
        flate2::read::GzDecoder::new(packed).read_to_end(&mut bytes).unwrap();
        bytes
    })
}

pub fn with_file<T>(
    name: &str,
    bytes: impl AsRef<[u8]>,
    options: &Options,
    read: impl FnOnce(&Document) -> Result<T>,
) -> Result<T> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), bytes).unwrap();
    read(&Document::open(&folder.path().join(name), options)?)
}

pub fn whole(document: &Document) -> Result<String> {
    let mut text = document.head(false);
    let page = |number, page| {
        format!(
            "{}\n{}\n",
            document.marker(number, &page).unwrap_or_default(),
            page.markdown(Tables::Shortest)
        )
    };
    document.each_page(&Vec::from_iter(1..=document.count()), 2, Scans::Leave, page, |page| {
        text += &page;
        Ok(())
    })?;
    Ok(text.trim().to_owned())
}

pub fn read(name: &str, bytes: impl AsRef<[u8]>) -> String {
    with_file(name, bytes, &Options::default(), whole).unwrap()
}

pub fn refusal(name: &str, bytes: impl AsRef<[u8]>) -> String {
    with_file(name, bytes, &Options::default(), whole).unwrap_err().to_string()
}

pub fn wanted(budget: usize) -> Wanted<'static> {
    Wanted {
        pages: None,
        offset: None,
        view: None,
        budget,
        voice: Voice::Tool,
        scans: Scans::Leave,
    }
}

pub fn excerpt(name: &str, bytes: impl AsRef<[u8]>, budget: usize) -> Excerpt {
    with_file(name, bytes, &Options::default(), |document| document.excerpt(&wanted(budget)))
        .unwrap()
}

/// In this order.
#[track_caller]
pub fn assert_holds(text: &str, parts: &[&str]) {
    let mut rest = text;
    for part in parts {
        rest = rest
            .split_once(part)
            .unwrap_or_else(|| panic!("no {part:?} in its place in:\n{text}"))
            .1;
    }
}

pub fn zip(parts: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in parts {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(content.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// Each of `parts` is a relationship's kind, which is also its id, and that part's XML.
pub fn docx(body: &str, parts: &[(&str, &str)]) -> Vec<u8> {
    let relations = |targets: &[&str]| {
        let each = targets.iter().map(|kind| {
            format!(r#"<Relationship Id="{kind}" Type="x/{kind}" Target="/word/{kind}.xml"/>"#)
        });
        format!("<Relationships>{}</Relationships>", each.collect::<String>())
    };
    let mut files = vec![
        (
            "[Content_Types].xml".to_owned(),
            "<Types>wordprocessingml.document.main</Types>".to_owned(),
        ),
        ("_rels/.rels".to_owned(), relations(&["officeDocument"])),
        (
            "word/officeDocument.xml".to_owned(),
            format!(r#"<document xmlns:r="r"><body>{body}</body></document>"#),
        ),
        (
            "word/_rels/officeDocument.xml.rels".to_owned(),
            relations(&Vec::from_iter(parts.iter().map(|part| part.0))),
        ),
    ];
    files.extend(parts.iter().map(|(kind, xml)| (format!("word/{kind}.xml"), (*xml).to_owned())));
    zip(&Vec::from_iter(files.iter().map(|(name, content)| (&**name, &**content))))
}

/// A page of 600 x 800 points, with y counted from the top.
#[derive(Clone, Default)]
pub struct Sheet {
    pub content: String,
    /// More entries for the page's dictionary.
    pub entries: String,
}

impl Sheet {
    pub fn text(&mut self, x: f32, y: f32, text: &str) -> &mut Self {
        self.set("Plain", 10.0, x, y, text)
    }

    pub fn set(&mut self, font: &str, size: f32, x: f32, y: f32, text: &str) -> &mut Self {
        self.raw(&format!("BT /{font} {size} Tf {x} {} Td ({text}) Tj ET", 800.0 - y))
    }

    pub fn line(&mut self, from: (f32, f32), to: (f32, f32)) -> &mut Self {
        self.raw(&format!("{} {} m {} {} l S", from.0, 800.0 - from.1, to.0, 800.0 - to.1))
    }

    pub fn raw(&mut self, operations: &str) -> &mut Self {
        self.content += &format!("{operations}\n");
        self
    }
}

pub fn pdf(sheets: &[Sheet]) -> Vec<u8> {
    let fonts = "/Font << /Plain << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> /Bold << /Type /Font /Subtype /Type1 /BaseFont /Helvetica-Bold >> >>";
    let kids: String = (0..sheets.len()).map(|index| format!("{} 0 R ", 3 + 2 * index)).collect();
    let mut objects = vec![
        "<< /Type /Catalog /Pages 2 0 R >>".to_owned(),
        format!("<< /Type /Pages /Kids [{kids}] /Count {} >>", sheets.len()),
    ];
    for Sheet { content, entries } in sheets {
        objects.push(format!("<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Resources << {fonts} >> /Contents {} 0 R {entries} >>", objects.len() + 2));
        objects.push(format!("<< /Length {} >>\nstream\n{content}\nendstream", content.len()));
    }
    let (mut file, mut table) =
        ("%PDF-1.7\n".to_owned(), format!("xref\n0 {}\n0000000000 65535 f \n", objects.len() + 1));
    for (index, object) in objects.iter().enumerate() {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{} 0 obj\n{object}\nendobj\n", index + 1);
    }
    format!(
        "{file}{table}trailer\n<< /Size {} /Root 1 0 R >>\nstartxref\n{}\n%%EOF\n",
        objects.len() + 1,
        file.len()
    )
    .into_bytes()
}
