//! Runs an MCP server's program in a sandbox of its own, with what the person granted it and no more.

use std::io::Write;
use std::net::Shutdown;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use alcove_protocol::{Broker, BrokerJob, BrokerReply, BrokerRequest, Cancel, Context, locked};
use alcove_sandbox::{Call, Policy, Sandbox, Stream};
use alcove_services::mcp::{Launcher, Program};
use alcove_skills::Library;

use crate::app::App;
use crate::cli::GrantFlags;

const LONGEST_COMPLAINT: usize = 600;

struct Confined {
    cancel: Cancel,
    thread: Option<JoinHandle<()>>,
    errors: Arc<Mutex<String>>,
}

/// A server has no way to the model, the web or the connectors.
struct NoBroker;

impl Broker for NoBroker {
    fn serve(&self, _: &BrokerRequest, _: &dyn BrokerJob) -> BrokerReply {
        BrokerReply::refusal("An MCP server cannot use Alcove.")
    }
}

pub fn launcher(app: &App) -> Launcher {
    let app = app.clone();
    Box::new(move |name, server, secrets, mut stream| {
        let temporary = || {
            tempfile::TempDir::with_prefix("alcove-mcp-")
                .context("Cannot create a temporary folder")
        };
        let (directory, own) = (temporary()?, temporary()?);
        let flags = GrantFlags {
            read: server.read.clone(),
            write: server.write.clone(),
            network: server.network,
            whole_container: false,
        };
        let mut policy =
            app.policy(app.grants(directory.path(), &flags)?, own.path(), &Library::default())?;
        policy.limits.output_bytes = u64::MAX;
        let sandbox = Sandbox::start(Policy {
            // Its home lasts, so that what it installs or remembers does.
            scratch: app.mcp_folder().join(name).join("home"),
            toolbox: server
                .command
                .first()
                .and_then(|program| PathBuf::from(program).parent().map(PathBuf::from)),
            variables: secrets.as_variables(),
            installed: Vec::new(),
            ..policy
        })?;
        let (cancel, errors) = (Cancel::default(), Arc::<Mutex<String>>::default());
        let (stop, written, input) =
            (cancel.clone(), errors.clone(), stream.try_clone().context("Cannot open a pipe")?);
        let command = server.command.iter().map(Into::into).collect();
        let thread = std::thread::spawn(move || {
            let note = |text: &str| {
                let mut written = locked(&written);
                *written += text;
                // More than is shown, so that no secret is cut before it is taken out.
                let excess =
                    written.ceil_char_boundary(written.len().saturating_sub(8 * LONGEST_COMPLAINT));
                written.drain(..excess);
            };
            let mut on_output = |from, bytes: &[u8]| match from {
                Stream::Stdout => drop(stream.write_all(bytes)),
                Stream::Stderr => note(&String::from_utf8_lossy(bytes)),
            };
            let call = Call {
                command,
                input: Some(Box::new(input)),
                merge_streams: false,
                on_output: &mut on_output,
                time: Some(Duration::MAX),
                witnesses: &[],
                broker: &NoBroker,
                cancel: &stop,
            };
            sandbox.run(call).err().into_iter().for_each(|problem| note(&problem.cause));
            let _ = stream.shutdown(Shutdown::Both);
            drop((directory, own));
        });
        Ok(Box::new(Confined { cancel, thread: Some(thread), errors }))
    })
}

impl Program for Confined {
    fn complaint(&self) -> String {
        let errors = locked(&self.errors);
        let start = errors.floor_char_boundary(errors.len().saturating_sub(LONGEST_COMPLAINT));
        errors[errors[..start].rfind('\n').map_or(0, |end| end + 1)..].to_owned()
    }
}

impl Drop for Confined {
    fn drop(&mut self) {
        self.cancel.request();
        self.thread.take().map(JoinHandle::join);
    }
}
