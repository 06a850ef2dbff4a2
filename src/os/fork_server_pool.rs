//! One worker's fork servers, for the programs that it starts most.

use std::collections::HashMap;
use std::ffi::OsString;

use super::command::{CommandSpec, Finished, Limits};
use super::fork_server::ForkServer;
use super::supervisor::Supervisor;

/// A program that has been started this often will probably be started again.
const STARTS_BEFORE_FORKING: usize = 3;
/// For all workers together. Each holds three of the 1,024 descriptors that a process usually has.
const MOST_SERVERS: usize = 200;

pub struct ForkServerPool {
    most: usize,
    /// Changes when the programs may have, as after a build.
    generation: u64,
    /// By their commands, with the arguments left blank.
    programs: HashMap<CommandSpec, Program>,
}

enum Program {
    Started(usize),
    Forks(Box<ForkServer>),
    CannotFork,
}

impl ForkServerPool {
    pub fn new(workers: usize) -> ForkServerPool {
        ForkServerPool {
            most: MOST_SERVERS / workers,
            generation: 0,
            programs: HashMap::new(),
        }
    }

    /// None if the program is to be started in the usual way.
    pub fn run(
        &mut self,
        supervisor: &Supervisor,
        generation: u64,
        spec: &CommandSpec,
        limits: Limits,
    ) -> Option<Finished> {
        if std::mem::replace(&mut self.generation, generation) != generation {
            self.programs.clear();
        }
        let blank = CommandSpec {
            args: vec![OsString::new(); spec.args.len()],
            ..spec.clone()
        };
        let has_room = self.programs.len() < self.most;
        if !has_room && !self.programs.contains_key(&blank) {
            return None;
        }
        let program = self.programs.entry(blank).or_insert(Program::Started(0));
        if let Program::Started(count) = program {
            *program = match *count {
                ..STARTS_BEFORE_FORKING => Program::Started(*count + 1),
                STARTS_BEFORE_FORKING if !ForkServer::is_in(spec) => Program::CannotFork,
                _ => ForkServer::start(supervisor, spec)
                    .map(Box::new)
                    .map_or(Program::CannotFork, Program::Forks),
            };
        }
        let Program::Forks(fork_server) = program else {
            return None;
        };
        let finished = fork_server.run(supervisor, spec, limits);
        if fork_server.is_spent {
            *program = Program::Started(STARTS_BEFORE_FORKING + 1);
        }
        finished
    }
}
