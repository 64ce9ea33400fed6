use crate::connectors::listing::{Body, Paging};

#[derive(Clone, clap::Subcommand)]
pub enum Action {
    /// List messages, latest first
    #[command(alias = "list")]
    Search {
        /// Words in the message, and operators such as from:anna or has:attachment
        words: Vec<String>,
        #[command(flatten)]
        filters: Filters,
        #[command(flatten)]
        paging: Paging,
    },
    /// Print messages, without their quoted history
    #[command(alias = "show")]
    Read {
        #[arg(required = true)]
        ids: Vec<String>,
        /// Print all of each, with the history
        #[arg(long)]
        all: bool,
    },
    /// Print a message's whole conversation, oldest first
    Thread {
        id: String,
        #[arg(long)]
        all: bool,
    },
    /// Save the attachments of messages
    #[command(alias = "attachments")]
    Save {
        #[arg(required = true)]
        ids: Vec<String>,
        /// The folder
        #[arg(long, value_name = "DIR", default_value = ".")]
        out: String,
    },
    /// Put a new message in the drafts
    Draft(Writing),
    /// Draft a reply in the same thread
    Reply {
        id: String,
        #[command(flatten)]
        writing: Writing,
        /// To everyone who got the message
        #[arg(long)]
        all: bool,
        /// Send it, in place of drafting it
        #[arg(long)]
        send: bool,
    },
    /// Send a draft, or a new message
    Send {
        draft: Option<String>,
        #[command(flatten)]
        writing: Writing,
    },
    /// Put a label on messages
    Label {
        label: String,
        #[arg(required = true)]
        ids: Vec<String>,
        #[arg(long)]
        remove: bool,
    },
    /// Take messages out of the inbox
    Archive {
        #[arg(required = true)]
        ids: Vec<String>,
    },
}

#[derive(Clone, Default, clap::Args)]
pub struct Filters {
    #[arg(long, value_name = "NAME")]
    pub(super) from: Option<String>,
    #[arg(long, value_name = "NAME")]
    pub(super) to: Option<String>,
    #[arg(long, value_name = "WORDS")]
    pub(super) subject: Option<String>,
    /// Such as yesterday, "last week", 30d or March
    #[arg(long, alias = "on", value_name = "DAYS")]
    pub(super) during: Option<String>,
    /// From this day on
    #[arg(long, alias = "since", value_name = "DAY")]
    pub(super) after: Option<String>,
    #[arg(long, value_name = "DAY")]
    pub(super) before: Option<String>,
    #[arg(long)]
    pub(super) unread: bool,
    /// Only those with attachments
    #[arg(long)]
    pub(super) attachments: bool,
    /// inbox, sent, drafts, archive, or a name [default: all but drafts, spam and trash]
    #[arg(long, alias = "in", value_name = "NAME")]
    pub(super) folder: Option<String>,
    #[arg(long, value_name = "NAME")]
    pub(super) label: Option<String>,
}

#[derive(Clone, clap::Args)]
pub struct Writing {
    #[arg(long, value_name = "ADDRESS")]
    pub(super) to: Vec<String>,
    #[arg(long, value_name = "ADDRESS")]
    pub(super) cc: Vec<String>,
    #[arg(long, value_name = "ADDRESS")]
    pub(super) bcc: Vec<String>,
    #[arg(long)]
    pub(super) subject: Option<String>,
    #[command(flatten)]
    pub(super) body: Body,
    #[arg(long, value_name = "FILE")]
    pub(super) attach: Vec<String>,
}

impl Writing {
    pub(super) fn is_empty(&self) -> bool {
        [&self.to, &self.cc, &self.bcc, &self.attach].iter().all(|all| all.is_empty())
            && self.subject.is_none()
            && !self.body.is_given()
    }
}

impl Action {
    pub(crate) fn files(&self) -> Vec<String> {
        match self {
            Self::Draft(writing) | Self::Reply { writing, .. } | Self::Send { writing, .. } => {
                writing.attach.iter().cloned().chain(writing.body.file()).collect()
            }
            _ => Vec::new(),
        }
    }
}
