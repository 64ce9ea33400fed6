//! What a call's warden becomes when the harness is killed. It records the call's changes and puts
//! protected files back at once, rather than at the next run in that folder.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use crate::app::App;
use crate::cli::CommonFlags;

const HELPER: &str = "__aftermath";

pub fn arguments(home: &Path, folders: &[PathBuf]) -> Vec<OsString> {
    [HELPER.into(), home.into()].into_iter().chain(folders.iter().map(OsString::from)).collect()
}

pub fn run_helper(arguments: &[OsString]) -> Option<ExitCode> {
    let [name, home, folders @ ..] = arguments else { return None };
    (name == HELPER).then(|| {
        let folders: Vec<_> = folders.iter().map(PathBuf::from).collect();
        let app = App::at(home.into(), &CommonFlags::default(), Arc::new(drop));
        app.and_then(|app| app.undo().recover_unattended(&folders))
            .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
    })
}
