//! A page of any document, read where it can harm nothing.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use alcove_documents::{Document, Format, Options, Region, Scans, Tables};
use alcove_protocol::{Image, Problem, Result};
use serde::{Deserialize, Serialize};

use crate::app::App;

const HELPER: &str = "__preview";
const TIME: Duration = Duration::from_secs(60);
/// As a model would count it: about 1,200 by 1,700 pixels.
const PICTURE_TOKENS: usize = 2000;
/// In bytes.
const LONGEST_PAGE: usize = 60_000;
const LONGEST_WHOLE: usize = 2_000_000;

#[derive(Serialize, Deserialize)]
pub(super) struct Preview {
    pub unit: String,
    pub page: usize,
    pub count: usize,
    pub title: Option<String>,
    pub markdown: String,
    /// Plain text, which is to be shown as it is written.
    pub is_plain: bool,
    pub picture: Option<Image>,
}

pub fn run_helper(arguments: &[OsString]) -> Option<ExitCode> {
    let [helper, file, page] = arguments else { return None };
    let page = page.to_str().filter(|_| helper == HELPER)?.parse().ok()?;
    crate::terminal::print(&serde_json::to_string(&read(Path::new(file), page)).ok()?);
    Some(ExitCode::SUCCESS)
}

fn read(file: &Path, wanted: usize) -> Result<Preview> {
    let document = Document::open(file, &Options::default())?;
    let (count, page) = (document.count(), wanted.clamp(1, document.count().max(1)));
    let (numbers, longest) = if wanted == 0 {
        (Vec::from_iter(1..=count), LONGEST_WHOLE)
    } else {
        (vec![page], LONGEST_PAGE)
    };
    let (mut markdown, mut title) = (String::new(), None);
    document.each_page(
        &numbers,
        1,
        Scans::Leave,
        |_, page| page,
        |page| {
            markdown
                .extend((markdown.len() <= longest).then(|| page.markdown(Tables::Plain) + "\n\n"));
            title = page.title;
            Ok(())
        },
    )?;
    if markdown.len() > longest {
        markdown.replace_range(
            markdown[..markdown.floor_char_boundary(longest)].rfind('\n').unwrap_or(0)..,
            "\n\nThe rest is not shown.",
        );
    }
    let picture = (wanted > 0 && document.format == Format::Pdf)
        .then(|| document.picture(page, Region::WHOLE, PICTURE_TOKENS))
        .transpose()?;
    let is_plain =
        document.format == Format::Text && file.extension().is_none_or(|ending| ending != "md");
    Ok(Preview {
        unit: document.unit().name().to_owned(),
        page,
        count,
        title,
        markdown,
        is_plain,
        picture,
    })
}

/// Page 0 is the text of all of them.
pub(super) fn of(app: &App, file: &Path, page: usize) -> Result<Preview> {
    let booth = app.booth(&app.programs_folder(), vec![file.to_owned()])?;
    let preview = crate::broker::ask_helper(
        app,
        &booth,
        [HELPER.into(), file.into(), page.to_string().into()],
        Vec::new(),
        TIME,
    );
    preview.map_err(|problem| Problem::new(format!("It cannot be shown: {}", problem.cause)))
}
