//! Python's table for the front end.

use std::sync::OnceLock;

use crate::operators::tree::Grammar;

pub static PYTHON: Grammar = Grammar {
    language: || tree_sitter_python::LANGUAGE.into(),
    query: include_str!("python.scm"),
    compiled: OnceLock::new(),
    // `/` would make a float of an index or a count, which then fails whatever the input.
    spellings: &[("&&", "and"), ("||", "or"), ("/", "//"), ("/=", "//=")],
    precedence: &[
        &["or"],
        &["and"],
        &[
            "<", "<=", ">", ">=", "==", "!=", "is", "is not", "in", "not in",
        ],
        &["|"],
        &["^"],
        &["&"],
        &["<<", ">>"],
        &["+", "-"],
        &["*", "/", "//", "%", "@"],
        &["**"],
    ],
    booleans: ["True", "False"],
    not: "not ",
    nothing: "pass",
    bodies,
    similar: &[
        &["min", "max"],
        &["any", "all"],
        &["math.floor", "math.ceil", "math.trunc"],
        &["math.sin", "math.cos", "math.tan"],
        &["math.asin", "math.acos", "math.atan"],
        &["math.log10", "math.log2"],
        &["math.degrees", "math.radians"],
        &["math.isnan", "math.isinf", "math.isfinite"],
        &["re.match", "re.search", "re.fullmatch"],
        &["os.path.isfile", "os.path.isdir"],
        &["os.path.basename", "os.path.dirname"],
        &["bisect.bisect_left", "bisect.bisect_right"],
        &["heapq.nsmallest", "heapq.nlargest"],
        &["itertools.takewhile", "itertools.dropwhile"],
        &["itertools.combinations", "itertools.permutations"],
        &["copy.copy", "copy.deepcopy"],
        &[".lower", ".upper"],
        &[".title", ".capitalize"],
        &[".islower", ".isupper"],
        &[".isalpha", ".isdigit", ".isalnum"],
        &[".strip", ".lstrip", ".rstrip"],
        &[".startswith", ".endswith"],
        &[".removeprefix", ".removesuffix"],
        &[".find", ".rfind"],
        &[".partition", ".rpartition"],
        &[".ljust", ".rjust", ".center"],
        &[".match", ".search", ".fullmatch"],
        &[".keys", ".values"],
        &[".union", ".intersection", ".difference"],
        &[".issubset", ".issuperset"],
        &[".is_file", ".is_dir"],
        &[".weekday", ".isoweekday"],
    ],
    without_arithmetic: &["str", "bytes", "list", "tuple", "dict", "sequence", "null"],
    is_typed: false,
};

fn bodies(name: &str, returns: Option<&str>, statements: &str) -> &'static [&'static str] {
    let stated = returns.and_then(|own| own.split('[').next());
    match (name, stated.unwrap_or_default()) {
        // An object without its fields fails whatever the input.
        ("__init__" | "__new__" | "__post_init__" | "__get__" | "__enter__", _) => &[],
        _ if ["pass", "...", "return"].contains(&statements) => &[],
        _ if statements.contains("yield") => &["return; yield"],
        ("__iter__", _) | (_, "Iterator" | "Iterable") => &["return iter(())"],
        ("__bool__" | "__eq__" | "__contains__", _) | (_, "bool") => {
            &["return False", "return True"]
        }
        ("__len__" | "__hash__" | "__int__", _) | (_, "int") => &["return 0", "return 1"],
        ("__repr__" | "__str__", _) | (_, "str") => &["return \"\""],
        (_, "float") => &["return 0.0"],
        (_, "list" | "List") => &["return []"],
        (_, "dict" | "Dict") => &["return {}"],
        _ => &["return None"],
    }
}

#[cfg(test)]
mod tests {

    use super::PYTHON;
    use crate::domain::fault::Class;
    use crate::operators::tree::{self, Survey, Tree};

    fn survey(text: &str) -> Survey {
        let tree = Tree::parse(text, &PYTHON);
        tree::survey(&tree, &tree::Index::of(std::slice::from_ref(&tree)))
    }

    /// What the faults of a class put in, with a `;` between sites.
    fn faults(class: &str, text: &str) -> String {
        let sites = survey(text).sites.into_iter();
        let own = sites.filter(|site| Some(site.class) == Class::parse(class) && !site.widened);
        let listed = |site: tree::Site| {
            Vec::from_iter(site.edits.into_iter().map(|edit| edit.replacement)).join(" | ")
        };
        Vec::from_iter(own.map(listed)).join("; ")
    }

    #[test]
    fn each_link_of_a_comparison_is_a_site() {
        assert_eq!(
            faults("relational", "a < b == c\nx is  not None\ny in z"),
            "a <= b | a >= b | a > b; b != c; x is None; y not in z"
        );
    }

    #[test]
    fn every_kind_of_condition_is_inverted() {
        let text = "if(a): pass\nelif b: pass\nwhile c: pass\nx = [1 if d else 2 for _ in y if e]\nmatch x:\n  case 1 if f: pass\n";
        assert_eq!(
            faults("condition", text),
            " not ((a)); not (b); not (c); not (d); not (e); not (f)"
        );
    }

    #[test]
    fn operators_keep_their_operands() {
        assert_eq!(
            faults("arithmetic", "a - b * c"),
            "a + b * c | a // (b * c); b // c | (b + c)"
        );
        assert_eq!(
            faults("arithmetic", "a // b\na ** b\nn *= 2"),
            "a * b | a % b; a * b; n //= 2 | n += 2 | n = 2"
        );
        assert_eq!(
            faults("logical", "a or b and c"),
            "a and (b and c); (b or c)"
        );
        assert_eq!(faults("bitwise", "a << 1\nT = int | None"), "a >> 1");
    }

