//! Files of rows: CSV, JSON and workbooks. A large one is given as a profile of all its rows.

mod column;
mod dates;
mod delimited;
mod frame;
mod json;
mod loading;
mod numbers;
mod profile;
mod records;
mod sheet;
mod trimmings;
mod workbook;

pub use dates::date_readings;
pub(crate) use dates::month;
pub(crate) use delimited::Delimited;
pub(crate) use json::Json;
pub(crate) use numbers::{plain as plain_number, readings};
pub use records::Records;
pub(crate) use sheet::{address, place};
pub(crate) use workbook::{Workbook, date_of_serial};

/// As a string in Python.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
