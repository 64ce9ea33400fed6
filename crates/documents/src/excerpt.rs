//! As much of a document as a model should be given at once, and the way to ask for the rest.

use alcove_protocol::{Image, Problem, Result, tokens};

use crate::document::{Allowance, Document, Landmark, Page, Scans, Sight, Unit};
use crate::selection::{Selection, spell};
use crate::wording::{counted, shorten};
use crate::{Region, Tables};

/// All in tokens.
const PROFILE: usize = 900;
/// Rows tell more than a profile, so they may cost more.
const ROWS: usize = 2 * PROFILE;
const CLOSING_NOTE: usize = 70;
const PICTURE: (usize, usize) = (400, 1600);
const ZOOM: &str = "To zoom: view=\"top-left\", or left,top,right,bottom in percent.";
const MOST_PICTURES: usize = 3;

/// Who is told how to ask for more.
#[derive(Clone, Copy, PartialEq)]
pub enum Voice {
    Tool,
    Command,
}

pub struct Wanted<'a> {
    pub pages: Option<Selection>,
    /// The line of the first page to begin at, from 1.
    pub offset: Option<usize>,
    /// A picture of the first page, in place of any text.
    pub view: Option<Region>,
    /// In tokens.
    pub budget: usize,
    pub voice: Voice,
    /// With [`Scans::Leave`], each page that needs eyes comes with its picture.
    pub scans: Scans<'a>,
}

#[derive(Default)]
pub struct Excerpt {
    pub text: String,
    pub pictures: Vec<Image>,
    /// The pages that should be in it, but could not be read.
    pub unread: Vec<(usize, Problem)>,
}

struct Shown {
    number: usize,
    marker: String,
    text: String,
    picture: Option<Image>,
    unread: Option<Problem>,
    /// It is not counted further than the budget.
    cost: usize,
}

impl Wanted<'_> {
    fn ask(&self, pages: &[usize], offset: Option<usize>) -> String {
        let pages = spell(pages);
        match (self.voice, offset) {
            (Voice::Tool, Some(line)) if pages.is_empty() => format!("offset={line}"),
            (Voice::Command, Some(line)) if pages.is_empty() => format!("--offset {line}"),
            (Voice::Tool, None) => format!("pages=\"{pages}\""),
            (Voice::Tool, Some(line)) => format!("pages=\"{pages}\" offset={line}"),
            (Voice::Command, None) => format!("--pages {pages}"),
            (Voice::Command, Some(line)) => format!("--pages {pages} --offset {line}"),
        }
    }

    fn picture_tokens(&self) -> usize {
        (self.budget / 2).clamp(PICTURE.0, PICTURE.1)
    }
}

impl Document {
    pub fn excerpt(&self, wanted: &Wanted<'_>) -> Result<Excerpt> {
        let numbers = match &wanted.pages {
            Some(pages) => pages.within(self)?,
            None => (1..=self.count()).collect(),
        };
        if let Some(region) = wanted.view {
            return self.view(&numbers, region, wanted);
        }
        let mut head = self.head(self.count() > 1);
        let mut room =
            wanted.budget.saturating_sub(CLOSING_NOTE + tokens::estimate(&head)).max(100);
        let mut shown = self.gather(&numbers, room, wanted)?;
        let cost = |shown: &[Shown]| shown.iter().map(|page| page.cost).sum::<usize>();
        if (shown.len() < numbers.len() || cost(&shown) > room)
            && wanted.pages.is_none()
            && wanted.offset.is_none()
        {
            let outline = outline(self.source.outline(), self.unit(), room / 3);
            room -= tokens::estimate(&outline).min(room / 2);
            head += &outline;
            // The start of a long document is seldom what is sought.
            if numbers.len() > 8 * shown.len() {
                room = room.min(wanted.budget / 3).max(room.min(shown[0].cost));
            }
        }
        while shown.len() > 1 && cost(&shown) > room {
            shown.pop();
        }
        let closing = self.closing(&mut shown, &numbers, room, wanted);
        let mut excerpt = Excerpt { text: head, ..Excerpt::default() };
        for page in shown {
            excerpt.text += &format!("{}{}\n\n", page.marker, page.text);
            excerpt.pictures.extend(page.picture);
            excerpt.unread.extend(page.unread.map(|problem| (page.number, problem)));
        }
        excerpt.text = (excerpt.text + &closing).trim_end().to_owned();
        Ok(excerpt)
    }

