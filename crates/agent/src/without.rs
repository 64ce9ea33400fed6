/// The parts of the harness that a run leaves out, to measure what each adds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Without {
    pub verification: bool,
    pub skills: bool,
    pub compaction: bool,
}
