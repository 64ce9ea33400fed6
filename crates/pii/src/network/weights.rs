//! The weights stay in their file, as bfloat16. Those of an expert are read when a token needs it.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use safetensors::tensor::{Dtype, Metadata};

const LARGEST_HEADER: u64 = 1 << 20;
/// So many rows of a matrix are widened at once, and stay in the processor's cache until used.
const PANEL: usize = 64;

pub(super) struct Weights {
    file: File,
    tensors: Metadata,
    data_start: u64,
}

/// A table of bfloat16 in the file.
#[derive(Clone, Copy)]
pub(super) struct Stored {
    start: u64,
    width: usize,
}

#[derive(Default)]
pub(super) struct Buffers {
    narrow: Vec<u16>,
    wide: Vec<f32>,
}

impl Weights {
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        let (mut file, mut length) = (File::open(path)?, [0; 8]);
        file.read_exact(&mut length)?;
        let length = u64::from_le_bytes(length).min(LARGEST_HEADER);
        let tensors = serde_json::from_reader(io::BufReader::new((&file).take(length)))?;
        Ok(Self { file, tensors, data_start: 8 + length })
    }

    fn start_of(&self, name: &str, kind: Dtype, count: usize) -> io::Result<u64> {
        let fits = |shape: &[usize]| shape.iter().product::<usize>() == count;
        let tensor = self.tensors.info(name).filter(|it| it.dtype == kind && fits(&it.shape));
        let tensor =
            tensor.ok_or_else(|| io::Error::other(format!("{name} is not as expected")))?;
        Ok(self.data_start + tensor.data_offsets.0 as u64)
    }

    pub(super) fn stored(&self, name: &str, rows: usize, width: usize) -> io::Result<Stored> {
        Ok(Stored { start: self.start_of(name, Dtype::BF16, rows * width)?, width })
    }

    pub(super) fn whole(&self, name: &str, count: usize) -> io::Result<Vec<f32>> {
        let mut buffers = Buffers::default();
        self.rows(self.stored(name, 1, count)?, 0, 1, &mut buffers)?;
        Ok(buffers.wide)
    }

    /// For the one tensor that is not bfloat16.
    pub(super) fn whole_wide(&self, name: &str, count: usize) -> io::Result<Vec<f32>> {
        let (start, mut values) = (self.start_of(name, Dtype::F32, count)?, vec![0.0; count]);
        self.file.read_exact_at(bytemuck::cast_slice_mut(&mut values), start).map(|()| values)
    }

    pub(super) fn rows<'a>(
        &self,
        table: Stored,
        first: usize,
        count: usize,
        Buffers { narrow, wide }: &'a mut Buffers,
    ) -> io::Result<&'a [f32]> {
        narrow.resize(count * table.width, 0);
        let start = table.start + (first * table.width * 2) as u64;
        self.file.read_exact_at(bytemuck::cast_slice_mut(narrow), start)?;
        wide.clear();
        wide.extend(narrow.iter().map(|&bits| f32::from_bits(u32::from(bits) << 16)));
        Ok(wide)
    }

    /// Adds to `sums` the product of `inputs` and the rows of `table` from `first` on.
    pub(super) fn multiply(
        &self,
        inputs: MatRef<'_, f32>,
        (table, first): (Stored, usize),
        sums: &mut [f32],
        buffers: &mut Buffers,
    ) -> io::Result<()> {
        for done in (0..inputs.ncols()).step_by(PANEL) {
            let panel = self.rows(table, first + done, PANEL, buffers)?;
            matmul(
                MatMut::from_row_major_slice_mut(sums, inputs.nrows(), table.width),
                Accum::Add,
                inputs.subcols(done, PANEL),
                MatRef::from_row_major_slice(panel, PANEL, table.width),
                1.0,
                Par::Seq,
            );
        }
        Ok(())
    }
}
