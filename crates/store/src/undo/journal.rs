//! A file of records that is added to, so that a small change to a large value is a small write.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::disk;

/// However short the first record is, the others may take this many bytes.
const LEAST_ROOM: u64 = 256 << 10;

/// How far a journal went when it was last read or written. On the disk it is its name, and then
/// each record after its length and the inverse of that.
#[derive(Default)]
pub(super) struct Journal {
    /// Random, so that a run can tell that another has started the file afresh.
    name: [u8; 8],
    end_of_first: u64,
    end: u64,
}

impl Journal {
    /// Replaces the file with one that has this record alone.
    pub(super) fn start(path: &Path, record: &impl Serialize) -> io::Result<Self> {
        let name = fastrand::u64(1..).to_le_bytes();
        let bytes = framed(&name, record)?;
        let end = bytes.len() as u64;
        disk::replace(path, &bytes).map(|()| Self { name, end_of_first: end, end })
    }

    /// A last record that stops short was being written at a crash, and is left out.
    pub(super) fn read<T: DeserializeOwned>(path: &Path) -> io::Result<(Self, Vec<T>)> {
        let bytes = fs::read(path)?;
        let (&name, mut rest) = bytes.split_first_chunk().ok_or(ErrorKind::InvalidData)?;
        let (mut journal, mut records) = (Self { name, ..Self::default() }, Vec::new());
        while let Some((&length, after)) = rest.split_first_chunk()
            && let Some((&inverse, after)) = after.split_first_chunk()
        {
            // A damaged length must not pass for a record that stops short.
            let length = u32::from_le_bytes(length);
            if length != !u32::from_le_bytes(inverse) {
                return Err(ErrorKind::InvalidData.into());
            }
            let Some((record, after)) = after.split_at_checked(length as usize) else { break };
            records.push(super::decode(path, record)?);
            (rest, journal.end) = (after, (bytes.len() - after.len()) as u64);
            if records.len() == 1 {
                journal.end_of_first = journal.end;
            }
        }
        Ok((journal, records))
    }

    /// Whether the file holds what was read or written here, and nothing more.
    pub(super) fn is_all_of(&self, path: &Path) -> bool {
        let compare = || -> io::Result<bool> {
            let (mut file, mut name) = (File::open(path)?, [0; 8]);
            file.read_exact(&mut name)?;
            Ok(name == self.name && file.metadata()?.len() == self.end)
        };
        compare().unwrap_or(false)
    }

    /// Whether to append. Otherwise it is time to start afresh.
    pub(super) fn has_room(&self, path: &Path) -> bool {
        self.end - self.end_of_first < LEAST_ROOM.max(self.end_of_first / 4) && self.is_all_of(path)
    }

    pub(super) fn append(&mut self, path: &Path, record: &impl Serialize) -> io::Result<()> {
        let bytes = framed(&[], record)?;
        File::options().append(true).open(path)?.write_all(&bytes)?;
        self.end += bytes.len() as u64;
        Ok(())
    }
}

fn framed(start: &[u8], record: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut bytes = super::encode(record)?;
    let length = u32::try_from(bytes.len()).map_err(io::Error::other)?;
    bytes.splice(..0, [start, &length.to_le_bytes(), &(!length).to_le_bytes()].concat());
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn there_is_room_until_it_has_grown_or_another_run_has_written() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("journal");
        let first = Journal::start(&path, &"first").unwrap();
        let mut second = Journal::start(&path, &"other").unwrap();
        assert!(!first.has_room(&path) && second.has_room(&path));
        second.append(&path, &"x".repeat(LEAST_ROOM as usize)).unwrap();
        assert!(second.is_all_of(&path) && !second.has_room(&path));
    }

    #[test]
    fn a_cut_costs_only_what_follows_it_and_damage_is_never_read() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("journal");
        let mut journal = Journal::start(&path, &0_u32).unwrap();
        let mut ends = vec![journal.end];
        for record in 1..3_u32 {
            journal.append(&path, &record).unwrap();
            ends.push(journal.end);
        }
        let whole = fs::read(&path).unwrap();
        for place in journal.name.len()..whole.len() {
            fs::write(&path, &whole[..place]).unwrap();
            let (cut, records) = Journal::read::<u32>(&path).unwrap();
            let kept = ends.iter().filter(|&&end| end <= place as u64).count() as u32;
            assert_eq!(records, Vec::from_iter(0..kept));
            assert_eq!(cut.has_room(&path), ends.contains(&(place as u64)));
            assert!(!journal.is_all_of(&path));

            let mut damaged = whole.clone();
            damaged[place] ^= 0x40;
            fs::write(&path, damaged).unwrap();
            assert!(Journal::read::<u32>(&path).is_err(), "{place}");
        }
    }
}
