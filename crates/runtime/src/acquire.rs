//! Gets one model onto the disk as GGUF, wherever and in whatever form it starts.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use alcove_gate::Downloader;
use alcove_protocol::{Context, Result};
use serde_json::Value;

use crate::Runtime;
use crate::converter::{self, Converter};
use crate::fit::Needs;
use crate::gguf::{self, Header};
use crate::hub::Repository;
use crate::library::Installed;
use crate::selection::{self, Selection};
use crate::source::Source;

const LARGEST_CONFIG: u64 = 8 << 20;

pub(crate) struct Acquisition<'a> {
    runtime: &'a Runtime,
    source: &'a Source,
    /// Of the files that the engine will load. An estimate, for a model yet to be converted.
    bytes: u64,
    /// Unknown for safetensors until the converter is installed.
    header: Option<Header>,
    work: Work<'a>,
}

enum Work<'a> {
    Done(Installed),
    Fetch { origin: Origin, selection: Selection, conversion: Option<Box<Conversion<'a>>> },
}

struct Conversion<'a> {
    converter: Converter<'a>,
    config: Value,
}

enum Origin {
    Hub(Box<Repository>),
    Folder(PathBuf),
}

impl<'a> Acquisition<'a> {
    /// Finds out what there is to do. It reads listings and headers, and keeps nothing.
    pub(crate) fn plan(runtime: &'a Runtime, source: &'a Source) -> Result<Self> {
        if let Some(model) = runtime.installed(source) {
            return Ok(Self {
                runtime,
                source,
                bytes: model.bytes(),
                header: Some(model.header()?),
                work: Work::Done(model),
            });
        }
        let (origin, selection) = locate(runtime, source)?;
        let mut bytes = origin.bytes(&selection.files());
        let unreadable =
            |file: &str| format!("Cannot read {file} as part of the model {}", source.name());
        let (mut header, mut conversion) = (None, None);
        match &selection {
            Selection::Gguf { parts, .. } => {
                header = Some(
                    gguf::read_header(origin.peek(runtime, &parts[0])?)
                        .with_context(|| unreadable(&parts[0]))?,
                );
            }
            Selection::Safetensors(_) => {
                let config = origin.peek(runtime, "config.json")?.take(LARGEST_CONFIG);
                let config =
                    serde_json::from_reader(config).with_context(|| unreadable("config.json"))?;
                conversion =
                    Some(Box::new(Conversion { converter: Converter::plan(runtime)?, config }));
                // From 16 bits to 8.5.
                bytes = bytes / 32 * 17;
            }
        }
        Ok(Self {
            runtime,
            source,
            bytes,
            header,
            work: Work::Fetch { origin, selection, conversion },
        })
    }

    pub(crate) fn architecture(&self) -> Option<&str> {
        self.header.as_ref().map(|header| header.architecture.as_str())
    }

    pub(crate) fn needs(&self) -> Needs {
        let (cache_per_token, longest_window) = self
            .header
            .as_ref()
            .map_or((0, u32::MAX), |header| (header.cache_per_token, header.longest_window));
        Needs { files: self.bytes, cache_per_token, longest_window }
    }

    pub(crate) fn downloads(&self) -> Vec<(String, u64)> {
        let Work::Fetch { origin, selection, conversion } = &self.work else { return Vec::new() };
        let converter = conversion
            .as_ref()
            .map(|conversion| (converter::NAME.to_owned(), conversion.converter.download_bytes()));
        converter
            .into_iter()
            .chain([(self.source.name(), origin.missing_bytes(selection))])
            .filter(|&(_, bytes)| bytes > 0)
            .collect()
    }

    pub(crate) fn disk_needs(&self) -> Vec<(PathBuf, u64)> {
        let Work::Fetch { origin, selection, conversion } = &self.work else { return Vec::new() };
        // The converter writes the weights twice: once to a temporary file.
        let converted = conversion.as_ref().map(|conversion| {
            (self.runtime.folder.clone(), conversion.converter.disk_bytes() + 2 * self.bytes)
        });
        converted.into_iter().chain([(origin.folder(), origin.missing_bytes(selection))]).collect()
    }

    /// After this the architecture is known, and the weights are still to be downloaded.
    pub(crate) fn install_converter(&mut self, downloader: Option<&Downloader>) -> Result<()> {
        if let Work::Fetch { conversion: Some(conversion), .. } = &mut self.work {
            downloader.map(|downloader| conversion.converter.install(downloader)).transpose()?;
            let architecture =
                conversion.converter.architecture(&self.source.name(), &conversion.config)?;
            self.header = Some(Header {
                architecture,
                longest_window: u32::MAX,
                cache_per_token: 0,
                predicts_ahead: false,
            });
        }
        Ok(())
    }

