//! Installs Tesseract, which reads scans for a model that cannot see.

use std::path::PathBuf;

use alcove_gate::Offer;
use alcove_protocol::Result;

use crate::conda::{self, Forge};
use crate::{Runtime, download};

const NAME: &str = "Tesseract, to read scans";

impl Runtime {
    /// Holds the programs that run inside the sandbox, and nothing else.
    pub fn programs_folder(&self) -> PathBuf {
        self.folder.join("programs")
    }

    pub fn installed_tesseract(&self) -> Option<PathBuf> {
        let prefix = self.programs_folder().join("ocr");
        conda::is_complete(&prefix).then(|| prefix.join("bin/tesseract"))
    }

    /// Installs it first, with consent, if it is not there.
    pub fn tesseract(&self) -> Result<PathBuf> {
        if let Some(program) = self.installed_tesseract() {
            return Ok(program);
        }
        let _turn = self.wait_for_turn()?;
        let prefix = self.programs_folder().join("ocr");
        if !conda::is_complete(&prefix) {
            let packages = Forge::open(self, "Tesseract")?.solve(&["tesseract >=5,<6"])??;
            download::check_space(&self.folder, packages.disk_bytes())?;
            let downloader =
                self.gate.download(&Offer(vec![(NAME.to_owned(), packages.download_bytes())]))?;
            packages.install(self, &downloader, "Tesseract", &prefix)?;
        }
        Ok(prefix.join("bin/tesseract"))
    }
}
