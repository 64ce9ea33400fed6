//! Where keys are kept: in the system's keyring, or in an owner-only file where there is none.
//! There is a file either way, and it says which. So the keyring is opened only for a key that it has.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;

use alcove_protocol::{Context, Problem, Result};
use secret_service::EncryptionType;
use secret_service::blocking::{Item, SecretService};
use serde::{Deserialize, Serialize};

use crate::Secret;

const VERSION: u32 = 1;

#[derive(Clone, Debug)]
pub struct Keys {
    folder: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    /// `None` if the keyring has it.
    key: Option<String>,
}

impl Keys {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    /// Returns the place, in words.
    pub fn save(&self, name: &str, secret: &Secret) -> Result<String> {
        let is_in_keyring = self.put_in_keyring(name, secret).is_ok();
        let stored =
            Stored { version: VERSION, key: (!is_in_keyring).then(|| secret.expose().to_owned()) };
        let write = || -> io::Result<()> {
            fs::create_dir_all(&self.folder)?;
            let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
            file.write_all(&serde_json::to_vec(&stored)?)?;
            file.as_file().sync_data()?;
            Ok(file.persist(self.path(name)).map(drop)?)
        };
        write().context("Cannot save the key")?;
        Ok(match is_in_keyring {
            true => "the system's keyring".to_owned(),
            false => format!("{}, which only you can read", self.folder.display()),
        })
    }

    pub fn load(&self, name: &str) -> Result<Option<Secret>> {
        let key = match self.stored(name)? {
            None => return Ok(None),
            Some(Stored { key: Some(key), .. }) => Some(key),
            Some(Stored { key: None, .. }) => {
                let found = self
                    .with_item(name, |item| item.get_secret())
                    .context("Cannot read a key from the system's keyring");
                let found = found.map_err(|problem| {
                    problem.hint("Run Alcove in your desktop session, or give the key again here.")
                })?;
                found.and_then(|bytes| String::from_utf8(bytes).ok())
            }
        };
        let gone = || {
            Problem::new("A key is gone from the system's keyring")
                .hint("Enable or connect the service again.")
        };
        key.map(Secret::unchecked).ok_or_else(gone).map(Some)
    }

    pub fn has(&self, name: &str) -> bool {
        self.path(name).exists()
    }

    /// Removes each key whose name starts so.
    pub fn remove_all(&self, start: &str) -> Result<()> {
        let start = file_name(start);
        for file in self.folder.read_dir().into_iter().flatten().flatten() {
            let encoded = file.file_name().to_string_lossy().into_owned();
            let name = url::form_urlencoded::parse(encoded.as_bytes()).next().unwrap_or_default().0;
            if !encoded.starts_with(&start) {
                continue;
            }
            if let Ok(Some(Stored { key: None, .. })) = self.stored(&name) {
                self.with_item(&name, |item| item.delete())
                    .context("Cannot remove the key from the system's keyring")?;
            }
            fs::remove_file(file.path()).context("Cannot remove the key")?;
        }
        Ok(())
    }

    /// Held while a key is replaced by its successor, so that no two runs spend the same one.
    pub(crate) fn lock(&self) -> Result<File> {
        File::open(&self.folder)
            .and_then(|folder| folder.lock().map(|()| folder))
            .context("Cannot lock the keys")
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.join(file_name(name))
    }

    fn stored(&self, name: &str) -> Result<Option<Stored>> {
        let path = self.path(name);
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            other => other.with_context(|| format!("Cannot read {}", path.display()))?,
        };
        // The parser's own message could quote the key.
        let stored =
            serde_json::from_slice(&bytes).ok().filter(|stored: &Stored| stored.version <= VERSION);
        stored.map(Some).ok_or_else(|| {
            Problem::new(format!("{} is damaged, or a newer Alcove wrote it", path.display()))
                .hint("Enable or connect the service again.")
        })
    }

    fn attributes<'a>(&'a self, name: &'a str) -> HashMap<&'a str, &'a str> {
        [
            ("application", "alcove"),
            ("folder", self.folder.to_str().unwrap_or_default()),
            ("name", name),
        ]
        .into()
    }

    fn put_in_keyring(&self, name: &str, secret: &Secret) -> Result<(), secret_service::Error> {
        let service = SecretService::connect(EncryptionType::Dh)?;
        let collection = service.get_default_collection()?;
        if collection.is_locked()? {
            collection.unlock()?;
        }
        let (label, bytes) = (format!("Alcove: {name}"), secret.expose().as_bytes());
        collection.create_item(&label, self.attributes(name), bytes, true, "text/plain").map(drop)
    }

    fn with_item<T>(
        &self,
        name: &str,
        work: impl FnOnce(&Item<'_>) -> Result<T, secret_service::Error>,
    ) -> Result<Option<T>, secret_service::Error> {
        let service = SecretService::connect(EncryptionType::Dh)?;
        let found = service.search_items(self.attributes(name))?;
        found.locked.iter().try_for_each(Item::unlock)?;
        found.unlocked.iter().chain(&found.locked).next().map(work).transpose()
    }
}

fn file_name(name: &str) -> String {
    url::form_urlencoded::byte_serialize(name.as_bytes()).collect()
}
