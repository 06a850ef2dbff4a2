//! Splits a `macro_rules!` into its rules, and makes each transcriber into tokens that `syn` can parse.
//! Every token keeps its span, so that a site's edits are edits of the definition.

use std::collections::HashMap;
use std::ops::Range;

use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use quote::quote_spanned;

use super::range_of;

/// Takes the place of a metavariable's `$`.
pub(super) const DOLLAR: &str = "__seed_dollar_";

/// A name as the source has it.
pub(super) fn written(name: &impl ToString) -> String {
    name.to_string().replace(DOLLAR, "$")
}

#[derive(Default)]
pub(super) struct Rule {
    /// From its matcher to the end of its transcriber.
    pub range: Range<usize>,
    /// With each repetition written once, and a placeholder for each metavariable.
    pub tokens: TokenStream,
    /// Each comes after those inside it.
    pub repetitions: Vec<Repetition>,
    /// The metavariables that stand for one expression, as in `$a`.
    pub variables: Vec<String>,
    /// Where the transcriber takes in statements or items of its caller.
    pub callers_code: Vec<usize>,
    /// By the name of each metavariable, its fragment specifier.
    kinds: HashMap<String, String>,
}

pub(super) struct Repetition {
    /// From its `$` to its operator.
    pub range: Range<usize>,
    /// Where its first token starts.
    first: usize,
    /// It has a separator that is no semicolon, so its turns are parts of one statement.
    is_list: bool,
}

/// `tokens` are those between a definition's braces.
pub(super) fn rules(tokens: TokenStream) -> Vec<Rule> {
    let groups = Vec::from_iter(tokens.into_iter().filter_map(|token| match token {
        TokenTree::Group(group) => Some(group),
        _ => None,
    }));
    let rule = |[matcher, transcriber]: &[Group; 2]| {
        let mut rule = Rule {
            range: range_of(matcher).start..range_of(transcriber).end,
            ..Rule::default()
        };
        rule.declare(matcher.stream(), false);
        rule.tokens = rule.lowered(transcriber.stream(), false);
        rule
    };
    groups.as_chunks().0.iter().map(rule).collect()
}

fn is_mark(token: &TokenTree, marks: &str) -> bool {
    matches!(token, TokenTree::Punct(mark) if marks.contains(mark.as_char()))
}

fn joined(first: &TokenTree, last: &TokenTree) -> Span {
    first.span().join(last.span()).unwrap_or(first.span())
}

fn grouped(like: &Group, tokens: TokenStream) -> TokenTree {
    let mut group = Group::new(like.delimiter(), tokens);
    group.set_span(like.span());
    group.into()
}

/// How many of the tokens after a repetition's parentheses are its separator.
fn separator_length(after: &[TokenTree]) -> Option<usize> {
    let is_operator = |token| is_mark(token, "*+?");
    match after {
        [first, second, ..] if is_operator(first) => Some(usize::from(
            is_mark(second, "*+") && range_of(first).end == range_of(second).start,
        )),
        _ => after.iter().take(4).position(is_operator),
    }
}

impl Rule {
    fn declare(&mut self, matcher: TokenStream, is_repeated: bool) {
        let tokens = Vec::from_iter(matcher);
        for (at, token) in tokens.iter().enumerate() {
            let follows_dollar = at > 0 && is_mark(&tokens[at - 1], "$");
            match (token, tokens.get(at + 2)) {
                (TokenTree::Group(group), _) => {
                    self.declare(group.stream(), is_repeated || follows_dollar);
                }
                (TokenTree::Ident(name), Some(TokenTree::Ident(kind))) if follows_dollar => {
                    let kind = kind.to_string();
                    if kind.starts_with("expr") && !is_repeated {
                        self.variables.push(format!("${name}"));
                    }
                    self.kinds.insert(name.to_string(), kind);
                }
                _ => {}
            }
        }
    }

    fn lowered(&mut self, tokens: TokenStream, is_repeated: bool) -> TokenStream {
        let (tokens, mut lowered) = (Vec::from_iter(tokens), TokenStream::new());
        let mut rest = &tokens[..];
        while let [first, after @ ..] = rest {
            let (code, length) = match after {
                [TokenTree::Ident(name), ..] if is_mark(first, "$") => {
                    let span = joined(first, &after[0]);
                    (self.placeholder(name, span, is_repeated), 2)
                }
                [TokenTree::Group(group), after @ ..]
                    if is_mark(first, "$")
                        && let Some(length) = separator_length(after) =>
                {
                    (self.repetition(first, group, &after[..=length]), 3 + length)
                }
                // Only its expansion could tell what such an attribute says.
                [TokenTree::Group(group), ..]
                    if is_mark(first, "#")
                        && group.delimiter() == Delimiter::Bracket
                        && group.to_string().contains('$') =>
                {
                    let harmless = grouped(group, quote_spanned!(group.span()=> allow()));
                    (TokenStream::from_iter([first.clone(), harmless]), 2)
                }
                _ => match first {
                    TokenTree::Group(group) => {
                        let inner = self.lowered(group.stream(), is_repeated);
                        (grouped(group, inner).into(), 1)
                    }
                    other => (other.clone().into(), 1),
                },
            };
            lowered.extend(code);
            rest = &rest[length..];
        }
        lowered
    }

