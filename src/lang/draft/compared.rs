//! The literals that a function compares one of its parameters with.

/// The most literals of one kind for one parameter. A number becomes three values.
const MOST_LITERALS: usize = 256;
/// The longest text or list that is written out.
const MOST_LENGTH: u32 = 1_024;

/// Each list is without repeats, in the order of the code.
#[derive(Default)]
pub struct Compared {
    /// In decimal, with any sign.
    pub numbers: Vec<String>,
    pub texts: Vec<String>,
    /// What the parameter's `len()` is compared with.
    pub lengths: Vec<String>,
    /// The literals that a model cannot hold or that are past a limit, as the user is to see them.
    pub left_out: Vec<String>,
}

impl Compared {
    pub fn leave_out(&mut self, shown: String) {
        add_new(&mut self.left_out, shown);
    }

    pub fn add_number(&mut self, number: String, operand: Operand) {
        let is_short = number
            .parse()
            .is_ok_and(|length: u32| length <= MOST_LENGTH);
        match operand {
            Operand::Value if has_room(&self.numbers, &number) => {
                add_new(&mut self.numbers, number)
            }
            Operand::Value => add_new(&mut self.left_out, number),
            Operand::Length if is_short && has_room(&self.lengths, &number) => {
                add_new(&mut self.lengths, number)
            }
            Operand::Length => add_new(&mut self.left_out, format!("a length of {number}")),
        }
    }

    pub fn add_text(&mut self, text: String) {
        let fits_a_line = !text.contains(|c: char| c.is_control() && c != '\t');
        if fits_a_line && has_room(&self.texts, &text) {
            add_new(&mut self.texts, text);
        } else {
            add_new(&mut self.left_out, format!("{text:?}"));
        }
    }
}

fn has_room(list: &[String], item: &String) -> bool {
    list.len() < MOST_LITERALS || list.contains(item)
}

fn add_new(list: &mut Vec<String>, item: String) {
    if !list.contains(&item) {
        list.push(item);
    }
}

/// What of the parameter is compared.
#[derive(Clone, Copy)]
pub enum Operand {
    Value,
    Length,
}
