//! A file of any format, as numbered pages.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

use alcove_protocol::{Context, Image, Problem, Result};
use image::RgbImage;
use serde::Serialize;

use crate::content::{Block, Content, Label, markdown};
use crate::formats::{self, Format};
use crate::layout::Turns;
use crate::origin::Origin;
use crate::picture::{self, Region};
use crate::{Records, Tables, wording};

#[derive(Clone, Default)]
pub struct Options {
    pub password: Option<String>,
    /// Of a text file, where the guess is wrong.
    pub encoding: Option<String>,
    /// Of scans, as Tesseract names it.
    pub language: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Unit {
    Page,
    Slide,
    Sheet,
    /// A stretch of a document that has no pages.
    Part,
}

/// Why a page needs eyes, from the slightest reason to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Sight {
    Picture,
    DoubtfulTable,
    Chart,
    Scan,
}

#[derive(Clone, Default)]
pub struct Page {
    /// Such as a sheet's name.
    pub title: Option<String>,
    pub blocks: Vec<Block>,
    pub sight: Option<Sight>,
    /// Why it could not be read.
    pub unread: Option<Problem>,
    /// It is a profile of a table, and not the table.
    pub is_profile: bool,
}

/// What to do with a page that is only a picture of text.
#[derive(Clone, Copy)]
pub enum Scans<'a> {
    /// The caller will look at it.
    Leave,
    /// The function gives the path of Tesseract, and is called only if there is a scan.
    Recognise(&'a (dyn Fn() -> Result<PathBuf> + Sync)),
}

pub(crate) struct Landmark {
    pub level: u8,
    pub title: String,
    pub page: usize,
}

/// The tokens that a table may take as rows, and else as a profile.
#[derive(Clone, Copy, Default)]
pub(crate) struct Allowance {
    pub rows: usize,
    pub profile: usize,
}

/// Gives a page by its number, from 1. Without an allowance, a table always comes as rows.
pub(crate) type Pager<'a> = Box<dyn FnMut(usize, Option<Allowance>) -> Result<Page> + 'a>;

/// One format's side of a document.
pub(crate) trait Source: Send + Sync {
    fn unit(&self) -> Unit;
    fn count(&self) -> usize;
    /// One is made for each thread, and may keep what pages share.
    fn pager(&self) -> Pager<'_>;
    fn outline(&self) -> Vec<Landmark> {
        Vec::new()
    }
    fn page_names(&self) -> Vec<String> {
        Vec::new()
    }
    /// What must be known to load a table rightly, where the usual way would go wrong.
    fn pitfalls(&self) -> Option<String> {
        None
    }
    fn records(&self, _sheet: Option<&str>) -> Option<Result<Records>> {
        None
    }
    /// How far the page's text is turned, where the file tells.
    fn tilt(&self, _number: usize) -> Option<Turns> {
        None
    }
    fn render(&self, _number: usize, _region: Region, _pixels: usize) -> Result<RgbImage> {
        Err(Problem::new("it has no picture to show"))
    }
}

pub struct Document {
    pub format: Format,
    /// What holds for the whole file.
    pub notes: Vec<String>,
    pub(crate) source: Box<dyn Source>,
    language: Option<String>,
}

impl Unit {
    pub fn name(self) -> &'static str {
        match self {
            Self::Page => "page",
            Self::Slide => "slide",
            Self::Sheet => "sheet",
            Self::Part => "part",
        }
    }

    pub(crate) fn capitalised(self) -> String {
        self.name()[..1].to_uppercase() + &self.name()[1..]
    }
}

impl Page {
    pub(crate) fn of(contents: impl IntoIterator<Item = Content>) -> Self {
        Self { blocks: contents.into_iter().map(Block::from).collect(), ..Self::default() }
    }

    pub fn markdown(&self, tables: Tables) -> String {
        let unread = self.unread.as_ref().map(|problem| {
            Content::Note(
                format!(
                    "Not read: {}. {}",
                    problem.cause,
                    problem.hint.as_deref().unwrap_or_default()
                )
                .trim_end()
                .to_owned(),
            )
        });
        markdown::write(unread.iter().chain(self.blocks.iter().map(|block| &block.content)), tables)
    }

    /// The text that is painted on it, without Alcove's notes.
    pub fn text_layer(&self) -> String {
        markdown::write(
            self.blocks.iter().filter(|block| block.place.is_some()).map(|block| &block.content),
            Tables::Shortest,
        )
    }

    pub(crate) fn landmarks(&self, page: usize) -> impl Iterator<Item = Landmark> {
        self.blocks.iter().filter_map(move |block| match &block.content {
            Content::Heading(level, text) if text.0.iter().any(|span| !span.style.hidden) => {
                Some(Landmark { level: *level, title: text.plain(), page })
            }
            Content::Paragraph(text) if block.label() == Some(Label::Caption) => {
                Some(Landmark { level: 3, title: text.plain(), page })
            }
            _ => None,
        })
    }
}

