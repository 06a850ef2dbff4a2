//! Drafts a `call` unit and its model from a function's signature.

mod api;

mod generics;
mod literals;
mod modules;
#[cfg(test)]
mod tests;

pub use api::{Api, Function, Owner, PublicType, last_word};

use crate::lang::draft::boundaries::{self, Choice};
use crate::lang::draft::{Compared, Draft, Parameter};
pub use generics::Instance;
use generics::first_argument;
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::{FnArg, Pat, ReceiverKind, ReturnType, Safety, Type};

/// How deep type aliases and type arguments are followed, since aliases may form a cycle.
const MAX_DEPTH: usize = 8;

/// How a call gets one of its arguments.
struct Argument {
    /// Rust text, in which `@` stands for the parameter's name.
    text: String,
    /// Empty if the argument is fixed, and so no parameter of the model.
    choices: Vec<Choice>,
}

impl Argument {
    fn parsed(choices: Vec<Choice>) -> Argument {
        Argument {
            text: "{@}".into(),
            choices,
        }
    }

    fn is_parsed(&self) -> bool {
        self.text == "{@}"
    }

    fn within(self, wrap: impl Fn(&str) -> String) -> Argument {
        Argument {
            text: wrap(&self.text),
            ..self
        }
    }
}

impl Draft {
    /// Fails with the reason why no call to the function can be drafted.
    pub fn of(function: &Function, api: &Api) -> Result<Draft, String> {
        let signature = &function.signature;
        if signature.asyncness.is_some() || matches!(signature.safety, Safety::Unsafe(_)) {
            return Err("it is `async` or `unsafe`".into());
        }
        let instance = Instance::of(function, api)
            .map_err(|name| format!("no known type meets the bounds of `{name}`"))?;
        let callee = instance
            .callee()
            .ok_or("it needs a type or a generic constant that cannot be named")?;
        let drafter = Drafter {
            function,
            api,
            instance,
        };
        let (mut arguments, mut parameters) = (Vec::new(), Vec::new());
        for (position, input) in signature.inputs.iter().enumerate() {
            let (name, kind) = named(position, input);
            let compared = Compared::find(&name, &function.body, api);
            let argument = drafter
                .argument(&drafter.instance.concrete(&kind), &compared, 0)
                .ok_or_else(|| {
                    format!(
                        "no values are known for `{name}`, of type `{}`",
                        kind.to_token_stream()
                    )
                })?;
            arguments.push(argument.text.replace('@', &name));
            if !argument.choices.is_empty() {
                parameters.push(Parameter::new(name, argument.choices, compared));
            }
        }
        if parameters.is_empty() {
            return Draft::new(callee, parameters);
        }
        let call = format!("{callee}({}){}", arguments.join(", "), drafter.observer()?);
        Draft::new(call, parameters)
    }
}

pub fn named(position: usize, input: &FnArg) -> (String, Type) {
    match input {
        FnArg::Typed(typed) => match &*typed.pat {
            Pat::Ident(name) => (name.ident.unraw().to_string(), (*typed.ty).clone()),
            _ => (format!("argument{}", position + 1), (*typed.ty).clone()),
        },
        FnArg::Receiver(receiver) => {
            let kind = match &receiver.kind {
                ReceiverKind::Reference(_, _, mutable) => syn::parse_quote!(& #mutable Self),
                ReceiverKind::Typed(_, kind) => (**kind).clone(),
                _ => syn::parse_quote!(Self),
            };
            ("self".into(), kind)
        }
    }
}

struct Drafter<'a> {
    function: &'a Function,
    api: &'a Api,
    instance: Instance<'a>,
}

