//! Talks to model servers: learns what each can do, sends it the conversation, and reads its
//! streamed reply. Every byte goes through a link from the gate.

mod actions;
mod discover;
mod errors;
mod ollama;
mod openai;
mod server;
mod stream;

pub use discover::Wanted;
pub use server::Server;