    pub(crate) fn finish(mut self, downloader: Option<&Downloader>) -> Result<(Installed, Needs)> {
        let model = match &self.work {
            Work::Done(model) => model.clone(),
            Work::Fetch { origin, selection, conversion } => {
                if let Origin::Hub(repository) = origin {
                    repository.fetch(self.runtime, downloader, &selection.files())?;
                }
                let folder = origin.folder();
                let model = match (selection, conversion) {
                    (_, Some(conversion)) => self.convert(conversion, &folder)?,
                    (Selection::Gguf { parts, projector }, None) => {
                        let parts = parts.iter().map(|part| folder.join(part)).collect();
                        Installed::new(
                            self.source,
                            parts,
                            projector.as_ref().map(|projector| folder.join(projector)),
                        )
                    }
                    (Selection::Safetensors(_), None) => {
                        unreachable!("safetensors are planned with a conversion")
                    }
                };
                self.runtime.remember(&model)?;
                model
            }
        };
        (self.bytes, self.header) = (model.bytes(), Some(model.header()?));
        Ok((model, self.needs()))
    }

    fn convert(&self, conversion: &Conversion<'_>, from: &Path) -> Result<Installed> {
        let name = self.source.name();
        let folder = self.runtime.model_folder(&name);
        fs::create_dir_all(&folder)
            .with_context(|| format!("Cannot create {}", folder.display()))?;
        self.runtime.say(format!("Converting {name} to GGUF. This is done once."));
        let (weights, projector) = (folder.join("model.gguf"), folder.join("mmproj-model.gguf"));
        conversion.converter.convert(from, &weights, false)?;
        let sees = conversion.config.get("vision_config").is_some()
            && conversion
                .converter
                .convert(from, &projector, true)
                .inspect_err(|problem| {
                    self.runtime.say(format!("{name} will read text only. {}", problem.cause))
                })
                .is_ok();
        self.runtime.gate.cancel.check()?;
        Ok(Installed::new(self.source, vec![weights], sees.then_some(projector)))
    }
}

fn locate(runtime: &Runtime, source: &Source) -> Result<(Origin, Selection)> {
    let (repository, quantisation) = match source {
        Source::Catalogue(model) => (&model.repository, Some(model.quantisation.as_str())),
        Source::Hub { repository, quantisation } => (repository, quantisation.as_deref()),
        Source::Local(path) => {
            let folder = if path.is_dir() { path } else { path.parent().unwrap_or(path) };
            let entries =
                folder.read_dir().with_context(|| format!("Cannot list {}", folder.display()))?;
            let names: Vec<_> = entries
                .flatten()
                .filter_map(|entry| entry.file_name().into_string().ok())
                .collect();
            let selection = match path.file_name().filter(|_| !path.is_dir()) {
                Some(file) => selection::select_file(&file.to_string_lossy(), &names),
                None => selection::select(&source.name(), &names, None)?,
            };
            return Ok((Origin::Folder(folder.to_owned()), selection));
        }
    };
    let opened = Repository::open(runtime, repository)?;
    let selection = selection::select(repository, &opened.names(), quantisation)?;
    Ok((Origin::Hub(Box::new(opened)), selection))
}

impl Origin {
    fn folder(&self) -> PathBuf {
        match self {
            Self::Hub(repository) => repository.folder(),
            Self::Folder(folder) => folder.clone(),
        }
    }

    fn bytes(&self, names: &[&String]) -> u64 {
        match self {
            Self::Hub(repository) => repository.bytes(names),
            Self::Folder(folder) => names
                .iter()
                .filter_map(|name| folder.join(name).metadata().ok())
                .map(|status| status.len())
                .sum(),
        }
    }

    fn missing_bytes(&self, selection: &Selection) -> u64 {
        if let Self::Hub(repository) = self {
            repository.missing_bytes(&selection.files())
        } else {
            0
        }
    }

    fn peek(&self, runtime: &Runtime, name: &str) -> Result<Box<dyn Read>> {
        let path = self.folder().join(name);
        match (fs::File::open(&path), self) {
            (Ok(file), _) => Ok(Box::new(std::io::BufReader::new(file))),
            (Err(_), Self::Hub(repository)) => Ok(Box::new(repository.peek(runtime, name)?)),
            (Err(error), Self::Folder(_)) => {
                Err(error).with_context(|| format!("Cannot open {}", path.display()))
            }
        }
    }
}
