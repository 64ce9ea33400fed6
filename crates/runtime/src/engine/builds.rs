//! Which of conda-forge's builds of llama.cpp suits which hardware.

use rattler_conda_types::PackageRecord;

use crate::hardware::Gpu;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Backend {
    Cuda,
    Vulkan,
    Cpu,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Build {
    pub number: u32,
    pub variant: String,
    pub backend: Backend,
}

impl Build {
    pub(super) fn of(record: &PackageRecord) -> Option<Self> {
        let needs =
            |package: &str| record.depends.iter().any(|dependency| dependency.starts_with(package));
        // Some builds named `cpu` have Vulkan too, which their dependencies give away.
        let backend = match record.build.as_str() {
            variant if variant.starts_with("cuda") => Backend::Cuda,
            variant if variant.starts_with("vulkan") || needs("libvulkan") => Backend::Vulkan,
            variant if variant.starts_with("cpu") => Backend::Cpu,
            _ => return None,
        };
        Some(Self {
            number: record.version.as_str().parse().ok()?,
            variant: record.build.as_str().to_owned(),
            backend,
        })
    }
}

/// The builds worth trying, best first: the fastest backend, then the newest.
pub(super) fn candidates<'a>(
    builds: &'a [Build],
    gpu: Option<&Gpu>,
    minimum: u32,
) -> Vec<&'a Build> {
    let preference = |build: &Build| match (build.backend, gpu) {
        (Backend::Cuda, Some(gpu)) if gpu.is_nvidia => Some(0),
        (Backend::Cuda, _) => None,
        (Backend::Vulkan, Some(_)) => Some(1),
        (_, None) if build.variant.starts_with("cpu") => Some(2),
        _ => Some(3),
    };
    let mut suited: Vec<_> = builds
        .iter()
        .filter(|build| build.number >= minimum)
        .filter_map(|build| Some((preference(build)?, build)))
        .collect();
    suited.sort_by(|(left, a), (right, b)| {
        (left, b.number, &b.variant).cmp(&(right, a.number, &a.variant))
    });
    suited.into_iter().map(|(_, build)| build).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn best(gpu: Option<bool>, minimum: u32) -> Option<String> {
        let builds = [
            (9222, "cpu_mkl", Backend::Cpu),
            (9222, "vulkan", Backend::Vulkan),
            (7880, "cuda129", Backend::Cuda),
            (7880, "cuda130", Backend::Cuda),
            (8000, "cpu_mkl", Backend::Cpu),
        ];
        let builds = builds.map(|(number, variant, backend)| Build {
            number,
            variant: variant.into(),
            backend,
        });
        let gpu = gpu.map(|is_nvidia| Gpu { name: String::new(), is_nvidia, memory: None });
        candidates(&builds, gpu.as_ref(), minimum)
            .first()
            .map(|build| format!("{} {}", build.number, build.variant))
    }

    #[test]
    fn the_backend_follows_the_hardware_unless_its_builds_are_too_old() {
        assert_eq!(best(None, 0).unwrap(), "9222 cpu_mkl");
        assert_eq!(best(Some(true), 0).unwrap(), "7880 cuda130");
        assert_eq!(best(Some(true), 8600).unwrap(), "9222 vulkan");
        assert_eq!(best(Some(false), 0).unwrap(), "9222 vulkan");
        assert_eq!(best(Some(true), 10448), None);
    }
}