    /// The notes on the file, after its kind and length if `with_extent`.
    pub fn head(&self, with_extent: bool) -> String {
        let extent = with_extent.then(|| {
            format!("{}, {}.", self.format.name(), counted(self.count(), self.unit().name()))
        });
        let sentences = Vec::from_iter(
            extent.into_iter().chain(self.notes.iter().map(|note| shorten(note, 600))),
        );
        if sentences.is_empty() { String::new() } else { format!("[{}]\n\n", sentences.join(" ")) }
    }

    fn view(&self, numbers: &[usize], region: Region, wanted: &Wanted<'_>) -> Result<Excerpt> {
        let (now, later) = numbers.split_at(
            numbers.len().min((wanted.budget / wanted.picture_tokens()).clamp(1, MOST_PICTURES)),
        );
        let pictures = now
            .iter()
            .map(|&number| self.picture(number, region, wanted.picture_tokens()))
            .collect::<Result<_>>()?;
        let part = if region == Region::WHOLE { "" } else { "Part of " };
        let mut text = format!("[{part}{} {}, as shown.", self.unit().capitalised(), spell(now));
        if !later.is_empty() {
            text += &format!(" Not shown: {}.", wanted.ask(later, None));
        }
        Ok(Excerpt { text: text + "]", pictures, unread: Vec::new() })
    }

    /// Pages until there is no more room. The last may be one too many.
    fn gather(&self, numbers: &[usize], room: usize, wanted: &Wanted<'_>) -> Result<Vec<Shown>> {
        let mut pager = self.source.pager();
        let (share, profile) = (room / numbers.len().min(3), PROFILE.min(room * 9 / 10));
        let table_room = match wanted.pages {
            Some(_) => Allowance { rows: share, profile: share },
            None => Allowance { rows: (share * 49 / 50).clamp(profile, ROWS), profile },
        };
        let (mut shown, mut spent) = (Vec::<Shown>::new(), 0);
        for &number in numbers {
            if spent > room {
                break;
            }
            let offset = wanted.offset.filter(|_| shown.is_empty());
            let mut page =
                self.page(&mut pager, number, offset.is_none().then_some(table_room), wanted.scans);
            let looks = matches!(wanted.scans, Scans::Leave)
                && page.sight.is_some()
                && offset.is_none_or(|line| line <= 1);
            if looks && shown.iter().filter(|page| page.picture.is_some()).count() == MOST_PICTURES
            {
                break;
            }
            let picture = looks
                .then(|| self.picture(number, Region::WHOLE, wanted.picture_tokens()))
                .and_then(|picture| {
                    picture
                        .map_err(|problem| {
                            page.unread = Some(problem).filter(|_| page.sight == Some(Sight::Scan))
                        })
                        .ok()
                });
            let markdown = page.markdown(Tables::Shortest);
            let (header, text) = from_line(&markdown, offset.unwrap_or(1)).ok_or_else(|| {
                Problem::new(format!(
                    "{} {number} has no line {}",
                    self.unit().capitalised(),
                    offset.unwrap_or(1)
                ))
                .hint(format!("The offset counts lines within one {}.", self.unit().name()))
            })?;
            let advice = advice(
                &page,
                if self.format.is_text() && self.count() == 1 {
                    &[]
                } else {
                    std::slice::from_ref(&number)
                },
                picture.is_some(),
                wanted,
            )
            .map(|advice| format!("[{advice}]"));
            // A page may be cut, so what is said of its picture goes first.
            let (before, after) = if page.is_profile { (None, advice) } else { (advice, None) };
            let text =
                text.to_owned() + &after.map_or(String::new(), |advice| format!("\n\n{advice}"));
            let marker = self
                .marker(number, &page)
                .into_iter()
                .chain(before)
                .map(|line| line + "\n")
                .collect::<String>()
                + header;
            let cost = tokens::estimate(&marker)
                + tokens::estimate(tokens::prefix(&text, room + 10))
                + picture.as_ref().map_or(0, |picture| picture.tokens)
                + 2;
            spent += cost;
            shown.push(Shown { number, marker, text, picture, unread: page.unread, cost });
        }
        Ok(shown)
    }

