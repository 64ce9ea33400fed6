//! Many pages at once. An address that nobody but the model has seen may carry data out.

use std::time::Duration;

use alcove_documents::check::WebSource;
use alcove_documents::{WebPage, addresses_in};
use alcove_gate::{Channel, Permit, Request};
use alcove_pii::Kind;
use alcove_protocol::{Mark, Problem, Result};
use url::Url;

use super::shelf::{Shelf, identity};
use super::{FEATURE, Web, batch};
use crate::scope::errand_of;

const PURPOSE: &str = "fetch from the web";
const TIME: Duration = Duration::from_secs(20);
const SITE_ENDINGS: [&str; 10] = ["com", "org", "net", "edu", "gov", "io", "eu", "uk", "de", "fr"];
const MOST_SERVERS: usize = 5;
const LONGEST_ADDRESS: usize = 4000;

/// An address as it was fetched, with its page.
pub(super) type Fetched = (String, Result<(WebSource, WebPage)>);

fn address(text: &str) -> Result<Url> {
    let whole = if text.contains("://") { text.to_owned() } else { format!("https://{text}") };
    let url = Url::parse(&whole).ok().filter(|url| {
        url.host_str().is_some_and(|host| host.contains(['.', ':']) || text.contains("://"))
    });
    let mut url = url.filter(|_| text.len() <= LONGEST_ADDRESS).ok_or_else(|| {
        Problem::new("That is neither an address nor the id of a result")
            .hint("Search first, then fetch by id: alcove web fetch w1")
    })?;
    url.set_fragment(None);
    Ok(url)
}

fn request(channel: &Channel, line: &str) -> Result<Request> {
    let url = address(line)?;
    channel.check_page(&url)?;
    Ok(Request {
        gist: url.to_string(),
        time: TIME,
        most_tries: 2,
        is_page: true,
        ..Request::get(url)
    })
}

impl Web {
    /// `targets` are ids or addresses. The results are in their order.
    pub(super) fn fetch(&self, targets: &[String]) -> Result<Vec<Fetched>> {
        let channel = self.scope.channel(FEATURE)?;
        let (mut order, mut done, mut new) = (Vec::new(), Vec::new(), Vec::new());
        let (shelf, typed) = (Shelf::open(&self.folder)?, self.typed_addresses()?);
        for target in targets {
            let url =
                address(shelf.retrieved.by_id(target).map_or(target.trim(), |source| &source.url));
            let known = url.as_ref().ok().and_then(|url| match &typed {
                Some(typed) => shelf.known(url).or_else(|| {
                    typed.iter().find(|typed| identity(typed) == identity(url)).cloned()
                }),
                None => Some(url.clone()),
            });
            let request =
                known.clone().map_or(url, Ok).and_then(|url| request(&channel, url.as_str()));
            let line = request.as_ref().map_or(target, |request| &request.gist).clone();
            if order.contains(&line) {
                continue;
            }
            order.push(line.clone());
            let at_hand = request.map(|_| self.recall(&format!("page {line}")));
            match at_hand.transpose().or_else(|| self.pages.take().err().map(Err)) {
                Some(outcome) => done.push((line, outcome)),
                None => new.push((line.clone(), self.doubts(&line, known.is_some()))),
            }
        }
        drop(shelf);
        done.extend(batch::run(
            &channel,
            PURPOSE,
            new,
            |line| request(&channel, line),
            |permit| self.download(&channel, permit),
        ));
        done.sort_by_key(|(line, _)| {
            order.iter().position(|asked| asked == line).unwrap_or(order.len())
        });
        channel.cancel().check()?;
        let mut shelf = Shelf::open(&self.folder)?;
        let shelve = |(line, page): (String, Result<WebPage>)| {
            let page = page.and_then(|page| Ok((shelf.add_page(&address(&line)?, &page)?, page)));
            (line, page)
        };
        Ok(done.into_iter().map(shelve).collect())
    }

    /// `None` where the person typed the command itself.
    fn typed_addresses(&self) -> Result<Option<Vec<Url>>> {
        let Some(local) = &self.scope.local else { return Ok(None) };
        let words = local.persons_words()?;
        let bare = words
            .split_whitespace()
            .map(|word| word.trim_matches(|sign: char| !sign.is_alphanumeric() && sign != '/'));
        // Without its scheme, most of what could be a host is the name of a file.
        let is_site = |host: &str| {
            host.starts_with("www.")
                || host.rsplit_once('.').is_some_and(|(_, ending)| SITE_ENDINGS.contains(&ending))
        };
        let is_file = |word: &str| local.paths().iter().any(|path| path.ends_with(word));
        let bare = bare.filter(|word| {
            !word.contains([':', '@'])
                && word.split('/').next().is_some_and(is_site)
                && !is_file(word)
        });
        Ok(Some(addresses_in(&words).chain(bare).filter_map(|text| address(text).ok()).collect()))
    }

    /// The ids and keys in an address that came from the web are the web's own.
    fn doubts(&self, line: &str, is_known: bool) -> Vec<Mark> {
        if !is_known {
            return vec![Mark {
                place: 0..line.len(),
                label: "an address that came neither from the user nor from a result or a page"
                    .into(),
            }];
        }
        let decoded = percent_encoding::percent_decode_str(line).decode_utf8_lossy();
        let is_telling = |kind: Kind| matches!(kind, Kind::Term | Kind::Email | Kind::Iban);
        let found = self
            .scope
            .screen
            .findings(&decoded)
            .into_iter()
            .find(|finding| is_telling(finding.kind));
        Vec::from_iter(
            found.map(|finding| Mark {
                place: 0..line.len(),
                label: finding.kind.in_words().into(),
            }),
        )
    }

    /// A redirect to another server is cleared as a new address would be.
    fn download(&self, channel: &Channel, mut permit: Permit) -> Result<WebPage> {
        let asked = permit.parcel().gist.clone();
        for _ in 0..MOST_SERVERS {
            let reply = permit.send()?;
            let Some(next) = reply.redirect() else {
                let reply = reply.successful()?;
                let media_type = reply.header("content-type").unwrap_or_default().to_owned();
                let page = (self.read_page)(reply.body, &reply.url, &media_type)?;
                self.keep(&format!("page {asked}"), &page);
                return Ok(page);
            };
            let errand = errand_of(
                &format!("follow a redirect from {}", reply.url.host_str().unwrap_or_default()),
                &[(next.to_string(), self.doubts(next.as_str(), true))],
            );
            permit = channel.clear_one(errand, |line| request(channel, line.trim()))?;
        }
        Err(Problem::new("It keeps redirecting"))
    }
}
