//! Writes probes and faults into the text of a file. No line gets another number.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::structure::{Probe, Structure};
use crate::domain::edit::{Edit, splice};

const PROBES: &str = "seed_runtime.Probes";

#[derive(Clone, Copy)]
pub struct Weaver<'a> {
    pub text: &'a str,
    pub structure: &'a Structure,
    /// For each body, the entry that it records; None if it only counts a step.
    pub entries: &'a [Option<usize>],
}

/// A fault in a body, with its slot.
pub type Switched<'a> = (u32, &'a Edit);

fn is_within(at: usize, edit: Option<&Edit>) -> bool {
    edit.is_some_and(|edit| edit.range.start < at && at < edit.range.end)
}

impl Weaver<'_> {
    fn entry(&self, body: usize) -> Edit {
        let text = match self.entries.get(body).copied().flatten() {
            Some(entry) => format!("{PROBES}.enter({entry});"),
            None => format!("{PROBES}.step();"),
        };
        Edit::insert(self.structure.bodies[body].inside.start, text)
    }

    fn entries(&self) -> impl Iterator<Item = Edit> {
        (0..self.structure.bodies.len()).map(|body| self.entry(body))
    }

    /// Those in a part of the text that a fault leaves. Without the number of the file's first region, they
    /// only count steps.
    fn probes(
        &self,
        within: Range<usize>,
        first_region: Option<usize>,
        fault: Option<&Edit>,
    ) -> impl Iterator<Item = Edit> {
        let all = &self.structure.probes;
        let own = all[all.partition_point(|probe| probe.at < within.start)..].iter();
        own.take_while(move |probe| probe.at <= within.end)
            .filter(move |probe| !is_within(probe.at, fault) && !is_within(probe.opened_at, fault))
            .filter_map(
                move |Probe {
                          at, text, region, ..
                      }| {
                    let number = match region {
                        Some(region) => first_region? + region,
                        None => 0,
                    };
                    Some(Edit::insert(
                        *at,
                        text.replace('#', &number.to_string()).replace('@', PROBES),
                    ))
                },
            )
    }

    /// With every probe.
    pub fn traced(&self, first_region: usize) -> String {
        let whole = 0..self.text.len();
        let edits = self
            .entries()
            .chain(self.probes(whole.clone(), Some(first_region), None));
        splice(self.text, whole, &Vec::from_iter(edits))
    }

    /// With the fault, if there is one, for good.
    pub fn counted(&self, fault: Option<&Edit>) -> String {
        let whole = 0..self.text.len();
        let probes = Vec::from_iter(
            self.entries()
                .chain(self.probes(whole.clone(), None, fault)),
        );
        splice(self.text, whole, probes.iter().chain(fault))
    }

    /// Each fault gets a copy of its body, which runs in place of the original while its slot is on. Also
    /// returns where each copy lies. The faults must be in the order of their bodies.
    pub fn switched(&self, faults: &[Switched]) -> (String, Vec<Range<usize>>) {
        let (mut text, mut places, mut done) = (String::new(), Vec::new(), 0);
        let mut faults = faults.iter().peekable();
        let part = |within: Range<usize>, fault: Option<&Edit>| {
            let probes = Vec::from_iter(self.probes(within.clone(), None, fault));
            splice(self.text, within, probes.iter().chain(fault))
        };
        for (number, body) in self.structure.bodies.iter().enumerate() {
            text += &(part(done..body.inside.start - 1, None)
                + &self.text[body.inside.start - 1..body.inside.start]);
            text += &self.entry(number).replacement;
            let before = places.len();
            while let Some((slot, edit)) =
                faults.next_if(|(_, edit)| edit.range.end <= body.inside.end)
            {
                let start = text.len();
                text += &format!(
                    "if({PROBES}.slot=={slot}){{{}}}else ",
                    on_one_line(&part(body.inside.clone(), Some(edit)))
                );
                places.push(start..text.len());
            }
            let original = part(body.inside.clone(), None);
            text += &if places.len() > before {
                format!("{{{original}}}")
            } else {
                original
            };
            text += "}";
            done = body.inside.end + 1;
        }
        (text + &part(done..self.text.len(), None), places)
    }
}

fn on_one_line(code: &str) -> String {
    static PIECE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|(?://[^\r\n]*|/\*(?s:.*?)\*/|\s)+"#)
            .expect("a valid pattern")
    });
    let kept = |piece: &Captures| {
        piece
            .get(1)
            .map_or(" ", |literal| literal.as_str())
            .to_owned()
    };
    PIECE.replace_all(code, kept).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn woven(members: &str, weave: impl Fn(Weaver) -> String) -> String {
        let text = format!("class A {{{members}}}");
        let structure = Structure::of(&text);
        let all = weave(Weaver {
            text: &text,
            structure: &structure,
            entries: &[Some(7)],
        });
        all[9..all.len() - 1].replace("seed_runtime.Probes.", "")
    }

    #[test]
    fn an_else_stays_with_its_if() {
        assert_eq!(
            woven("void f(){if(a)if(b)g();}", |own| own.traced(0)),
            "void f(){enter(7);REACHED[0]=1;if(a){take(1);REACHED[3]=1;if(b){take(4);REACHED[6]=1;g();}else{take(5);}}else{take(2);}}"
        );
    }

    #[test]
    fn only_a_switch_with_a_value_yields() {
        let text = woven(
            "int f(){switch(a){default->g();}return switch(a){default->1;};}",
            |own| own.traced(0),
        );
        assert!(
            text.contains("=1;g();}") && text.contains("=1;yield 1;}"),
            "{text}"
        );
    }

    #[test]
    fn a_copy_follows_the_call_of_another_constructor_and_takes_no_line() {
        let members = "A(){this(1);\nwhile(a) // \"\n g(\"//\", 2);}";
        let at = 9 + members.find('2').unwrap();
        assert_eq!(
            woven(members, |own| own
                .switched(&[(5, &Edit::new(at..at + 1, "3"))])
                .0),
            "A(){this(1);enter(7);if(slot==5){ while(a) {step();g(\"//\", 3);}}else {\nwhile(a) // \"\n {step();g(\"//\", 2);}}}"
        );
    }
}
