//! The index of one set of folders. It is a cache: one of another version is built again.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{fs, io};

use alcove_protocol::{Context, Result, locked};
use serde::{Deserialize, Serialize};
use tantivy::schema::{
    Field, IndexRecordOption, STORED, STRING, Schema, TextFieldIndexing, TextOptions,
};
use tantivy::{IndexWriter, TantivyDocument, Term};

use crate::terms::{Stems, words};
use crate::{Extracted, Hit};

const VERSION: u32 = 1;
/// In bytes. Tantivy checks the footer of any file that has so many.
const FOOTER_END: u64 = 8;
const MANIFEST: &str = "manifest";
const WRITER_MEMORY: usize = 100 << 20;

/// A file, with whatever changes when it does.
#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    pub path: String,
    pub stamp: String,
}

#[derive(Clone, Copy)]
pub(crate) struct Fields {
    path: Field,
    pub hit: Field,
    /// As they are written, with their positions.
    pub words: Field,
    pub stems: Field,
    /// The stems of the file's name and the heading.
    pub title: Field,
    /// The heading's words, or else the file's name's, as one term.
    pub name: Field,
}

/// It is saved apart from tantivy's list of segments, which is parsed many times in a search, and
/// sealed to that list, so that the two always agree.
#[derive(Default, Serialize, Deserialize)]
struct Manifest {
    version: u32,
    /// Each with its stamp, and what kept any of it out.
    files: BTreeMap<String, (String, Option<String>)>,
    languages: BTreeSet<String>,
}

pub struct Index {
    pub(crate) store: tantivy::Index,
    pub(crate) fields: Fields,
    manifest: Manifest,
    /// `None` for one in memory.
    folder: Option<PathBuf>,
}

pub struct Update<'a> {
    writer: IndexWriter,
    fields: Fields,
    manifest: Mutex<&'a mut Manifest>,
}

fn schema() -> (Schema, Fields) {
    let text = |detail| {
        TextOptions::default().set_indexing_options(
            TextFieldIndexing::default().set_tokenizer("whitespace").set_index_option(detail),
        )
    };
    let mut schema = Schema::builder();
    let fields = Fields {
        path: schema.add_text_field("path", STRING),
        hit: schema.add_text_field("hit", STORED),
        words: schema.add_text_field("words", text(IndexRecordOption::WithFreqsAndPositions)),
        stems: schema.add_text_field("stems", text(IndexRecordOption::WithFreqs)),
        title: schema.add_text_field("title", text(IndexRecordOption::WithFreqs)),
        name: schema.add_text_field("name", text(IndexRecordOption::WithFreqs)),
    };
    (schema.build(), fields)
}

impl Manifest {
    fn read(folder: &Path) -> Option<Self> {
        let bytes = fs::read(folder.join(MANIFEST)).ok()?;
        let (json, seal) = bytes.split_last_chunk()?;
        (*seal == seal_of(json, folder).ok()?).then(|| serde_json::from_slice(json).ok())?
    }

    fn write(&self, folder: &Path) -> io::Result<()> {
        let mut bytes = serde_json::to_vec(self)?;
        bytes.extend(seal_of(&bytes, folder)?);
        fs::write(folder.join(MANIFEST), bytes)
    }
}

/// The list of segments is the one file that has no checksum from tantivy.
fn seal_of(manifest: &[u8], folder: &Path) -> io::Result<[u8; 32]> {
    let segments = fs::read(folder.join("meta.json"))?;
    Ok(blake3::Hasher::new().update(manifest).update(&segments).finalize().into())
}

/// On a damaged file tantivy can crash, or miss a passage and say nothing.
fn is_as_committed(store: &tantivy::Index, folder: &Path) -> Option<bool> {
    let segments = store.searchable_segment_ids().ok()?;
    let is_in_use =
        |name: &str| segments.iter().any(|segment| name.starts_with(&segment.uuid_string()));
    let mut files = folder
        .read_dir()
        .ok()?
        .flatten()
        .filter(|file| is_in_use(&file.file_name().to_string_lossy()));
    Some(
        files.all(|file| file.metadata().is_ok_and(|status| status.len() >= FOOTER_END))
            && store.validate_checksum().ok()?.is_empty(),
    )
}

impl Index {
    /// The caller sees to it that only one process has `folder` open.
    pub fn open(folder: &Path) -> Result<Self> {
        let (schema, fields) = schema();
        let saved = tantivy::Index::open_in_dir(folder).ok().and_then(|store| {
            let manifest = Manifest::read(folder)?;
            (manifest.version == VERSION
                && is_as_committed(&store, folder)?
                && store.reader().is_ok())
            .then_some((store, manifest))
        });
        if let Some((store, manifest)) = saved {
            return Ok(Self { store, fields, manifest, folder: Some(folder.to_owned()) });
        }
        let _ = fs::remove_dir_all(folder);
        fs::create_dir_all(folder).context("Cannot create the index")?;
        let store =
            tantivy::Index::create_in_dir(folder, schema).context("Cannot create the index")?;
        let manifest = Manifest { version: VERSION, ..Manifest::default() };
        Ok(Self { store, fields, manifest, folder: Some(folder.to_owned()) })
    }

