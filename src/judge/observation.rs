//! What one test did, and when that reveals a fault.

use std::time::Duration;

use crate::domain::key::Encode;
use crate::domain::verdict::How;
use crate::os::control::Trace;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ending {
    /// A call returned, or one of the subject's own tests passed.
    Normal,
    Failed,
    Panicked,
    /// A value did not parse as its parameter's type.
    Unparsed,
    Exited(i32),
    /// The status of a web test's last response.
    Answered(u16),
    /// The server exits before it listens.
    Unstarted,
    /// The server neither listens nor exits.
    Stalled,
    /// A command or server gave more output than is kept.
    Flooded,
    Crashed,
    /// Stopped by the time limit.
    Hung,
    /// Proven never to end.
    Endless,
    OutOfMemory,
    /// Stopped by the step budget: probably a hang, but unproven, so only the clock can say.
    Overran,
}

#[derive(Clone, Debug)]
pub struct Observation {
    pub ending: Ending,
    pub output: Vec<u8>,
    /// A web test's responses before the last, each with its status.
    pub earlier: Vec<u8>,
    /// What else it printed, to show the user.
    pub remarks: String,
    pub time: Duration,
    /// If a server was started for this test, the time from then to the test's end.
    pub start: Duration,
    pub memory: u64,
    pub trace: Trace,
    /// The lcov file that it left, where that was asked for.
    pub lcov: Option<Vec<u8>>,
    /// Why a whole matrix made of such observations may have gaps.
    pub caveat: Option<&'static str>,
}

impl Observation {
    pub fn new(ending: Ending) -> Observation {
        Observation {
            ending,
            output: Vec::new(),
            earlier: Vec::new(),
            start: Duration::ZERO,
            lcov: None,
            caveat: None,
            remarks: String::new(),
            time: Duration::ZERO,
            memory: 0,
            trace: Trace::default(),
        }
    }

    /// Moves a web test's last response into `earlier`, to make room for the next.
    pub fn follow_with(&mut self, ending: Ending) {
        if self.ending != Ending::Normal {
            self.earlier.extend(self.ending.encoded().bytes());
            self.earlier.push(b'\n');
            self.earlier.append(&mut self.output);
            self.earlier.push(b'\n');
        }
        self.ending = ending;
    }
}

impl Ending {
    pub fn is_unstarted(self) -> bool {
        matches!(self, Ending::Unstarted | Ending::Stalled)
    }

    pub fn is_answer(self) -> bool {
        matches!(self, Ending::Answered(_))
    }

    /// A limit stopped the test.
    pub fn is_runaway(self) -> bool {
        matches!(self, Ending::Hung | Ending::Endless | Ending::OutOfMemory)
    }

    /// How a test that ends so reveals a fault, given that it differs from the original.
    pub fn how(self) -> How {
        match self {
            Ending::Normal
            | Ending::Unparsed
            | Ending::Exited(_)
            | Ending::Answered(_)
            | Ending::Flooded => How::Output,
            Ending::Failed => How::Failure,
            Ending::Panicked => How::Panic,
            Ending::Crashed | Ending::Unstarted => How::Crash,
            Ending::OutOfMemory => How::Memory,
            Ending::Hung | Ending::Endless | Ending::Stalled | Ending::Overran => How::Hang,
        }
    }

    /// For the record of a run; empty for the usual case.
    pub fn describe(self) -> String {
        match self {
            Ending::Normal | Ending::Exited(0) | Ending::Answered(200) => String::new(),
            Ending::Answered(status) => format!("status {status}"),
            Ending::Exited(code) => format!("exit {code}"),
            Ending::Unparsed => "unparsed".to_owned(),
            other => other.how().to_string(),
        }
    }
}

/// These names are hashed into stored keys, so they stay as they are.
impl Encode for Ending {
    fn encoded(&self) -> String {
        let name = match self {
            Ending::Exited(code) => return format!("Exited({code})"),
            Ending::Answered(status) => return format!("Answered({status})"),
            Ending::Normal => "Normal",
            Ending::Failed => "Failed",
            Ending::Panicked => "Panicked",
            Ending::Unparsed => "Unparsed",
            Ending::Unstarted => "Unstarted",
            Ending::Stalled => "Stalled",
            Ending::Flooded => "Flooded",
            Ending::Crashed => "Crashed",
            Ending::Hung => "Hung",
            Ending::Endless => "Endless",
            Ending::OutOfMemory => "OutOfMemory",
            Ending::Overran => "Overran",
        };
        name.to_owned()
    }
}