impl Document {
    /// Errors are worded to follow "Cannot read FILE: ".
    pub fn open(path: &Path, options: &Options) -> Result<Self> {
        if !path.is_dir() {
            return Self::of(Origin::file(path)?, options);
        }
        let listing = formats::overview(path).context("it cannot be opened")?;
        let source = Box::new(formats::Flow::of_text(&listing, false));
        Ok(Self { format: Format::Folder, notes: Vec::new(), source, language: None })
    }

    pub(crate) fn of(origin: Origin, options: &Options) -> Result<Self> {
        let mut notes = Vec::new();
        let (format, source) = formats::open(origin, options, &mut notes, 0)?;
        Ok(Self { format, notes, source, language: options.language.clone() })
    }

    pub fn unit(&self) -> Unit {
        self.source.unit()
    }

    pub fn count(&self) -> usize {
        self.source.count()
    }

    pub(crate) fn page_names(&self) -> Vec<String> {
        self.source.page_names()
    }

    /// What must be known to load a table rightly, where the usual way would go wrong.
    pub fn pitfalls(&self) -> Option<String> {
        self.source.pitfalls()
    }

    /// Of a CSV file, or of a workbook's `sheet`, which need not be named if only one has rows.
    pub fn records(&self, sheet: Option<&str>) -> Result<Records> {
        let records = self.source.records(sheet).ok_or_else(|| {
            Problem::new("it is not a table").hint("Name a CSV file or a workbook.")
        })??;
        if records.rows.is_empty() {
            return Err(Problem::new("it has no rows").hint("Export it again, with its data."));
        }
        Ok(records)
    }

    /// Whether a picture of `page` shows all that is on it.
    pub fn is_drawn(&self, page: &Page) -> bool {
        page.sight == Some(Sight::Scan)
            || self.format == Format::Pdf
            || page.blocks.iter().any(|block| block.place.is_some())
    }

    /// Such as `[Sheet 2: Costs]`. A document in one piece needs none.
    pub fn marker(&self, number: usize, page: &Page) -> Option<String> {
        let title = page.title.as_ref().map(|title| format!(": {}", wording::shorten(title, 100)));
        (self.count() > 1 || self.unit() != Unit::Part).then(|| {
            format!("[{} {number}{}]", self.unit().capitalised(), title.unwrap_or_default())
        })
    }

    /// Upright, and of about `tokens`.
    pub fn picture(&self, number: usize, region: Region, tokens: usize) -> Result<Image> {
        picture::for_model(&*self.source, number, region, tokens)
    }

    /// A page that fails comes back saying so.
    pub(crate) fn page(
        &self,
        pager: &mut Pager<'_>,
        number: usize,
        allowance: Option<Allowance>,
        scans: Scans<'_>,
    ) -> Page {
        let mut page = pager(number, allowance)
            .unwrap_or_else(|problem| Page { unread: Some(problem), ..Page::default() });
        if let (Some(Sight::Scan), Scans::Recognise(program)) = (page.sight, scans) {
            picture::recognise(&*self.source, number, &mut page, program, self.language.as_deref());
        }
        if page.blocks.is_empty() && page.unread.is_none() && page.sight.is_none() {
            page.blocks.push(Content::Note("Blank".to_owned()).into());
        }
        page
    }

    /// Reads whole pages on `threads` threads, and has `work` done on each there. `take` gets the
    /// results in order, and ends the reading by failing.
    pub fn each_page<T: Send>(
        &self,
        numbers: &[usize],
        threads: usize,
        scans: Scans<'_>,
        work: impl Fn(usize, Page) -> T + Sync,
        mut take: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        if threads.min(numbers.len()) <= 1 {
            let mut pager = self.source.pager();
            return numbers.iter().try_for_each(|&number| {
                take(work(number, self.page(&mut pager, number, None, scans)))
            });
        }
        let (next, work) = (&AtomicUsize::new(0), &work);
        std::thread::scope(|scope| {
            let (sender, results) = mpsc::sync_channel(threads);
            for sender in std::iter::repeat_n(sender, threads.min(numbers.len())) {
                scope.spawn(move || {
                    let mut pager = self.source.pager();
                    while let index = next.fetch_add(1, Ordering::Relaxed)
                        && let Some(&number) = numbers.get(index)
                    {
                        if sender
                            .send((index, work(number, self.page(&mut pager, number, None, scans))))
                            .is_err()
                        {
                            break;
                        }
                    }
                });
            }
            let (mut early, mut due) = (BTreeMap::new(), 0);
            for (index, result) in results {
                early.insert(index, result);
                while let Some(result) = early.remove(&due) {
                    take(result)?;
                    due += 1;
                }
            }
            Ok(())
        })
    }
}
