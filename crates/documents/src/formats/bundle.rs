//! A message and its attachments, as one run of parts.

use alcove_protocol::Result;
use image::RgbImage;

use crate::content::Content;
use crate::document::{Landmark, Pager, Source, Unit};
use crate::layout::Turns;
use crate::picture::Region;

pub(super) struct Member {
    /// `None` for the message itself.
    pub name: Option<String>,
    pub notes: Vec<String>,
    pub source: Box<dyn Source>,
}

pub(super) struct Bundle(pub Vec<Member>);

impl Bundle {
    /// The member that holds part `number`, and the part's number there.
    fn locate(&self, mut number: usize) -> (usize, usize) {
        let mut index = 0;
        while number > self.0[index].source.count() {
            number -= self.0[index].source.count();
            index += 1;
        }
        (index, number)
    }
}

impl Source for Bundle {
    fn unit(&self) -> Unit {
        Unit::Part
    }

    fn count(&self) -> usize {
        self.0.iter().map(|member| member.source.count()).sum()
    }

    fn pager(&self) -> Pager<'_> {
        let mut pagers = Vec::from_iter(self.0.iter().map(|member| member.source.pager()));
        Box::new(move |number, tokens| {
            let (index, number) = self.locate(number);
            let Member { name, notes, source } = &self.0[index];
            let mut page = pagers[index](number, tokens)?;
            if let Some(name) = name {
                let place = (source.unit() != Unit::Part)
                    .then(|| format!("{} {number}", source.unit().name()));
                page.title = Some(
                    Vec::from_iter(
                        [format!("attachment {name}")].into_iter().chain(place).chain(page.title),
                    )
                    .join(", "),
                );
            }
            page.blocks.splice(
                0..0,
                notes.iter().filter(|_| number == 1).map(|note| Content::Note(note.clone()).into()),
            );
            Ok(page)
        })
    }

    fn outline(&self) -> Vec<Landmark> {
        let mut next = 1;
        let landmark = |member: &Member| {
            let page = next;
            next += member.source.count();
            Some(Landmark {
                level: 1,
                title: format!("attachment {}", member.name.as_ref()?),
                page,
            })
        };
        self.0.iter().filter_map(landmark).collect()
    }

    fn tilt(&self, number: usize) -> Option<Turns> {
        let (index, number) = self.locate(number);
        self.0[index].source.tilt(number)
    }

    fn render(&self, number: usize, region: Region, pixels: usize) -> Result<RgbImage> {
        let (index, number) = self.locate(number);
        self.0[index].source.render(number, region, pixels)
    }
}
