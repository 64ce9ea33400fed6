//! A zip of parts, as Office, OpenDocument and EPUB files are.

use std::collections::HashMap;
use std::io::Read;
use std::sync::{Arc, Mutex, MutexGuard};

use alcove_protocol::{Problem, Result, locked};
use bytesize::{GB, KB, MB};
use zip::ZipArchive;

use super::xml::{self, Xml};
use crate::content::Embedded;
use crate::origin::{Origin, Stream, damaged};
use crate::wording::size;

const MOST_UNPACKED: u64 = 8 * GB;
/// For a part that is held in memory, with a tree several times its size.
const LARGEST_PART: u64 = 300 * MB;
/// Real XML packs about tenfold, and a sheet of one repeated row a hundredfold.
const HIGHEST_RATIO: u64 = 300;
/// Smaller pictures are logos and icons.
const SMALLEST_PICTURE: u64 = 8 * KB;

#[derive(Clone)]
pub(crate) struct Package {
    archive: Arc<Mutex<ZipArchive<Box<dyn Stream>>>>,
    /// By name in lower case.
    entries: Arc<HashMap<String, Entry>>,
}

pub(super) struct Entry {
    pub name: String,
    pub size: u64,
    pub is_locked: bool,
    index: usize,
}

/// Where a part's links lead.
#[derive(Default)]
pub(crate) struct Relations(Vec<Relation>);

struct Relation {
    id: String,
    kind: String,
    target: String,
}

impl Package {
    /// Reads the list of parts, and unpacks none.
    pub(super) fn list(origin: &Origin) -> Result<Self> {
        let mut archive = ZipArchive::new(origin.open()?)
            .map_err(|_| damaged("its list of parts, at the end, is missing"))?;
        let mut entries = HashMap::new();
        for index in 0..archive.len() {
            let file = archive.by_index_raw(index).map_err(damaged)?;
            let name = file.name().map_err(damaged)?.replace('\\', "/");
            entries.insert(
                name.trim_start_matches('/').to_lowercase(),
                Entry { name, size: file.size(), is_locked: file.encrypted(), index },
            );
        }
        Ok(Self { archive: Arc::new(Mutex::new(archive)), entries: Arc::new(entries) })
    }

    pub(crate) fn open(origin: &Origin) -> Result<Self> {
        let package = Self::list(origin)?;
        match package.excess(origin) {
            Some(unpacked) => Err(Problem::new(format!(
                "it would unpack from {} to {}, which no real document does",
                size(origin.length),
                size(unpacked)
            ))
            .hint("Do not unpack it. Ask for a new copy.")),
            None => Ok(package),
        }
    }

    /// The unpacked size, if that is out of all proportion.
    pub(super) fn excess(&self, origin: &Origin) -> Option<u64> {
        let unpacked = self.entries().fold(0, |sum: u64, entry| sum.saturating_add(entry.size));
        (unpacked > MOST_UNPACKED.max(20 * origin.length)
            || unpacked > (100 * MB).max(HIGHEST_RATIO * origin.length))
        .then_some(unpacked)
    }

    pub(crate) fn noting_macros(self, notes: &mut Vec<String>) -> Self {
        if self.entries.keys().any(|name| name.ends_with("vbaproject.bin")) {
            notes.push("It has macros, which are neither run nor shown.".to_owned());
        }
        self
    }

    /// In the order of their names.
    pub(crate) fn parts(&self) -> Vec<&str> {
        let mut parts = Vec::from_iter(self.entries().map(|entry| &*entry.name));
        parts.sort_unstable();
        parts
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.values()
    }

