//! Named options, turned into the program's flags and parsed as those.

use std::any::TypeId;
use std::sync::Arc;

use clap::{Arg, Args, Command};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::cli::input::Input;
use crate::cli::run::Listener;
use crate::cli::{Result, Threads, one_line};
use crate::io::Held;

/// The value of one option.
#[derive(Debug, Clone)]
pub enum Setting {
    /// Whether a flag with no value is given. Any other flag is left out by `false`.
    Switch(bool),
    /// As it would be typed.
    Text(String),
    /// In place of a file.
    Array(Box<Held>),
}

/// No flag has this name.
#[derive(Debug, thiserror::Error)]
#[error("there is no option '{0}' here{1}")]
pub struct UnknownOption(String, String);

/// The options of one call, and who hears of its progress.
#[derive(Clone)]
pub struct Call {
    options: Vec<(String, Setting)>,
    listener: Listener,
}

impl Call {
    /// Each name is that of a flag, with `_` for `-`.
    pub fn new(options: Vec<(String, Setting)>, listener: Listener) -> Self {
        Self { options, listener }
    }

    /// Threads of its own, as `threads` says. Those of the global pool would not survive a fork.
    pub fn pool(&self) -> Result<ThreadPool> {
        let options = self.options.iter().filter(|(name, _)| name == "threads").cloned().collect();
        let threads: Threads = Self::new(options, self.listener()).parse_alone(Command::new(""))?;
        Ok(ThreadPoolBuilder::new().num_threads(threads.count()).build()?)
    }

    pub(super) fn listener(&self) -> Listener {
        Arc::clone(&self.listener)
    }

    pub(super) fn parse<A: Args>(&self) -> Result<A> {
        self.parse_alone(Threads::augment_args(Command::new("")))
    }

    fn parse_alone<A: Args>(&self, command: Command) -> Result<A> {
        let mut command = A::augment_args(command).no_binary_name(true).disable_help_flag(true);
        let mut arguments = Vec::new();
        for (name, setting) in &self.options {
            let flag = name.replace('_', "-");
            let Some(known) = command.get_arguments().find(|it| names(it).any(|it| it == flag))
            else {
                return Err(unknown(&command, name, &flag).into());
            };
            match setting {
                Setting::Switch(is_on) => arguments.extend(is_on.then(|| format!("--{flag}"))),
                Setting::Text(text) => arguments.push(format!("--{flag}={text}")),
                Setting::Array(held)
                    if known.get_value_parser().type_id() == TypeId::of::<Input>() =>
                {
                    let (id, input) = (known.get_id().clone(), Input::from((**held).clone()));
                    let parser = move |_: &str| Result::<_>::Ok(input.clone());
                    command = command.mut_arg(id, |it| it.value_parser(parser));
                    arguments.push(format!("--{flag}=array"));
                }
                Setting::Array(_) => return Err(format!("--{flag} takes no array").into()),
            }
        }
        let parsed =
            command.try_get_matches_from(arguments).and_then(|it| A::from_arg_matches(&it));
        Ok(parsed.map_err(|error| one_line(&error).replacen("error: ", "", 1))?)
    }
}

fn names(argument: &Arg) -> impl Iterator<Item = &str> {
    argument.get_long().into_iter().chain(argument.get_all_aliases().into_iter().flatten())
}

fn unknown(command: &Command, name: &str, flag: &str) -> UnknownOption {
    let mut all = command.get_arguments().flat_map(names);
    let similar =
        all.find(|it| it.len().min(flag.len()) > 3 && (it.contains(flag) || flag.contains(it)));
    UnknownOption(name.into(), similar.map(|it| format!("; there is --{it}")).unwrap_or_default())
}
