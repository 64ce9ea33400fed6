//! The arguments that only change the engine's speed. Which of them help depends on the model and the
//! machine, so `alcove setup --tune` measures them.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use alcove_gate::Link;
use alcove_protocol::{Context, ModelError, Problem, Result};
use serde::Deserialize;
use serde_json::json;

use crate::{Ready, Runtime};

const REPORT: &str = include_str!("../../data/tuning_report.txt");
/// Most of what a model writes is new, such as its reasoning, and some is copied from the prompt.
const NEW_TOKENS: u32 = 128;
const COPIED_TOKENS: u32 = 64;
/// A smaller gain may be noise.
const LEAST_GAIN: f64 = 1.04;
const REPEATS: &str = "--spec-type ngram-mod";

/// How long the engine took over the same work with some arguments.
pub struct Trial {
    pub arguments: Vec<String>,
    /// Reading the prompts, writing new text, and copying.
    pub times: Result<[Duration; 3]>,
}

#[derive(Deserialize)]
struct Completed {
    timings: Timings,
}

#[derive(Deserialize)]
struct Timings {
    prompt_ms: f64,
    predicted_ms: f64,
}

impl Runtime {
    pub(crate) fn tuned_arguments(&self, ready: &Ready) -> Vec<String> {
        let measured = fs::read(self.tuning_file(ready)).ok();
        measured.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_else(|| {
            words(if ready.engine.help().contains("ngram-mod") { REPEATS } else { "" })
        })
    }

    /// Tries one setting after another, keeps each that is faster, and returns those kept.
    pub fn tune(&self, ready: &Ready, mut report: impl FnMut(&Trial)) -> Result<Vec<String>> {
        let _turn = self.wait_for_turn()?;
        self.stop_idle_engines()?;
        if !self.running_engines().is_empty() {
            return Err(Problem::new("An engine is in use, which would spoil the measurement")
                .hint("Try again when the other run has ended."));
        }
        let mut time = |arguments: Vec<String>| {
            let times = self.time_engine(ready, &arguments);
            self.gate.cancel.check()?;
            self.stop_idle_engines()?;
            let trial = Trial { arguments, times };
            report(&trial);
            Ok::<_, Problem>(trial.times.map(|times| (times.iter().sum(), trial.arguments)))
        };
        let mut best: (Duration, _) = time(Vec::new())??;
        for alternatives in settings(ready)? {
            let so_far = best.1.clone();
            for alternative in alternatives {
                let Ok(tried) = time([so_far.clone(), words(&alternative)].concat())? else {
                    continue;
                };
                if tried.0.mul_f64(LEAST_GAIN) < best.0 {
                    // Another program may have slowed its first try.
                    best.0 = best.0.min(time(best.1.clone())??.0);
                }
                if tried.0.mul_f64(LEAST_GAIN) < best.0 {
                    best = tried;
                }
            }
        }
        fs::write(self.tuning_file(ready), json!(best.1).to_string())
            .context("Cannot save the tuning")?;
        Ok(best.1)
    }

    fn tuning_file(&self, ready: &Ready) -> PathBuf {
        self.model_folder(&ready.model.name).join(format!("tuned-{}.json", ready.pairing()))
    }

    fn time_engine(&self, ready: &Ready, arguments: &[String]) -> Result<[Duration; 3]> {
        let mut lease = self.new_engine(ready, None, arguments)?;
        lease.wait_until_ready()?;
        let link = &mut lease.link()?;
        // The weights come from the disk as they are first used.
        complete(link, "Once", 4, 0.0)?;
        let opening = REPORT.split_inclusive(' ').take(45).collect::<String>();
        // Sampled, since greedy text falls into loops that flatter speculation.
        let new = complete(
            link,
            &format!("{REPORT}\nIn reply, the auditor wrote:\n\n"),
            NEW_TOKENS,
            0.7,
        )?;
        let again =
            format!("{REPORT}\nThe same report again, word for word:\n\n{}", opening.trim_end());
        let copied = complete(link, &again, COPIED_TOKENS, 0.0)?;
        Ok([new.prompt_ms + copied.prompt_ms, new.predicted_ms, copied.predicted_ms].map(
            |milliseconds| Duration::try_from_secs_f64(milliseconds / 1e3).unwrap_or_default(),
        ))
    }
}

/// Each setting's alternatives to the engine's own choice. None of them changes what the model computes.
fn settings(ready: &Ready) -> Result<Vec<Vec<String>>> {
    let help = ready.engine.help();
    let has_head = ready.model.header()?.predicts_ahead && help.contains("draft-mtp");
    let speculation =
        [(help.contains("ngram-mod"), REPEATS), (has_head, "--spec-type draft-mtp,ngram-mod")];
    let speculation =
        speculation.iter().filter(|(offered, _)| *offered).map(|(_, flags)| flags.to_string());
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let cores = sysinfo::System::physical_core_count().unwrap_or(threads).min(threads);
    let mut settings = vec![speculation.collect()];
    if ready.engine.uses_gpu {
        settings.push(vec!["--ubatch-size 1024".to_owned(), "--ubatch-size 2048".to_owned()]);
    } else {
        settings.push(vec!["--ubatch-size 128".to_owned()]);
        // Writing waits on memory, and reading on arithmetic, so they differ in how many threads help.
        let mut for_writing = vec![cores, cores.div_ceil(2)];
        for_writing.retain(|&count| count < threads);
        for_writing.dedup();
        settings.push(
            for_writing
                .iter()
                .map(|count| format!("--threads {count} --threads-batch {threads}"))
                .collect(),
        );
    }
    Ok(settings)
}

fn complete(link: &mut Link, prompt: &str, tokens: u32, temperature: f64) -> Result<Timings> {
    let body = json!({"prompt": prompt, "n_predict": tokens, "ignore_eos": true, "temperature": temperature, "seed": 1});
    let response =
        link.converse("/completion", body.to_string()).map_err(ModelError::into_problem)?;
    Ok(response.json::<Completed>().context("The engine gave no timings")?.timings)
}

fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(str::to_owned).collect()
}