    /// `ending` is its separator, if it has one, and its operator.
    fn repetition(
        &mut self,
        dollar: &TokenTree,
        group: &Group,
        ending: &[TokenTree],
    ) -> TokenStream {
        let span = joined(dollar, &ending[ending.len() - 1]);
        let inner = Vec::from_iter(group.stream());
        if let ([_, TokenTree::Ident(name)], [operator]) = (&inner[..], ending)
            && is_mark(&inner[0], "$")
            && is_mark(operator, "*+")
        {
            // A macro can stand for items, statements, an expression or a type.
            self.callers_code.push(span.byte_range().start);
            let name = name_for(name, span);
            return quote_spanned!(span=> #name! {});
        }
        let mut code = self.lowered(group.stream(), true);
        let is_statement = ending.len() == 2 && is_mark(&ending[0], ";");
        code.extend(is_statement.then(|| ending[0].clone()));
        self.repetitions.push(Repetition {
            range: span.byte_range(),
            first: inner.first().map_or(0, |token| range_of(token).start),
            is_list: ending.len() > 1 && !is_statement,
        });
        code
    }

    fn placeholder(&mut self, name: &Ident, span: Span, is_repeated: bool) -> TokenStream {
        let kind = self.kinds.get(&name.to_string()).map_or("", String::as_str);
        if matches!(kind, "block" | "item" | "stmt") || (kind == "tt" && is_repeated) {
            self.callers_code.push(span.byte_range().start);
        }
        let own = name_for(name, span);
        match kind {
            _ if name == "crate" => quote_spanned!(span=> crate),
            "block" => quote_spanned!(span=> {}),
            "item" => quote_spanned!(span=> #own! {}),
            "vis" => quote_spanned!(span=> pub),
            "lifetime" => {
                let lifetime = syn::Lifetime::new(&format!("'{own}"), span);
                quote_spanned!(span=> #lifetime)
            }
            _ => quote_spanned!(span=> #own),
        }
    }

    /// Whether one end of the range is in a repetition that the other is not in.
    pub fn straddles(&self, range: &Range<usize>) -> bool {
        self.repetitions.iter().any(|own| own.is_cut_by(range))
    }

    pub fn is_repeated(&self, at: usize) -> bool {
        self.repetitions.iter().any(|own| own.range.contains(&at))
    }

    /// A statement with the whole of each repetition that is only a part of it.
    pub fn whole_statement(&self, mut range: Range<usize>) -> Range<usize> {
        let mut first = range.start;
        for own in &self.repetitions {
            if own.is_cut_by(&range) || (own.is_list && own.first == first) {
                range = range.start.min(own.range.start)..range.end.max(own.range.end);
                first = range.start;
            }
        }
        range
    }
}

impl Repetition {
    fn is_cut_by(&self, range: &Range<usize>) -> bool {
        let is_inside = |at| self.range.start < at && at < self.range.end;
        is_inside(range.start) != is_inside(range.end)
    }
}

fn name_for(metavariable: &Ident, span: Span) -> Ident {
    let name = syn::ext::IdentExt::unraw(metavariable);
    Ident::new(&format!("{DOLLAR}{name}"), span)
}

#[cfg(test)]
mod tests {
    use crate::operators::survey::of_one_file;

    /// The first proposal at each site of these classes, as `item: original -> replacement`.
    fn proposals(classes: &[u8], matcher: &str, transcriber: &str) -> Vec<String> {
        let source = format!("macro_rules! m {{ ({matcher}) => {{ {transcriber} }} }}");
        let survey = of_one_file(&source);
        let sites = survey.sites.iter().filter(|site| !site.widened);
        let chosen = sites.filter(|site| classes.contains(&site.class.number()));
        Vec::from_iter(chosen.map(|site| {
            let (item, edit) = (&survey.items[site.item].path, &site.edits[0]);
            let original = &source[edit.range.clone()];
            format!("{item}: {original} -> {}", edit.replacement)
        }))
    }

    #[test]
    fn metavariables_are_operands_and_variables() {
        let found = proposals(&[4, 9], "$a:expr, $b:expr", "$crate::f($a && $b, $a)");
        assert_eq!(found, ["m: $a && $b -> $a || $b", "m: $a -> $b"]);
    }

    #[test]
    fn every_kind_of_fragment_can_stand_in_an_item() {
        let matcher = "$(#[$m:meta])* $v:vis $t:ident $l:lifetime $b:block $i:item $($rest:tt)*";
        let code =
            "$i impl<$l> $t<$l> { $(#[$m])* $v fn f() { while a && b $b $($rest)* c || d } }";
        let expected = ["m::$t::f: a && b -> a || b", "m::$t::f: c || d -> c && d"];
        assert_eq!(proposals(&[4], matcher, code), expected);
    }

    #[test]
    fn no_edit_cuts_a_repetition() {
        let code = "if a $(&& $x)* { f(b, $($x),*); $(if $x { g() })* }";
        let expected = ["m: a $(&& $x -> a $(|| $x", "m: $x -> !($x)"];
        assert_eq!(proposals(&[2, 4, 11], "$($x:expr),*", code), expected);
    }

    #[test]
    fn code_is_found_among_tokens_that_are_no_rust() {
        let code = r#"other! { #[doc = "text"] @step a && b, fn f(x, y) { 1 $op 2; g(x) }
            #[test] fn t(z) { a && c } panic!("text") $op }"#;
        let expected = ["m: a && b -> a || b", "m::f: x -> y"];
        assert_eq!(proposals(&[4, 9, 12], "$op:tt", code), expected);
    }
}
