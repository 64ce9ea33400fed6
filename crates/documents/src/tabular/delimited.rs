//! CSV, and its kin with other separators.

use std::collections::BTreeMap;
use std::io::Read;

use alcove_protocol::{Context, Problem, Result, tokens};
use csv::StringRecord;
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::frame::{OPENING_ROWS, Opening, filled, used_width};
use super::loading::Loading;
use super::profile::{Named, Profile, Profiler};
use super::{Records, quoted};
use crate::content::Content;
use crate::content::markdown::{self, PipeRows, Tables};
use crate::document::{Options, Page, Pager, Source, Unit};
use crate::origin::Origin;
use crate::text::{encoding_of, guess_note};

const SEPARATORS: [u8; 4] = *b",;\t|";
const SAMPLE: u64 = 256 << 10;

pub(crate) struct Delimited {
    origin: Origin,
    encoding: &'static Encoding,
    separator: u8,
    /// Its first characters.
    sample: String,
    /// The bytes of a first line such as `sep=;`, which Excel obeys.
    declaration: usize,
}

fn records<R: Read>(text: R, separator: u8) -> csv::Reader<R> {
    csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        .buffer_capacity(64 << 10)
        .from_reader(text)
}

impl Delimited {
    pub(crate) fn open(origin: Origin, options: &Options, notes: &mut Vec<String>) -> Result<Self> {
        let encoding = encoding_of(&origin, options.encoding.as_deref())?;
        notes.extend(guess_note(encoding));
        let sample = encoding.decode(&origin.start(SAMPLE)?).0.into_owned();
        let first = sample.split_inclusive('\n').next().unwrap_or_default();
        let (separator, declaration) =
            match first.trim_end_matches(['\r', '\n']).trim_matches('"').as_bytes() {
                [b's', b'e', b'p', b'=', separator] => (*separator, first.len()),
                _ => (separator(&sample), 0),
            };
        Ok(Self { origin, encoding, separator, sample, declaration })
    }

    /// `take` gets each record with its place in the decoded text, and may swap it for another.
    fn each_record(&self, mut take: impl FnMut(u64, &mut StringRecord)) -> Result<()> {
        let mut text = DecodeReaderBytesBuilder::new()
            .encoding(Some(self.encoding))
            .bom_override(true)
            .strip_bom(true)
            .build(self.origin.open()?);
        text.read_exact(&mut vec![0; self.declaration]).context("it cannot be read")?;
        let (mut reader, mut record) = (records(text, self.separator), StringRecord::new());
        while reader.read_record(&mut record).context("it cannot be read")? {
            let (place, line) =
                record.position().map_or((0, 0), |position| (position.byte(), position.line()));
            // A quotation mark that is never closed swallows the rows after it.
            let swallowed = |cell: &str| {
                cell.lines()
                    .skip(1)
                    .filter(|line| {
                        line.matches(char::from(self.separator)).count() >= record.len().max(2) - 1
                    })
                    .count()
            };
            if record
                .iter()
                .next_back()
                .is_some_and(|cell| cell.ends_with('\n') && swallowed(cell) > 1)
            {
                return Err(Problem::new(format!(
                    "a quotation mark near line {line} is never closed"
                ))
                .hint("Close or remove it, or load the file with quoting=3."));
            }
            take(place + self.declaration as u64, &mut record);
        }
        Ok(())
    }

    fn whole(&self) -> Result<Vec<Content>> {
        let mut opening = Vec::new();
        let mut width = 0;
        self.each_record(|_, record| {
            width = width.max(used_width(record));
            opening.extend((opening.len() < OPENING_ROWS).then(|| record.clone()));
        })?;
        let Opening { skipped, has_header, .. } = Opening::of(&Vec::from_iter(&opening));
        let above = opening[..skipped]
            .iter()
            .map(|row| Vec::from_iter(filled(row)).join(" "))
            .filter(|line| !line.is_empty());
        let (mut rows, mut index) = (PipeRows::new(width), 0);
        if !has_header {
            rows.push([]);
        }
        self.each_record(|_, record| {
            if index >= skipped && filled(record).next().is_some() {
                rows.push(record.iter().take(width).map(str::trim));
            }
            index += 1;
        })?;
        Ok(above
            .map(|line| Content::Paragraph(line.into()))
            .chain((width > 0).then_some(Content::Written(rows.text)))
            .collect())
    }

    fn profile(&self) -> Result<(Profile, Vec<Named>)> {
        let mut profiler = Profiler::default();
        self.each_record(|place, record| profiler.add(place, record))?;
        let profile = profiler.finish();
        // Where commas part the cells, they are not the decimal sign.
        let columns = profile.findings((self.separator == b',').then_some(0));
        Ok((profile, columns))
    }

