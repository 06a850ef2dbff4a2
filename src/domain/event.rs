//! What the core tells the command line while it works.

pub enum Event {
    /// A stage begins; `total` is its number of steps, where that is known.
    Stage {
        name: String,
        total: Option<usize>,
    },
    Advanced(usize),
    Notice(String),
}

#[derive(Clone, Copy)]
pub struct Events<'a>(pub &'a (dyn Fn(Event) + Sync));

impl Events<'_> {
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
