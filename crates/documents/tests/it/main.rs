//! Files in, Markdown out. `../fixtures/make.py` made the files that are not made here.

mod damage;
mod excerpts;
mod markup;
mod office;
mod pdf;
mod support;
mod tables;
mod word;
