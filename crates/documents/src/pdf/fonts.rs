//! Which fonts are bold or italic, and stand-ins for those that a file does not embed.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, LazyLock, Mutex};

use hayro::hayro_interpret::font::{FontData, FontQuery, OutlineGlyph};
use hayro::hayro_interpret::hayro_cmap::CidFamily;
use hayro::hayro_interpret::{CacheKey, InterpreterSettings};
use hayro::hayro_syntax::object::{Dict, Name, Stream};
use hayro::hayro_syntax::page::Resources;
use hayro_font::{CharCode, FontCache, FontGlyph};

use crate::layout::Look;

/// The looks of the fonts met so far, by their programs' hashes.
#[derive(Default)]
pub(super) struct Looks<'a> {
    known: HashMap<u128, Look>,
    searched: HashSet<u128>,
    fonts: FontCache<'a>,
}

impl<'a> Looks<'a> {
    pub(super) fn of(&mut self, glyph: &OutlineGlyph, resources: &Resources<'a>) -> Look {
        let key = glyph.identifier().font_key();
        if let Some(look) = self.known.get(&key) {
            return *look;
        }
        match glyph.font_data().and_then(|font| Some((font.postscript_name?, font.weight))) {
            Some((name, weight)) => drop(self.known.insert(key, look(&name, weight))),
            // A Type 1 glyph does not tell its font's name, so its font is sought out.
            None => self.search(resources),
        }
        *self.known.entry(key).or_default()
    }

    fn search(&mut self, resources: &Resources<'a>) {
        let settings = InterpreterSettings::default();
        for font in resources.fonts.keys().filter_map(|name| resources.get_font(&name)) {
            if font.contains_key("DescendantFonts") || !self.searched.insert(font.cache_key()) {
                continue;
            }
            let loaded = self.fonts.font(&font, &settings.font_resolver, &settings.cmap_resolver);
            let code = CharCode { value: u32::from(b'e'), len: 1 };
            let glyph = loaded.map(|loaded| loaded.glyph(loaded.map_code(code), code));
            if let (Some(FontGlyph::Outline(glyph)), Some(name)) =
                (glyph, font.get::<Name<'_>>("BaseFont"))
            {
                let weight = font
                    .get::<Dict<'_>>("FontDescriptor")
                    .and_then(|about| about.get("FontWeight"));
                self.known
                    .entry(glyph.identifier().font_key())
                    .or_insert(look(name.as_str(), weight));
            }
        }
        let forms = resources
            .x_objects
            .keys()
            .filter_map(|name| resources.x_objects.get::<Stream<'_>>(name));
        for inner in forms.filter_map(|form| form.dict().get::<Dict<'_>>("Resources")) {
            if self.searched.insert(inner.cache_key()) {
                self.search(&Resources::new(inner));
            }
        }
    }
}

fn look(name: &str, weight: Option<u32>) -> Look {
    let name = name.rsplit('+').next().unwrap_or(name).to_lowercase();
    let has = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
    Look {
        bold: has(&[
            "bold", "black", "heavy", "demi", "l-medi", "cmbx", "sfbx", "-bd", "-blk", "-hv",
        ]) || name.ends_with(".b")
            || weight.is_some_and(|weight| weight >= 700),
        italic: has(&["ital", "oblique", "cmti", "sfti"])
            || name.ends_with("-it")
            || name.ends_with(".i"),
        ..Look::default()
    }
}

/// For rendering. Text is read without them.
pub(super) fn with_system_fonts() -> InterpreterSettings {
    let built_in = InterpreterSettings::default().font_resolver;
    let resolve = move |query: &FontQuery| match query {
        FontQuery::Fallback(wanted) => (wanted.character_collection.as_ref())
            .and_then(|collection| system_font(&collection.family))
            .or_else(|| built_in(query)),
        FontQuery::Standard(_) => built_in(query),
    };
    InterpreterSettings { font_resolver: Arc::new(resolve), ..InterpreterSettings::default() }
}

fn system_font(family: &CidFamily) -> Option<(FontData, u32)> {
    static INSTALLED: LazyLock<fontdb::Database> = LazyLock::new(|| {
        let mut fonts = fontdb::Database::new();
        fonts.load_system_fonts();
        fonts
    });
    type Loaded = HashMap<&'static str, Option<(FontData, u32)>>;
    static LOADED: LazyLock<Mutex<Loaded>> = LazyLock::new(Mutex::default);
    let region = match family {
        CidFamily::AdobeJapan1 => "JP",
        CidFamily::AdobeGB1 => "SC",
        CidFamily::AdobeCNS1 => "TC",
        CidFamily::AdobeKorea1 => "KR",
        _ => return None,
    };
    let load = || {
        let names = ["Noto Sans CJK", "Noto Sans", "Source Han Sans"]
            .map(|name| format!("{name} {region}"));
        let names =
            names.iter().map(String::as_str).chain(["WenQuanYi Zen Hei", "Droid Sans Fallback"]);
        let families: Vec<_> = names.map(fontdb::Family::Name).collect();
        let face = INSTALLED.query(&fontdb::Query { families: &families, ..Default::default() })?;
        INSTALLED.with_face_data(face, |data, index| (Arc::new(data.to_vec()) as FontData, index))
    };
    LOADED.lock().ok()?.entry(region).or_insert_with(load).clone()
}