impl Drafter<'_> {
    fn argument(&self, kind: &Type, compared: &Compared, depth: usize) -> Option<Argument> {
        let inner = |kind: &Type| self.argument(kind, compared, depth + 1);
        let text = || boundaries::primitive("str", compared).map(Argument::parsed);
        let list = |item: &Type| {
            let item = self
                .argument(item, &Compared::default(), depth + 1)
                .filter(Argument::is_parsed)?;
            Some(Argument::parsed(boundaries::lists(&item.choices, compared)))
        };
        let path = match kind {
            _ if depth > MAX_DEPTH => return None,
            Type::Paren(kind) => return inner(&kind.elem),
            Type::Reference(reference) => {
                let mutable = if reference.mutability.is_some() {
                    "mut "
                } else {
                    ""
                };
                return match (&*reference.elem, mutable) {
                    (Type::Slice(slice), "") if is_named(&slice.elem, "u8") => {
                        Some(text()?.within(|_| "{@ as &str}.as_bytes()".into()))
                    }
                    (Type::Slice(slice), _) => list(&slice.elem),
                    (kind, "") if is_named(kind, "str") || is_named(kind, "Path") => text(),
                    (kind, _) => Some(inner(kind)?.within(|text| format!("&{mutable}{text}"))),
                };
            }
            Type::ImplTrait(bounded) => {
                // Nothing else tells the compiler which type the value is to be parsed as.
                let kind = self.instance.meeting(&bounded.bounds)?;
                let (argument, spelt) = (inner(&kind)?, self.instance.spelt(&kind)?);
                return Some(argument.within(|text| match text {
                    "{@}" => format!("{{@ as {spelt}}}"),
                    "Default::default()" => format!("<{spelt}>::default()"),
                    _ => text.to_owned(),
                }));
            }
            Type::Path(path) => &path.path,
            _ => return None,
        };
        let name = last_word(path);
        match (&*name, first_argument(path)) {
            ("String" | "PathBuf", _) => text(),
            ("Vec", Some(item)) => list(item),
            ("IntoIter", Some(item)) => {
                let spelt = self.instance.spelt(item)?;
                Some(list(item)?.within(|_| format!("{{@ as Vec<{spelt}>}}.into_iter()")))
            }
            ("Option", Some(item)) => {
                let mut argument = inner(item).filter(Argument::is_parsed)?;
                argument.choices.insert(0, ("none".into(), String::new()));
                Some(argument)
            }
            _ if let Some(choices) = boundaries::primitive(&name, compared) => {
                Some(Argument::parsed(choices))
            }
            _ if let Some(alias) = self.api.aliases.get(&name) => inner(alias),
            _ => self.own_type(&name, compared),
        }
    }

    fn own_type(&self, name: &str, compared: &Compared) -> Option<Argument> {
        let own = self.api.type_named(name, &self.function.module)?;
        let path = &own.path;
        if !own.variants.is_empty() {
            let arms = own
                .variants
                .iter()
                .map(|variant| format!("{variant:?} => {path}::{variant}, "));
            return Some(Argument {
                text: format!(
                    "match {{@ as &str}} {{ {}_ => unreachable!() }}",
                    arms.collect::<String>()
                ),
                choices: own
                    .variants
                    .iter()
                    .map(|variant| (variant.clone(), variant.clone()))
                    .collect(),
            });
        }
        match ["FromStr", "Default"].map(|wanted| own.traits.contains(wanted)) {
            [true, _] => boundaries::primitive("str", compared).map(Argument::parsed),
            [_, true] => Some(Argument {
                text: "Default::default()".into(),
                choices: Vec::new(),
            }),
            _ => None,
        }
    }

    /// The method calls to append to the call, so that its result can be printed and compared.
    fn observer(&self) -> Result<&'static str, String> {
        let ReturnType::Type(_, kind) = &self.function.signature.output else {
            return Err("it returns nothing to compare".into());
        };
        let words = self.instance.concrete(kind).to_token_stream().to_string();
        let lacks_debug = |name: &&str| {
            self.api
                .type_named(name, &self.function.module)
                .is_some_and(|own| !own.traits.contains("Debug"))
        };
        match words.split(' ').find(lacks_debug) {
            Some(name) => Err(format!("its result, `{name}`, is not `Debug`")),
            None if words.starts_with("impl Iterator") => Ok(".take(1000).collect::<Vec<_>>()"),
            None if words.starts_with("impl") && words.contains("Display") => Ok(".to_string()"),
            None => Ok(""),
        }
    }
}

fn is_named(kind: &Type, name: &str) -> bool {
    matches!(kind, Type::Path(path) if last_word(&path.path) == name)
}
