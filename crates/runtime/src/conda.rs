//! Installs conda-forge packages, with no root and no package manager.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::sync::Mutex;

use alcove_gate::Downloader;
use alcove_protocol::{Context, Problem, Result, locked};
use rattler::install::{Installer, Reporter, Transaction};
use rattler::package_cache::PackageCache;
use rattler_conda_types::{
    Channel, ChannelConfig, GenericVirtualPackage, MatchSpec, ParseStrictness, PrefixRecord,
    RepoDataRecord, Subdir,
};
use rattler_repodata_gateway::{Gateway, RepoData};
use rattler_solve::{SolverImpl, SolverTask, resolvo::Solver};
use rattler_virtual_packages::{VirtualPackage, VirtualPackageOverrides};

use crate::Runtime;
use crate::download::Meter;

/// Written last, so that an install which was cut short is never used.
pub(crate) const COMPLETE: &str = ".complete";
/// About how much larger packages are once unpacked.
const UNPACKED: u64 = 5;

pub struct Forge {
    downloader: Downloader,
    gateway: Gateway,
    channel: Channel,
    platform: Subdir,
}

/// Packages that work together on this machine.
pub struct Environment(Vec<RepoDataRecord>);

impl Forge {
    pub fn open(runtime: &Runtime, what: &str) -> Result<Self> {
        let downloader = runtime.gate.look_up(&format!("{what} on conda-forge"))?;
        let gateway = Gateway::builder()
            .with_client(downloader.client())
            .with_cache_dir(runtime.folder.join("packages/index"))
            .with_package_cache(package_cache(runtime))
            .finish();
        let channel = Channel::from_str(
            "conda-forge",
            &ChannelConfig::default_with_root_dir(runtime.folder.clone()),
        );
        let platform = Subdir::current()
            .ok_or_else(|| Problem::new("conda-forge has no packages for this kind of machine"))?;
        Ok(Self {
            downloader,
            gateway,
            channel: channel.context("Cannot name conda-forge")?,
            platform,
        })
    }

    /// Every build of one package.
    pub(crate) fn builds(&self, package: &str) -> Result<Vec<RepoDataRecord>> {
        Ok(self
            .query(parse(&[package])?, false)?
            .iter()
            .flat_map(RepoData::iter)
            .cloned()
            .collect())
    }

    /// The inner error says why the packages cannot be had together here.
    pub fn solve(&self, specs: &[impl AsRef<str>]) -> Result<Result<Environment>> {
        let specs = parse(specs)?;
        let available = self.query(specs.clone(), true)?;
        let system = VirtualPackage::detect(&VirtualPackageOverrides::from_env(), None)
            .context("Cannot examine this system")?;
        let virtual_packages = system.into_iter().map(GenericVirtualPackage::from).collect();
        let solution = Solver.solve(SolverTask {
            specs,
            virtual_packages,
            ..SolverTask::from_iter(&available)
        });
        Ok(solution
            .map(|solution| Environment(solution.records))
            .context("conda-forge has no packages that suit this system"))
    }

    fn query(&self, specs: Vec<MatchSpec>, recursive: bool) -> Result<Vec<RepoData>> {
        let query = self
            .gateway
            .query([self.channel.clone()], [self.platform, Subdir::NoArch], specs)
            .recursive(recursive);
        let answer =
            self.downloader.run(query.into_future())?.context("Cannot read conda-forge's index");
        Ok(answer
            .map_err(|problem| problem.hint("Check the network connection, and try again."))?
            .repodata)
    }
}

fn parse(specs: &[impl AsRef<str>]) -> Result<Vec<MatchSpec>> {
    specs
        .iter()
        .map(|spec| {
            MatchSpec::from_str(spec.as_ref(), ParseStrictness::Lenient)
                .context("Cannot read a package's name")
        })
        .collect()
}

fn package_cache(runtime: &Runtime) -> PackageCache {
    PackageCache::new(runtime.folder.join("packages/unpacked"))
}

pub(crate) fn is_complete(prefix: &Path) -> bool {
    prefix.join(COMPLETE).exists()
}

impl Environment {
    pub fn download_bytes(&self) -> u64 {
        self.0.iter().filter_map(|record| record.package_record.size).sum()
    }

    pub(crate) fn disk_bytes(&self) -> u64 {
        self.download_bytes() * UNPACKED
    }

    /// Packages that an earlier try finished are not downloaded again.
    pub fn install(
        self,
        runtime: &Runtime,
        downloader: &Downloader,
        what: &str,
        prefix: &Path,
    ) -> Result<()> {
        let failed = || format!("Cannot install {what}");
        if prefix.exists() {
            fs::remove_dir_all(prefix).with_context(failed)?;
        }
        let meter =
            Meter::new(&runtime.events, format!("Installing {what}"), self.download_bytes());
        let installer = Installer::new()
            .with_download_client(downloader.client())
            .with_package_cache(package_cache(runtime))
            .with_execute_link_scripts(false)
            .with_reporter(Progress { meter, arrived: Mutex::default() });
        let installed = downloader.run(installer.install(prefix, self.0))?.with_context(failed);
        installed.map_err(|problem| {
            problem.hint("Run the command again: it keeps the packages that arrived.")
        })?;
        fs::write(prefix.join(COMPLETE), "").with_context(failed)
    }
}

struct Progress {
    meter: Meter,
    /// Bytes so far, by package.
    arrived: Mutex<HashMap<usize, u64>>,
}

#[rustfmt::skip]
impl Reporter for Progress {
    fn on_download_progress(&self, package: usize, bytes: u64, _: Option<u64>) {
        let mut arrived = locked(&self.arrived);
        arrived.insert(package, bytes);
        self.meter.show(arrived.values().sum());
    }

    fn on_transaction_complete(&self) {
        self.meter.finish();
    }

    fn on_populate_cache_start(&self, package: usize, _: &RepoDataRecord) -> usize { package }
    fn on_download_start(&self, package: usize) -> usize { package }
    fn on_transaction_start(&self, _: &Transaction<PrefixRecord, RepoDataRecord>) {}
    fn on_transaction_operation_start(&self, _: usize) {}
    fn on_transaction_operation_complete(&self, _: usize) {}
    fn on_validate_start(&self, _: usize) -> usize { 0 }
    fn on_validate_complete(&self, _: usize) {}
    fn on_download_completed(&self, _: usize) {}
    fn on_populate_cache_complete(&self, _: usize) {}
    fn on_unlink_start(&self, _: usize, _: &PrefixRecord) -> usize { 0 }
    fn on_unlink_complete(&self, _: usize) {}
    fn on_link_start(&self, _: usize, _: &RepoDataRecord) -> usize { 0 }
    fn on_link_complete(&self, _: usize) {}
    fn on_post_link_start(&self, _: &str, _: &str) -> usize { 0 }
    fn on_post_link_complete(&self, _: usize, _: bool) {}
    fn on_pre_unlink_start(&self, _: &str, _: &str) -> usize { 0 }
    fn on_pre_unlink_complete(&self, _: usize, _: bool) {}
}