    fn loading(&self, profile: &Profile, columns: &[Named]) -> String {
        let mut options = vec![quoted(&self.origin.name)];
        options.extend(
            (self.separator != b',')
                .then(|| format!("sep={}", quoted(&char::from(self.separator).to_string()))),
        );
        options
            .extend(python_name(self.encoding).map(|name| format!("encoding={}", quoted(&name))));
        let (before, after) =
            self.sample.split_at(self.sample.floor_char_boundary(profile.start as usize));
        let before = &self.sample
            [..before.len() + after.len() - after.trim_start_matches(['\r', '\n']).len()];
        let lines = before
            .split('"')
            .step_by(2)
            .map(|outside| outside.replace("\r\n", "\n").matches(['\r', '\n']).count())
            .sum::<usize>();
        options
            .extend((profile.long_rows > 0).then(|| format!("usecols=range({})", profile.width)));
        let call = format!("read_csv({}", options.join(", "));
        Loading {
            call,
            skipped: lines as u64,
            records: profile.records() as u64,
            has_blank_rows: profile.blank_rows > 0,
        }
        .code(profile, columns)
    }
}

fn cautions(columns: &[Named]) -> impl Iterator<Item = String> {
    columns
        .iter()
        .flat_map(|column| {
            column.finding.cautions.iter().map(|caution| format!("{}: {caution}.", column.name))
        })
        .take(8)
}

/// The one that gives most rows the same number of cells, and leaves fewest numbers cut in two.
fn separator(sample: &str) -> u8 {
    let merit = |separator: u8| {
        let rows = Vec::from_iter(
            records(sample.as_bytes(), separator).into_records().flatten().take(200),
        );
        let mut widths = BTreeMap::new();
        rows.iter()
            .filter(|row| row.len() > 1)
            .for_each(|row| *widths.entry(row.len()).or_insert(0_usize) += 1);
        let (width, count) =
            widths.into_iter().max_by_key(|&(width, count)| (count, width)).unwrap_or_default();
        let is_clean = |row: &&StringRecord| {
            !row.iter().any(|cell| cell.contains(['\t', ';']) || cell.ends_with('"'))
        };
        let clean = rows.iter().filter(|row| row.len() == width).filter(is_clean).count();
        // Numbers with decimal commas, alone under a heading of one cell.
        let is_one_column = separator == b','
            && width == 2
            && rows[0].len() == 1
            && rows[1..]
                .iter()
                .all(|row| row.as_slice().bytes().all(|byte| b"0123456789-.".contains(&byte)));
        if is_one_column {
            (0, 0)
        } else {
            (2 * count + clean, usize::from(separator == b',' && count == 0) + width)
        }
    };
    SEPARATORS.into_iter().rev().max_by_key(|&separator| merit(separator)).unwrap_or(b',')
}

/// `None` for pandas' default.
fn python_name(encoding: &'static Encoding) -> Option<String> {
    Some(match encoding.name() {
        _ if encoding == UTF_8 => return None,
        _ if encoding == UTF_16LE || encoding == UTF_16BE => "utf-16".to_owned(),
        "Shift_JIS" => "cp932".to_owned(),
        "EUC-KR" => "cp949".to_owned(),
        "GBK" => "gb18030".to_owned(),
        name => name.to_lowercase().replace("windows-", "cp"),
    })
}

impl Source for Delimited {
    fn unit(&self) -> Unit {
        Unit::Part
    }

    fn count(&self) -> usize {
        1
    }

    fn records(&self, _sheet: Option<&str>) -> Option<Result<Records>> {
        let mut rows = Vec::new();
        Some(
            self.each_record(|_, record| rows.push((rows.len() as u64 + 1, record.clone())))
                .map(|()| Records::of(rows)),
        )
    }

    fn pitfalls(&self) -> Option<String> {
        let (profile, columns) = self.profile().ok()?;
        let loading = self.loading(&profile, &columns);
        let plain = format!("df = pd.read_csv({})", quoted(&self.origin.name));
        let is_usual = loading.lines().all(|line| line == plain || line.contains("ISO8601"));
        let said = Vec::from_iter(
            cautions(&columns)
                .chain((!is_usual && profile.rows > 0).then(|| format!("To load it:\n{loading}"))),
        );
        (!said.is_empty()).then(|| said.join("\n"))
    }

    fn pager(&self) -> Pager<'_> {
        Box::new(|_, budget| {
            let Some(budget) = budget else { return Ok(Page::of(self.whole()?)) };
            let (profile, columns) = self.profile()?;
            let loading = self.loading(&profile, &columns);
            if self.origin.length < SAMPLE {
                let mut contents = self.whole()?;
                contents.extend(cautions(&columns).map(Content::Note));
                contents.extend((profile.rows > 0).then(|| Content::Code(loading.clone())));
                if tokens::estimate(&markdown::write(&contents, Tables::Shortest)) <= budget.rows {
                    return Ok(Page::of(contents));
                }
            }
            Ok(Page {
                is_profile: true,
                ..Page::of(profile.describe(&columns, loading, budget.profile))
            })
        })
    }
}
