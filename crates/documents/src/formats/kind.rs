use std::path::Path;

use alcove_protocol::{Problem, Result};
use serde::Serialize;

use super::Package;
use crate::origin::{Origin, damaged};
use crate::text::Text;

pub(super) const COMPOUND_FILE: &[u8] = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1";

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    Pdf,
    Word,
    Excel,
    BinaryExcel,
    PowerPoint,
    OldWord,
    OldExcel,
    OldPowerPoint,
    OpenText,
    OpenSheet,
    OpenSlides,
    Rtf,
    Epub,
    Html,
    Mail,
    Outlook,
    Delimited,
    Json,
    Image,
    Zip,
    Text,
    Folder,
}

/// Each with its name, and the endings that its files have.
const FORMATS: [(Format, &str, &[&str]); 22] = [
    (Format::Pdf, "PDF", &["pdf"]),
    (Format::Word, "Word", &["docx", "docm", "dotx", "dotm"]),
    (Format::Excel, "Excel", &["xlsx", "xlsm", "xltx", "xltm"]),
    (Format::BinaryExcel, "Excel binary", &["xlsb"]),
    (Format::PowerPoint, "PowerPoint", &["pptx", "pptm", "potx", "potm", "ppsx", "ppsm"]),
    (Format::OldWord, "Word 97-2003", &["doc", "dot"]),
    (Format::OldExcel, "Excel 97-2003", &["xls", "xlt"]),
    (Format::OldPowerPoint, "PowerPoint 97-2003", &["ppt", "pps"]),
    (Format::OpenText, "OpenDocument text", &["odt", "ott"]),
    (Format::OpenSheet, "OpenDocument spreadsheet", &["ods", "ots"]),
    (Format::OpenSlides, "OpenDocument slides", &["odp", "otp", "odg"]),
    (Format::Rtf, "RTF", &["rtf"]),
    (Format::Epub, "EPUB", &["epub"]),
    (Format::Html, "HTML", &["html", "htm", "xhtml"]),
    (Format::Mail, "Mail", &["eml", "mht", "mhtml"]),
    (Format::Outlook, "Outlook mail", &["msg"]),
    (Format::Delimited, "CSV", &["csv", "tsv", "tab", "psv"]),
    (Format::Json, "JSON", &["json", "jsonl", "ndjson", "geojson"]),
    (Format::Image, "Image", &["png", "jpg", "jpeg", "gif", "webp", "bmp", "tif", "tiff"]),
    (Format::Zip, "Zip", &["zip"]),
    (Format::Text, "Text", &[]),
    (Format::Folder, "Folder", &[]),
];