    fn archive(&self) -> MutexGuard<'_, ZipArchive<Box<dyn Stream>>> {
        locked(&self.archive)
    }

    fn entry(&self, part: &str) -> Result<&Entry> {
        self.entries
            .get(&part.to_lowercase())
            .ok_or_else(|| damaged(format_args!("{part} is missing")))
    }

    /// `read` gets no more bytes than the list of parts promised.
    pub(crate) fn stream<T>(
        &self,
        part: &str,
        read: impl FnOnce(&mut dyn Read) -> Result<T>,
    ) -> Result<T> {
        let entry = self.entry(part)?;
        read(&mut self.archive().by_index(entry.index).map_err(damaged)?.take(entry.size + 1))
    }

    fn bytes(&self, part: &str) -> Result<Vec<u8>> {
        let length = self.entry(part)?.size;
        if length > LARGEST_PART {
            let cause = format!(
                "its part {part} unpacks to {}, and the limit is {}",
                size(length),
                size(LARGEST_PART)
            );
            return Err(Problem::new(cause).hint("Split it into smaller files."));
        }
        let mut bytes = Vec::with_capacity(length as usize + 1);
        self.stream(part, |stream| stream.read_to_end(&mut bytes).map_err(damaged))?;
        if bytes.len() as u64 == length {
            Ok(bytes)
        } else {
            Err(damaged(format_args!("{part} is not of the size that it claims")))
        }
    }

    pub(crate) fn text(&self, part: &str) -> Result<String> {
        Ok(encoding_rs::UTF_8.decode(&self.bytes(part)?).0.into_owned())
    }

    pub(crate) fn xml<T>(
        &self,
        part: &str,
        read: impl for<'a> FnOnce(roxmltree::Node<'a, 'a>) -> T,
    ) -> Result<T> {
        Ok(read(xml::parse(&self.text(part)?)?.root_element()))
    }

    pub(crate) fn has(&self, part: &str) -> bool {
        self.entry(part).is_ok()
    }

    /// `part` is empty for the package's own.
    pub(crate) fn relations(&self, part: &str) -> Result<Relations> {
        let (folder, name) = part.split_at(part.rfind('/').map_or(0, |slash| slash + 1));
        let list = format!("{folder}_rels/{name}.rels");
        if !self.has(&list) {
            return Ok(Relations::default());
        }
        self.xml(&list, |root| {
            let relation = |node: roxmltree::Node<'_, '_>| {
                let target = node.attribute("Target")?;
                let is_outside = node.attribute("TargetMode") == Some("External");
                Some(Relation {
                    id: node.attribute("Id")?.to_owned(),
                    kind: node.attribute("Type")?.rsplit('/').next()?.to_owned(),
                    target: if is_outside { target.to_owned() } else { resolve(part, target) },
                })
            };
            Relations(root.elements().filter_map(relation).collect())
        })
    }

    /// The part that holds the document itself.
    pub(crate) fn main_part(&self) -> Result<String> {
        self.relations("")?
            .of_kind("officeDocument")
            .next()
            .map(str::to_owned)
            .ok_or_else(|| damaged("its main part is missing"))
    }

    /// `None` for one that is too slight to look at, or that is drawn with vectors.
    pub(super) fn picture(&self, part: &str) -> Option<Embedded> {
        let is_raster =
            image::ImageFormat::from_path(part).is_ok_and(|format| format.reading_enabled());
        self.entry(part).ok().filter(|entry| is_raster && entry.size >= SMALLEST_PICTURE)?;
        let (package, part) = (self.clone(), part.to_owned());
        Some(Arc::new(move || package.bytes(&part)))
    }
}

impl Relations {
    pub(crate) fn target(&self, id: Option<&str>) -> Option<&str> {
        self.0.iter().find(|relation| Some(&*relation.id) == id).map(|relation| &*relation.target)
    }

    pub(crate) fn of_kind(&self, kind: &str) -> impl Iterator<Item = &str> {
        self.0
            .iter()
            .filter(move |relation| relation.kind == kind)
            .map(|relation| &*relation.target)
    }
}

/// The part that `address` names, when it stands in `part`.
pub(super) fn resolve(part: &str, address: &str) -> String {
    let address =
        percent_encoding::percent_decode_str(address.split('#').next().unwrap_or_default())
            .decode_utf8_lossy();
    let mut path = Vec::from_iter(part.split('/').filter(|_| !address.starts_with('/')));
    path.pop();
    for step in address.split('/') {
        match step {
            "" | "." => {}
            ".." => drop(path.pop()),
            _ => path.push(step),
        }
    }
    path.join("/")
}
