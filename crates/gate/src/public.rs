//! Keeps a fetch off this machine and its networks, unless the person granted the host.

use std::collections::BTreeSet;

use alcove_protocol::{Problem, Result};
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::Url;

use crate::{Gate, address};

/// As a resolver it judges the very addresses that are then connected to, at each look-up.
#[derive(Clone)]
pub(crate) struct PublicOnly {
    granted: BTreeSet<String>,
}

fn refusal(host: &str) -> Problem {
    Problem::new(format!(
        "{host} is on this machine or a private network. Only the user can open it, with `alcove trust {host}`"
    ))
}

impl PublicOnly {
    pub(crate) fn new(gate: &Gate) -> Self {
        let allowed =
            gate.allowed.iter().filter_map(|grant| grant.strip_prefix("host:")).map(str::to_owned);
        Self { granted: gate.trusted.iter().cloned().chain(allowed).collect() }
    }

    /// For an address that needs no look-up, and so never meets the resolver.
    pub(crate) fn check(&self, url: &Url) -> Result<()> {
        let host = address::host_of(url);
        if !matches!(url.scheme(), "http" | "https")
            || !url.username().is_empty()
            || url.password().is_some()
        {
            return Err(Problem::new(
                "Only http and https addresses without a password can be fetched",
            ));
        }
        if address::is_private(url) && !self.granted.contains(&host) {
            Err(refusal(&host))
        } else {
            Ok(())
        }
    }
}

impl Resolve for PublicOnly {
    fn resolve(&self, name: Name) -> Resolving {
        let is_granted = self.granted.contains(name.as_str().trim_end_matches('.'));
        Box::pin(async move {
            let found = Vec::from_iter(tokio::net::lookup_host((name.as_str(), 0)).await?);
            if !is_granted && !found.iter().all(|found| address::is_public(found.ip())) {
                return Err(refusal(name.as_str()).into());
            }
            Ok(Box::new(found.into_iter()) as Addrs)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::client::Executor;

    #[test]
    fn a_name_that_leads_to_this_machine_is_refused_unless_it_is_granted() {
        let executor = Executor::new(1, Default::default()).unwrap();
        let resolves = |granted: &str| {
            let resolver = PublicOnly { granted: [granted.to_owned()].into() };
            executor
                .run(async { resolver.resolve("localhost".parse().unwrap()).await.is_ok() })
                .unwrap()
        };
        assert_eq!((resolves("localhost"), resolves("example.org")), (true, false));
    }
}
