//! The files that the page shows. A model may have named them, so none outside the conversation's own
//! folders is ever opened.

use std::fs::{self, File};
use std::io::Read;
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use alcove_documents::check::{Retrieved, files_named_by};
use alcove_documents::{Format, Text};
use alcove_protocol::{Context, Problem, Result};
use alcove_webapp::Answer;
use serde_json::{Value, json};

use super::{Backend, Given, html, preview};
use crate::finding::files_within;

const LARGEST: u64 = 500_000_000;
const MOST_DIFFERENCES: usize = 2000;
/// What the desktop may be asked to open. None of them is a program, or a page that runs one.
const OPENED: [&str; 12] =
    ["pdf", "docx", "xlsx", "pptx", "odt", "ods", "odp", "csv", "txt", "md", "png", "jpg"];

fn ending(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

impl Backend {
    /// A citation may give only the end of a path. It is the open file that is judged, since a tool
    /// could put a link in its place at any time.
    fn locate(&self, given: &Given) -> Result<(PathBuf, File)> {
        let (id, name) = (self.id(given)?, given.text("path"));
        let workspace = self.app.conversations().peek_at_header(&id)?.workspace().to_owned();
        let granted = self.app.grants(&workspace, &self.flags.grants)?;
        let named = || {
            files_named_by(&files_within(&workspace).unwrap_or_default(), name).into_iter().next()
        };
        let open = || {
            let path = Some(workspace.join(name)).filter(|path| path.exists()).or_else(named)?;
            let file = File::options()
                .read(true)
                .custom_flags(rustix::fs::OFlags::NONBLOCK.bits() as i32)
                .open(Some(path).filter(|path| path.is_file())?)
                .ok()?;
            let real = fs::read_link(format!("/proc/self/fd/{}", file.as_raw_fd())).ok()?;
            let mut folders = granted
                .writable()
                .iter()
                .chain(granted.readable())
                .cloned()
                .chain([self.app.output_folder(&id)]);
            folders.any(|folder| real.starts_with(folder)).then_some((real, file))
        };
        open().ok_or_else(|| Problem::new(format!("{name} is not in the folder")))
    }

    fn bytes(&self, given: &Given) -> Result<(PathBuf, Vec<u8>)> {
        let ((path, mut file), mut bytes) = (self.locate(given)?, Vec::new());
        if file.metadata().is_ok_and(|status| status.len() > LARGEST) {
            return Err(
                Problem::new("It is over the limit of 500 MB").hint("Open it from its folder.")
            );
        }
        file.read_to_end(&mut bytes).context("Cannot read the file").map(|_| (path, bytes))
    }

    pub(super) fn file(&self, given: &Given) -> Result<Answer> {
        self.bytes(given).map(|(path, bytes)| Answer::File {
            name: path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            bytes,
        })
    }

    pub(super) fn frame(&self, given: &Given) -> Result<Answer> {
        self.bytes(given).map(|(_, bytes)| Answer::Frame(Text::decode(&bytes).content.into_bytes()))
    }

    pub(super) fn open(&self, given: &Given) -> Result<()> {
        let (path, _) = self.locate(given)?;
        let is_opened = OPENED.contains(&&*ending(&path))
            && crate::terminal::open_browser(&path.to_string_lossy());
        if is_opened {
            Ok(())
        } else {
            Err(Problem::new("Alcove cannot open it in another program here")
                .hint("Download it instead."))
        }
    }

    pub(super) fn preview(&self, given: &Given) -> Result<Value> {
        let id = self.id(given)?;
        let web = Retrieved::open(
            &self.app.conversations().peek_at_header(&id)?.folder().join("results"),
        );
        if let Some((web, source)) =
            web.as_ref().and_then(|web| Some((web, web.by_id(given.text("path"))?)))
        {
            let text =
                if source.is_fetched { web.file(source, "md") } else { source.snippet.clone() };
            return Ok(
                json!({"kind": "web", "name": source.title, "url": source.url, "html": html::render(&text[..text.floor_char_boundary(300_000)], &id)}),
            );
        }
        let (path, file) = self.locate(given)?;
        let size =
            alcove_runtime::size(file.metadata().map_or(0, |status| status.len())).to_string();
        let mut answer = match &*ending(&path) {
            "html" | "htm" => json!({"kind": "frame"}),
            "png" | "jpg" | "jpeg" | "gif" | "webp" | "svg" => json!({"kind": "image"}),
            _ => {
                let page = preview::of(&self.app, &path, given.number("page").max(1))?;
                let html = html::render_document(
                    &if page.is_plain {
                        crate::export::as_code(&page.markdown)
                    } else {
                        page.markdown
                    },
                    &id,
                );
                let picture = page.picture.map(|picture| {
                    format!("data:{};base64,{}", picture.media_type, picture.base64)
                });
                json!({"kind": "document", "unit": page.unit, "page": page.page, "count": page.count, "title": page.title, "html": html, "picture": picture})
            }
        };
        (answer["name"], answer["size"], answer["can_open"]) = (
            json!(path.file_name().unwrap_or_default().to_string_lossy()),
            json!(size),
            json!(OPENED.contains(&&*ending(&path))),
        );
        Ok(answer)
    }

    /// From before a turn to now. A document is compared by its text.
    pub(super) fn changes(&self, given: &Given) -> Result<Value> {
        let path = self
            .app
            .conversations()
            .peek_at_header(&self.id(given)?)?
            .workspace()
            .join(given.text("path"));
        let text = |file: Option<PathBuf>| match file {
            None => Ok(String::new()),
            Some(file) if Format::named_like(&path).is_some_and(|format| !format.is_text()) => {
                preview::of(&self.app, &file, 0).map(|whole| whole.markdown)
            }
            Some(file) => {
                let mut bytes = Vec::new();
                File::open(file)
                    .and_then(|file| file.take(5_000_000).read_to_end(&mut bytes))
                    .context("Cannot read the file")?;
                Some(Text::decode(&bytes))
                    .filter(|text| !text.is_binary())
                    .map(|text| text.content)
                    .ok_or_else(|| Problem::new("It is not text, so it cannot be compared"))
            }
        };
        let now = self.locate(given).ok().filter(|_| path.exists());
        let held = now.as_ref().map(|(real, file)| {
            if Format::named_like(real).is_some_and(|format| !format.is_text()) {
                real.clone()
            } else {
                format!("/proc/self/fd/{}", file.as_raw_fd()).into()
            }
        });
        let (before, after) =
            (text(self.app.undo().version_before(given.text("turn"), &path)?)?, text(held)?);
        let compared = similar::TextDiff::configure()
            .timeout(std::time::Duration::from_secs(2))
            .diff_lines(&before, &after);
        let hunks = compared.grouped_ops(3);
        let lines = hunks.iter().flat_map(|hunk| {
            let changes = hunk.iter().flat_map(|operation| compared.iter_changes(operation));
            changes
                .map(|change| {
                    json!([change.tag().to_string(), change.value().trim_end_matches(['\n', '\r'])])
                })
                .chain([json!(["…", ""])])
        });
        Ok(json!({"lines": Value::from_iter(lines.take(MOST_DIFFERENCES))}))
    }

    /// Into the folder, where the model can read it. It replaces nothing.
    pub(super) fn upload(&self, given: &Given, bytes: &[u8]) -> Result<Value> {
        let folder = self
            .app
            .grants(Path::new(given.text("folder")), &self.flags.grants)?
            .workspace()
            .to_owned();
        let name = Path::new(given.text("name"))
            .file_name()
            .ok_or_else(|| Problem::new("The file has no name"))?;
        let saved = crate::outside::files::save(
            &folder,
            Path::new(name),
            bytes,
            Some(self.app.usual_permissions()),
        )
        .context("Cannot save the file")?;
        Ok(json!({"name": saved}))
    }
}
