//! Tells a file's format from its bytes, and hands it to that format's reader.

mod archive;
mod bundle;
mod charts;
mod drawing;
mod epub;
mod flow;
mod folder;
mod html;
mod kind;
mod legacy;
mod mail;
mod odf;
mod package;
mod rtf;
mod slides;
mod word;
mod xml;

use alcove_protocol::{Problem, Result};
use bytesize::MB;

use crate::document::{Options, Source};
use crate::origin::{Origin, damaged};
use crate::pdf::PdfFile;
use crate::picture::ImageFile;
use crate::tabular::{Delimited, Json, Workbook};
use crate::text::{Text, encoding_of, guess_note};
pub(crate) use drawing::Drawing;
pub(crate) use flow::Flow;
pub use folder::overview;
pub(crate) use html::{check_nesting, read as read_html};
pub use kind::Format;
pub use mail::attachment_bytes;
pub(crate) use odf::{object as odf_object, refuse_locked};
pub(crate) use package::Package;
pub(crate) use xml::{Xml, parse as parse_xml};

const LARGEST_TEXT: u64 = 500 * MB;
const LARGEST_MARKUP: u64 = 100 * MB;

/// `depth` counts the attachments that lead to it.
pub(crate) fn open(
    origin: Origin,
    options: &Options,
    notes: &mut Vec<String>,
    depth: usize,
) -> Result<(Format, Box<dyn Source>)> {
    let origin = unlocked(origin, options)?;
    let format = Format::of(&origin)?;
    notes.extend(format.misnaming(&origin));
    let package = || Package::open(&origin);
    let mut text = |limit| {
        let encoding = encoding_of(&origin, options.encoding.as_deref())?;
        let text = Text::decode_as(&origin.bytes_up_to(limit)?, encoding);
        notes.extend(guess_note(encoding));
        Ok::<_, Problem>(text.content)
    };
    let source: Box<dyn Source> = match format {
        Format::Text => Box::new(Flow::of_text(&text(LARGEST_TEXT)?, origin.extension() == "md")),
        Format::Html => Box::new(Flow::in_parts(html::read(&text(LARGEST_MARKUP)?)?)),
        Format::Pdf => {
            Box::new(PdfFile::open(origin.bytes()?, options.password.as_deref(), notes)?)
        }
        Format::Word => Box::new(word::read(&package()?.noting_macros(notes))?),
        Format::PowerPoint => Box::new(slides::read(&package()?.noting_macros(notes))?),
        Format::Excel | Format::BinaryExcel | Format::OldExcel | Format::OpenSheet => {
            Box::new(Workbook::open(origin, format, notes)?)
        }
        Format::OldWord | Format::OldPowerPoint => {
            Box::new(legacy::read(origin.bytes()?, format, notes)?)
        }
        Format::OpenText | Format::OpenSlides => Box::new(odf::read(&package()?)?),
        Format::Rtf => Box::new(Flow::in_parts(rtf::read(&origin.bytes()?)?)),
        Format::Epub => Box::new(epub::read(&package()?)?),
        Format::Mail => Box::new(mail::read_eml(&origin.bytes()?, options, depth)?),
        Format::Outlook => Box::new(mail::read_msg(&origin.bytes()?, options, depth)?),
        Format::Delimited => Box::new(Delimited::open(origin, options, notes)?),
        Format::Json => Box::new(Json::open(origin, options)?),
        Format::Image => Box::new(ImageFile::open(origin.bytes()?)?),
        Format::Zip => Box::new(archive::read(&origin, notes)?),
        Format::Folder => return Err(Problem::new("it is a folder")),
    };
    Ok((format, source))
}

pub(crate) fn locked(password: Option<&str>) -> Problem {
    let cause =
        if password.is_some() { "the password is wrong" } else { "it is locked with a password" };
    Problem::new(cause).hint(crate::NEEDS_PASSWORD)
}

/// Office keeps a locked file of any age in a compound file.
fn unlocked(origin: Origin, options: &Options) -> Result<Origin> {
    /// Excel and PowerPoint open these without asking: they only guard a file against edits.
    const BUILT_IN: [&str; 2] = ["VelvetSweatshop", "/01Hannes Ruescher/01"];
    if !origin.start(8)?.starts_with(kind::COMPOUND_FILE) {
        return Ok(origin);
    }
    let bytes = origin.bytes()?;
    if !msoffice_crypto::classify(&bytes).is_encrypted() {
        return Ok(origin);
    }
    let is_new = cfb::CompoundFile::open(std::io::Cursor::new(&bytes))
        .is_ok_and(|file| file.exists("EncryptedPackage"));
    let decrypt = if is_new {
        msoffice_crypto::decrypt_ooxml
    } else {
        msoffice_crypto::decrypt_binary_office
    };
    for password in options.password.as_deref().into_iter().chain(BUILT_IN) {
        match decrypt(&bytes, password) {
            Ok(plain) => return Ok(Origin::memory(&origin.name, plain)),
            Err(msoffice_crypto::Error::WrongPassword) => {}
            Err(error) => return Err(damaged(error)),
        }
    }
    Err(locked(options.password.as_deref()))
}