    #[test]
    fn strings_and_lists_get_no_arithmetic() {
        let text = "def f(a: str, b, c):\n  a + b\n  b + c + 'x'\n  '%d' % b\n  [0] * b\n  b[1:] + c\n  a += b\n";
        assert_eq!(faults("arithmetic", text), "a = b");
    }

    #[test]
    fn literals_count_where_they_are_set_or_returned() {
        assert_eq!(
            faults("integer", "x = -0x1F\nf(k=1)\ny[2]\nz = 3j"),
            "0x20 | 0x1e | 0x0; 2 | 0"
        );
        assert_eq!(
            faults("boolean", "def f(a=True):\n  return False if a else (True)"),
            "False; True; False"
        );
        assert_eq!(
            faults(
                "string",
                "a = r'x'\nb = ''\nc = f\"{a} and {b!r}\"\nd = f'{a}'\ngetattr(a, 'b')"
            ),
            "r''; '?'; f\"{a}{b!r}\""
        );
    }

    #[test]
    fn only_a_surely_bound_local_of_a_like_type_stands_in() {
        let text = "
def f(self, a: int, s: str, b: int):
    if a:
        maybe = g()
    gone = g()
    del gone
    for item in s:
        pass
    text = 'x'
    return a
    later = 1
";
        assert_eq!(faults("variable", text), "b");
        assert_eq!(
            faults("variable", "def f(a):\n  for x in a:\n    g(x)\n  h(len)"),
            "a"
        );
        assert_eq!(
            faults("variable", "def f(a, b):\n  def g():\n    return a\n"),
            ""
        );
    }

    #[test]
    fn only_a_field_that_is_set_by_then_stands_in() {
        let text = "
class Box:
    def __init__(self, low):
        self.low = low
        self.first = self.low
        self.name = 'box'
        self.high = 1
    def top(self, other):
        g(other.high, self.top)
        return self.high
";
        assert_eq!(faults("attribute", text), "self.first | self.low");
    }

    #[test]
    fn similar_functions_are_those_that_exist_and_take_the_same_arguments() {
        let text = "
import math, pathlib
def add_tax(a): pass
def add_tip(b): pass
def add_both(a, b): pass
async def add_fee(a): pass
def add_all(s):
    add_tax(math.floor(s.lower()))
    pathlib.match(min(s))
";
        assert_eq!(faults("method", text), "add_tip; ceil | trunc; upper; max");
    }

    #[test]
    fn arguments_change_places_unless_that_cannot_work() {
        let text = "f(a, b, *c, k=d)\nisinstance(a, int)\ng('a', 1)";
        assert_eq!(faults("arguments", text), "b, a");
    }

    #[test]
    fn a_statement_is_deleted_unless_it_first_binds_a_name_or_only_logs() {
        let text = "
TOP = 1
class A:
    def __init__(self, a):
        self.a = a
        b = 1
        b = 2
        a.sort()
        log.info('x')
        b = yield
        for c in a:
            continue
";
        let sites = survey(text).sites.into_iter();
        let own = sites.filter(|site| site.class == Class::STATEMENT);
        let deleted = Vec::from_iter(own.map(|site| &text[site.edits[0].range.clone()]));
        assert_eq!(deleted, ["b = 2", "a.sort()", "continue"]);
    }

    #[test]
    fn the_other_opt_in_classes_apply() {
        let text = "
class Side(enum.Enum):
    LEFT = 1
    RIGHT = 2
def f(a) -> bool:
    'Kept.'
    match a:
        case 1: g(Side.LEFT, -a, 0.5)
        case _: return a[:n * 2] or not range(0, len(a))
";
        assert_eq!(faults("body", text), "return False | return True");
        assert_eq!(faults("negation", text), "a; range(0, len(a))");
        assert_eq!(
            faults("range", text),
            "(n * 2) + 1 | (n * 2) - 1; 1; len(a) + 1 | len(a) - 1"
        );
        assert_eq!(faults("variant", text), "1 if False; Side.RIGHT");
        assert_eq!(faults("literal", text), "1.5 | 0.0");
    }

    #[test]
    fn what_is_never_seeded_has_no_site_of_any_kind() {
        let text = "
'Module.'
__all__ = ['a'] + b
if TYPE_CHECKING:
    x = 1
if __name__ == '__main__':
    pass
def f(a: Literal[1] | None) -> 'T':
    'Function.'
    logger.info('%s', 1 + 2)
    self._log.debug('x')
    warnings.warn('old')
    assert ok, 'message'
    raise ValueError('no ' + str(1))
class T(unittest.TestCase):
    x = 1
";
        let sites = survey(text).sites;
        let sites = sites.iter().filter(|site| site.class != Class::BODY);
        let found = Vec::from_iter(sites.map(|site| &text[site.edits[0].range.clone()]));
        assert_eq!(found, [""; 0]);
    }

    #[test]
    fn a_statement_that_cannot_be_read_costs_only_its_own_sites() {
        let text = "def f():\n  a = 1\n  b = 2 $ 3\n  return 4\n";
        assert_eq!(faults("integer", text), "2 | 0; 5 | 3 | 0");
        assert_eq!(survey(text).unread.len(), 1);
    }
}