    /// In memory, of Markdown texts with their names. Each `[Page 2]` on a line of its own starts a page.
    pub fn of_texts<'a>(texts: impl IntoIterator<Item = (String, &'a str)>) -> Result<Self> {
        let (schema, fields) = schema();
        let mut index = Self {
            store: tantivy::Index::create_in_ram(schema),
            fields,
            manifest: Manifest::default(),
            folder: None,
        };
        let (sources, texts): (Vec<_>, Vec<_>) = texts
            .into_iter()
            .map(|(path, text)| (Source { path, stamp: String::new() }, text))
            .unzip();
        index.refresh(&sources, |new, update| {
            new.iter()
                .zip(texts)
                .try_for_each(|(source, text)| update.add(source, Extracted::of_markdown(text)))
        })?;
        Ok(index)
    }

    pub(crate) fn languages(&self) -> impl Iterator<Item = &str> {
        self.manifest.languages.iter().map(String::as_str)
    }

    /// The files that are not wholly searched, each with the reason.
    pub fn troubles(&self) -> impl Iterator<Item = (&str, &str)> {
        self.manifest
            .files
            .iter()
            .filter_map(|(path, (_, trouble))| Some((&**path, trouble.as_deref()?)))
    }

    /// Drops what is not among `present` as it was, and has `read` add the files that are new. What
    /// it has added is kept even if it then fails.
    pub fn refresh(
        &mut self,
        present: &[Source],
        read: impl FnOnce(&[&Source], &Update<'_>) -> Result<()>,
    ) -> Result<()> {
        let files = &mut self.manifest.files;
        let stamps =
            BTreeMap::from_iter(present.iter().map(|source| (&source.path, &source.stamp)));
        let outdated = Vec::from_iter(
            files.extract_if(.., |path, (stamp, _)| stamps.get(path) != Some(&&*stamp)),
        );
        let new = Vec::from_iter(present.iter().filter(|source| !files.contains_key(&source.path)));
        if outdated.is_empty() && new.is_empty() {
            return Ok(());
        }
        let what = "Cannot write the index";
        let writer = self.store.writer_with_num_threads(1, WRITER_MEMORY).context(what)?;
        for (path, _) in outdated {
            writer.delete_term(Term::from_field_text(self.fields.path, &path));
        }
        let update =
            Update { writer, fields: self.fields, manifest: Mutex::new(&mut self.manifest) };
        let done = read(&new, &update);
        let mut writer = update.writer;
        writer.commit().context(what)?;
        writer.wait_merging_threads().context(what)?;
        if let Some(folder) = &self.folder {
            self.manifest.write(folder).context(what)?;
        }
        done
    }
}

impl Update<'_> {
    pub fn add(&self, source: &Source, extracted: Extracted) -> Result<()> {
        let (fields, stemmer) = (self.fields, Stems::of(&extracted.language));
        let mut known = foldhash::HashMap::<String, String>::default();
        let mut stems = |words: &[String]| {
            let mut stems = String::new();
            for word in words {
                match known.get(word) {
                    Some(stem) => stems += stem,
                    None => {
                        stems += known
                            .entry(word.clone())
                            .or_insert(stemmer.stem(word).into_owned() + " ")
                    }
                }
            }
            stems
        };
        let path = Path::new(&source.path);
        let (place, name) = (
            words(&path.with_extension("").to_string_lossy()),
            words(&path.file_stem().unwrap_or_default().to_string_lossy()),
        );
        for passage in extracted.passages {
            let (body, heading) = (words(&passage.text), words(&passage.heading));
            let own_name = words(passage.heading.split(['(', ',']).next().unwrap_or_default());
            let mut document = TantivyDocument::default();
            document.add_text(fields.path, &source.path);
            document.add_text(fields.words, body.join(" "));
            document.add_text(fields.stems, stems(&body));
            document.add_text(fields.title, stems(&place) + &stems(&heading));
            document.add_text(fields.name, format!("{} {}", name.join("_"), own_name.join("_")));
            let hit = Hit {
                path: source.path.clone(),
                unit: extracted.unit.clone(),
                page: passage.page,
                heading: passage.heading,
                text: passage.text,
            };
            document.add_text(
                fields.hit,
                serde_json::to_string(&hit).context("Cannot encode a passage")?,
            );
            self.writer.add_document(document).context("Cannot write the index")?;
        }
        let mut manifest = locked(&self.manifest);
        manifest.files.insert(source.path.clone(), (source.stamp.clone(), extracted.trouble));
        manifest.languages.insert(extracted.language);
        Ok(())
    }
}
