//! What a job tells its caller while it works.

/// What a job is doing. The texts are for people, and their wording may change.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// A stage begins.
    #[non_exhaustive]
    Stage {
        /// Such as "judging faults".
        name: String,
        /// Its number of steps, where that is known.
        total: Option<usize>,
    },
    /// This many more steps of the stage are done.
    Advanced(usize),
    /// Something that the user should know, such as that a test was set aside.
    Notice(String),
}

#[derive(Clone, Copy)]
pub struct Events<'a>(pub &'a (dyn Fn(Event) + Sync));

impl Events<'_> {
    pub const SILENT: Events<'static> = Events(&|_| {});

    pub fn stage(self, name: impl Into<String>, total: Option<usize>) {
        let name = name.into();
        (self.0)(Event::Stage { name, total });
    }

    pub fn advance(self, steps: usize) {
        (self.0)(Event::Advanced(steps));
    }

    pub fn notice(self, text: impl Into<String>) {
        (self.0)(Event::Notice(text.into()));
    }
}
