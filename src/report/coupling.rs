//! The coupling of patches to generated faults, as tables and in a sentence.

use itertools::Itertools;

use super::group::Group;
use super::table::{Table, row};
use crate::analysis::Analysis;
use crate::analysis::coupling::Coupling;
use crate::domain::text::counted;

/// `coupling.csv`.
pub fn table(analysis: &Analysis) -> Table {
    let rows = analysis.coupling.iter().flat_map(|own| {
        (own.by_class.iter()).map(|(class, (generated, coupled))| {
            row![own.patch, class.number(), class.name(), generated, coupled]
        })
    });
    Table::new("patch, class, name, generated, coupled", rows)
}

fn all<'a>(group: &Group<'a>) -> impl Iterator<Item = &'a Coupling> + Clone {
    group.subjects.iter().flat_map(|own| &own.analysis.coupling)
}

pub fn sentence(group: &Group) -> Option<String> {
    all(group).next()?;
    let detected = all(group).filter(|own| own.revealing_tests > 0);
    let coupled = detected.clone().filter(|own| own.faults() > 0).count();
    let is_sample = (group.subjects.iter()).any(|own| own.run.faults.len() < own.run.population);
    Some(format!(
        "Coupling: {coupled} of the {} from --patches would be found by any suite that finds the generated ones (coupling.csv).{}",
        counted(detected.count(), "detected fault"),
        if is_sample {
            " With --count all it may be more."
        } else {
            ""
        }
    ))
}

pub fn by_patch(group: &Group) -> Table {
    Table::joined(group.subjects.iter().map(|subject| {
        let rows = subject.analysis.coupling.iter().map(|own| {
            let classes = own.by_class.iter().filter(|(_, (_, coupled))| *coupled > 0);
            let classes = classes.map(|(class, _)| class.name()).join(", ");
            row![own.patch, own.revealing_tests, own.faults(), classes]
        });
        group.named(
            subject,
            Table::new("patch, revealing tests, coupled faults, of classes", rows),
        )
    }))
}

pub fn by_class(group: &Group) -> Table {
    let classes = all(group)
        .flat_map(|own| own.by_class.keys())
        .sorted()
        .dedup();
    let rows = classes.map(|class| {
        let of_subjects = (group.subjects.iter())
            .filter_map(|own| own.analysis.coupling.first()?.by_class.get(class));
        let coupled = all(group).filter_map(|own| Some((own, own.by_class.get(class)?.1)));
        let coupled = coupled.filter(|(_, count)| *count > 0);
        row![
            format!("{} {}", class.number(), class.name()),
            of_subjects.map(|(generated, _)| generated).sum::<usize>(),
            coupled.clone().count(),
            coupled
                .filter(|(own, count)| own.faults() == *count)
                .count()
        ]
    });
    Table::new("class, generated, coupled patches, by it alone", rows)
}