    /// Cuts a lone page that is too long, and says what is left out.
    fn closing(
        &self,
        shown: &mut [Shown],
        numbers: &[usize],
        room: usize,
        wanted: &Wanted<'_>,
    ) -> String {
        let (unit, rest) = (self.unit().name(), &numbers[shown.len()..]);
        let search = match (rest.len() > 4 * shown.len(), wanted.voice) {
            (false, _) => "",
            (true, Voice::Tool) => " To search it all, use bash: alcove read FILE --find WORD",
            (true, Voice::Command) => " --find WORD searches it, and --all gives it all.",
        };
        if let [page] = shown
            && page.cost > room
        {
            let room = room
                .saturating_sub(
                    tokens::estimate(&page.marker)
                        + page.picture.as_ref().map_or(0, |picture| picture.tokens),
                )
                .max(room / 3);
            let start = tokens::prefix(&page.text, room);

            // A line is shown whole even if it is too long, since there is no way to ask for half.
            let end = start
                .rfind('\n')
                .or_else(|| page.text[start.len()..].find('\n').map(|end| start.len() + end));
            if let Some(end) = end.filter(|_| start.len() < page.text.len()) {
                let next =
                    wanted.offset.unwrap_or(1).max(1) + page.text[..end].matches('\n').count() + 1;
                page.text.truncate(end);
                return format!(
                    "[This {unit} goes on: {}.{search}]",
                    wanted.ask(numbers, Some(next))
                );
            }
        }
        match rest {
            [] => String::new(),
            _ => format!(
                "[Not shown: {}. Go on with {}.{search}]",
                counted(rest.len(), unit),
                wanted.ask(rest, None)
            ),
        }
    }
}

fn advice(page: &Page, name: &[usize], is_shown: bool, wanted: &Wanted<'_>) -> Option<String> {
    Some(match page.sight {
        _ if page.is_profile => format!("Compute over the rows with code. To read them: {}.", wanted.ask(name, Some(1))),
        Some(Sight::Scan) if is_shown => format!("A scan: read it from its image, which is attached. {ZOOM}"),
Some(_) if is_shown => format!("Its image is attached. {ZOOM}"),
        Some(Sight::Chart) => "Only the labels of its chart are read. Its values need a model with vision: do not guess them.".to_owned(),
        Some(Sight::DoubtfulTable) => "The cells of its table are hard to tell apart, and may be wrong.".to_owned(),
        _ => return None,
    })
}

/// Gives the text from `line` on, after the header of a table that it enters in the middle.
fn from_line(text: &str, line: usize) -> Option<(&str, &str)> {
    let start = if line <= 1 { 0 } else { text.match_indices('\n').nth(line - 2)?.0 + 1 };
    let (before, rest) = text.split_at(start);
    let block = before.rsplit("\n\n").next().unwrap_or_default();
    let is_header = |(index, line): &(usize, &str)| match rest.starts_with('|') {
        true => *index < 2 && line.starts_with('|'),
        false => rest.starts_with("<tr>") && (*line == "<table>\n" || line.starts_with("<tr><th")),
    };
    let header = block
        .split_inclusive('\n')
        .enumerate()
        .take_while(is_header)
        .map(|(_, line)| line.len())
        .sum();
    Some((&block[..header], rest))
}

/// As many levels as fit, or else entries spread evenly over the document.
fn outline(mut landmarks: Vec<Landmark>, unit: Unit, budget: usize) -> String {
    landmarks.dedup_by(|next, kept| next.title == kept.title);
    let line =
        |landmark: &Landmark| format!("{}: {}\n", landmark.page, shorten(&landmark.title, 70));
    let cost = |landmarks: &[Landmark]| {
        landmarks.iter().map(|landmark| tokens::estimate(&line(landmark))).sum::<usize>() + 20
    };
    let all = landmarks.len();
    for level in (1..=6).rev() {
        if cost(&landmarks) > budget
            && landmarks.iter().filter(|landmark| landmark.level < level).count() >= 4
        {
            landmarks.retain(|landmark| landmark.level < level);
        }
    }
    let step = cost(&landmarks).div_ceil(budget.max(1));
    let kept = Vec::from_iter(
        landmarks
            .iter()
            .enumerate()
            .filter(|(index, landmark)| index % step == 0 || landmark.level == 0),
    );
    let mut text = match kept.len() {
        0 => return String::new(),
        count if count < all => format!("[Outline by {}, {count} of {all} entries]\n", unit.name()),
        _ => format!("[Outline by {}]\n", unit.name()),
    };
    kept.into_iter().for_each(|(_, landmark)| text += &line(landmark));
    text + "\n"
}