impl Format {
    pub fn name(self) -> &'static str {
        FORMATS.iter().find(|entry| entry.0 == self).map_or("", |entry| entry.1)
    }

    pub(super) fn by_extension(extension: &str) -> Option<Self> {
        FORMATS.iter().find(|entry| entry.2.contains(&extension)).map(|entry| entry.0)
    }

    /// The format that a file of this name should have.
    pub fn named_like(path: &Path) -> Option<Self> {
        Self::by_extension(&path.extension()?.to_str()?.to_lowercase())
    }

    /// Whether a text editor would show it as it is.
    pub fn is_text(self) -> bool {
        matches!(
            self,
            Self::Text | Self::Html | Self::Delimited | Self::Json | Self::Mail | Self::Rtf
        )
    }

    /// Errors are worded to follow "Cannot read FILE: ".
    pub fn of_file(path: &Path) -> Result<Self> {
        if path.is_dir() { Ok(Self::Folder) } else { Self::of(&Origin::file(path)?) }
    }

    pub(super) fn of(origin: &Origin) -> Result<Self> {
        let (start, named) = (origin.start(8 << 10)?, Self::by_extension(&origin.extension()));
        let pdf_at = start.windows(5).take(1024).position(|mark| mark == b"%PDF-");
        match &start[..] {
            [] if named.is_some_and(|named| !named.is_text()) => Err(Problem::new("it is empty")
                .hint("Get a new copy: the download or the save did not finish.")),
            [b'P', b'K', 3 | 5, 4 | 6, ..] => Self::of_zip(origin),
            _ if start.starts_with(COMPOUND_FILE) => Self::of_compound_file(origin),
            _ if pdf_at.is_some_and(|at| at == 0 || named == Some(Self::Pdf)) => Ok(Self::Pdf),
            _ if start.trim_ascii_start().starts_with(b"{\\rtf") => Ok(Self::Rtf),
            _ => match Text::decode(&start[..start.len() & !1]) {
                text if !text.is_binary() => {
                    Self::of_text(&text.content, named, &origin.extension())
                }
                _ if image::guess_format(&start).is_ok_and(|format| format.reading_enabled()) => {
                    Ok(Self::Image)
                }
                _ if start.get(4..8) == Some(b"ftyp") && start[8..].starts_with(b"hei") => {
                    Err(Problem::new("it is a HEIC photo, which Alcove cannot decode")
                        .hint("Convert it to JPEG."))
                }
                _ => Err(match named {
                    Some(named) if named.is_text() => {
                        Problem::new("it is not text in an encoding that can be told")
                            .hint("Save it as UTF-8.")
                    }
                    Some(named) => {
                        damaged(format_args!("it does not begin as {} files do", named.name()))
                    }
                    None => Problem::new(
                        "it is neither text nor a document of a kind that Alcove reads",
                    )
                    .hint("Examine it with a program that knows its format."),
                }),
            },
        }
    }

    fn of_zip(origin: &Origin) -> Result<Self> {
        let package = Package::list(origin)?;
        let types = ["[Content_Types].xml", "mimetype"]
            .into_iter()
            .find_map(|part| package.text(part).ok())
            .unwrap_or_default();
        let signs = [
            ("wordprocessingml.document.main", Self::Word),
            ("wordprocessingml.template.main", Self::Word),
            ("ms-word.document.macro", Self::Word),
            ("ms-word.template.macro", Self::Word),
            ("presentationml.slide", Self::PowerPoint),
            ("ms-excel.worksheet", Self::BinaryExcel),
            ("spreadsheetml.worksheet", Self::Excel),
            ("opendocument.text", Self::OpenText),
            ("opendocument.spreadsheet", Self::OpenSheet),
            ("opendocument.presentation", Self::OpenSlides),
            ("opendocument.graphics", Self::OpenSlides),
            ("application/epub", Self::Epub),
        ];
        Ok(signs.into_iter().find(|sign| types.contains(sign.0)).map_or(Self::Zip, |sign| sign.1))
    }

    fn of_compound_file(origin: &Origin) -> Result<Self> {
        let signs = [
            ("WordDocument", Self::OldWord),
            ("Workbook", Self::OldExcel),
            ("Book", Self::OldExcel),
            ("PowerPoint Document", Self::OldPowerPoint),
            ("__properties_version1.0", Self::Outlook),
        ];
        // The readers are more forgiving than this check, so a fitting name gets its chance.
        let named = Self::by_extension(&origin.extension()).filter(|named| !named.is_text());
        match cfb::CompoundFile::open(origin.open()?) {
            Ok(file) => (signs.into_iter().find(|sign| file.exists(sign.0)).map(|sign| sign.1))
                .or(file.exists("EncryptedPackage").then(|| named.unwrap_or(Self::Zip)))
                .ok_or_else(|| {
                    Problem::new("it is an Office file of a kind that Alcove does not read")
                        .hint("Save it as a PDF.")
                }),
            Err(error) => named
                .filter(|named| signs.iter().any(|sign| sign.1 == *named))
                .ok_or_else(|| damaged(error)),
        }
    }

    /// Programs export web pages and tab-separated text under Office's names.
    fn of_text(text: &str, named: Option<Self>, extension: &str) -> Result<Self> {
        let lower = text.trim_start().to_lowercase();
        let is_html = lower.starts_with('<')
            && ["<html", "<!doctype html", "<table", "<body"].iter().any(|tag| lower.contains(tag));
        // Excel saves "Unicode Text" as .txt. The sample's last line may be cut.
        let tabs = Vec::from_iter(text.lines().map(|line| line.matches('\t').count()));
        let is_tabbed = tabs.len() > 20
            && tabs[0] > 0
            && tabs[..tabs.len() - 1].iter().all(|count| *count == tabs[0]);
        Ok(match named {
            Some(Self::OldExcel) if lower.starts_with("<?xml") && lower.contains("<workbook") => {
                return Err(Problem::new(
                    "it is a workbook in Excel's XML of 2003, which Alcove does not read",
                )
                .hint("Save it as .xlsx, or name it .xml to see its source."));
            }
            None if extension == "txt" && is_tabbed => Self::Delimited,
            Some(Self::Delimited | Self::Json) if is_html => Self::Html,
            Some(Self::Rtf) => Self::Text,
            Some(named) if named.is_text() => named,
            Some(_) if lower.starts_with("mime-version:") || lower.contains("\nsubject:") => {
                Self::Mail
            }
            Some(_) if is_html => Self::Html,
            Some(Self::OldExcel | Self::Excel) if !lower.starts_with('<') => Self::Delimited,
            None if extension.is_empty() && is_html => Self::Html,
            _ => Self::Text,
        })
    }

    pub(super) fn misnaming(self, origin: &Origin) -> Option<String> {
        let extension = origin.extension();
        Self::by_extension(&extension)
            .filter(|named| *named != self)
            .map(|_| format!("It is named .{extension}, but it is {}.", self.name()))
    }
}
