use crate::Result;

/// A stronger model elsewhere. It decides how much of a consultation may leave.
pub trait Advisor: Send {
    /// An error says why there is no advice, and never ends the task.
    fn consult(&mut self, consultation: &Consultation<'_>) -> Result<String>;
}

pub struct Consultation<'a> {
    /// In the person's words.
    pub task: &'a str,
    /// In the model's.
    pub question: &'a str,
    /// Oldest first.
    pub attempts: Vec<Attempt<'a>>,
}

/// A tool call, and what came of it.
pub struct Attempt<'a> {
    pub call: String,
    pub output: &'a str,
    pub failed: bool,
}
