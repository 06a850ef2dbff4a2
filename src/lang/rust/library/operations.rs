//! The ways to call a crate's public functions and to make its types, each as a test and as the driver write it.
//!
//! Types are told by their names alone, so some operations do not compile, and are then left out.

use itertools::Itertools;
use quote::ToTokens;
use syn::{
    Fields, GenericArgument, Item, PathArguments, ReturnType, Safety, Type, Visibility, parse_quote,
};

use crate::lang::rust::draft::{Api, Function, Instance, Owner, PublicType, last_word, named};
use crate::suggest::source::filled;
use crate::suggest::{Kind, Operation, Parameter};

/// The note of an operation whose result's `Debug` text is a literal of its type.
pub const PLAIN: &str = "plain";
/// Aliases may form a cycle.
const MAX_DEPTH: usize = 8;
const COLLECTED: &str = ".take(100).collect::<Vec<_>>()";
const DURATION: &str = "std::time::Duration";
const TIME: &str = "std::time::SystemTime";
const RANGE: &str = "std::ops::Range<usize>";

/// Each has its closure for the driver's table as its id.
pub fn of(api: &Api) -> Vec<Operation> {
    let (mut all, types) = (
        Vec::new(),
        Vec::from_iter(api.types().filter_map(as_function)),
    );
    // A crate's own `Duration` may stand beside the standard one.
    for prefers_own in [true, false] {
        let reader = |function| {
            let instance = Instance::of(function, api).ok()?.with_constants();
            Some(Reader {
                function,
                api,
                instance,
                prefers_own,
            })
        };
        all.extend(
            api.functions
                .iter()
                .filter_map(|own| reader(own)?.calls())
                .flatten(),
        );
        for (function, item) in &types {
            all.extend(
                reader(function)
                    .and_then(|own| own.of_type(item))
                    .into_iter()
                    .flatten(),
            );
        }
    }
    let number = |kind: &str, most| Argument {
        read: format!("m.parse::<{kind}>()?"),
        ..Argument::new(Kind::Integer(0, most), "{}", "")
    };
    let standard = [
        (
            DURATION,
            "std::time::Duration::new({0}, {1})",
            vec![number("u64", u64::MAX.into()), number("u32", 999_999_999)],
        ),
        (
            TIME,
            "std::time::UNIX_EPOCH + std::time::Duration::new({0}, {1})",
            vec![number("u64", 1 << 38), number("u32", 999_999_999)],
        ),
        (RANGE, "{0}..{1}", vec![number("usize", 99); 2]),
    ];
    all.extend(
        standard.map(|(kind, code, arguments)| {
            operation("", code, &arguments, Some(kind.into()), false)
        }),
    );
    all.into_iter().unique_by(|own| own.id.clone()).collect()
}

/// A method of the type, so that its generic parameters are chosen as any other's.
fn as_function<'a>(
    (module, public): (&Vec<String>, &'a PublicType),
) -> Option<(Function, &'a Item)> {
    let (name, generics) = match &public.declared {
        Item::Struct(own) => (&own.ident, &own.generics),
        Item::Enum(own) => (&own.ident, &own.generics),
        _ => return None,
    };
    let arguments = generics.split_for_impl().1;
    let owner = Owner {
        generics: generics.clone(),
        self_type: parse_quote!(#name #arguments),
        of_trait: None,
        associated_types: Default::default(),
    };
    let function = Function {
        path: String::new(),
        module: module.clone(),
        owner: Some(owner),
        signature: parse_quote!(fn own()),
        body: parse_quote!({}),
    };
    Some((function, &public.declared))
}

#[derive(Clone)]
struct Argument {
    parameter: Parameter,
    /// The driver's expression for it, with `m` as its machine.
    read: String,
    /// It is an earlier result that is only borrowed, and is put back after the call.
    is_lent: bool,
}

impl Argument {
    fn new(kind: Kind, written: &str, read: &str) -> Argument {
        Argument {
            parameter: Parameter::new(kind, written),
            read: read.to_owned(),
            is_lent: false,
        }
    }

    fn object(of: &str, written: &str, kind: fn(String) -> Kind) -> Argument {
        Argument {
            is_lent: true,
            ..Argument::new(kind(of.into()), written, &format!("m.take::<{of}>()?"))
        }
    }

    /// `{}` in `around` stands for it.
    fn within(mut self, around: &str) -> Argument {
        self.parameter.written = around.replace("{}", &self.parameter.written);
        self.read = around.replace("{}", &self.read);
        self
    }
}

fn operation(
    path: &str,
    code: &str,
    arguments: &[Argument],
    gives: Option<String>,
    is_plain: bool,
) -> Operation {
    let passed = |(at, own): (usize, &Argument)| {
        if own.is_lent {
            own.parameter.written.replace("{}", &format!("a{at}.1"))
        } else {
            format!("a{at}")
        }
    };
    let call = filled(
        code,
        &Vec::from_iter(arguments.iter().enumerate().map(passed)),
    );
    let reads = arguments
        .iter()
        .enumerate()
        .map(|(at, own)| format!("let mut a{at} = {};", own.read))
        .join("");
    let lent = arguments
        .iter()
        .positions(|own| own.is_lent)
        .map(|at| format!("m.put_back(a{at});"))
        .join("");
    let keep = gives
        .as_ref()
        .map_or(String::new(), |of| format!("m.keep::<{of}>(r);"));
    Operation {
        path: path.to_owned(),
        id: format!(
            "|m| {{ {reads} let seen = {{ let r = {call}; let seen = Looked(&r).seen(); {keep} seen }}; {lent} Some(seen) }}"
        ),
        code: code.to_owned(),
        parameters: arguments.iter().map(|own| own.parameter.clone()).collect(),
        gives: gives.into_iter().collect(),
        note: if is_plain { PLAIN } else { "" }.to_owned(),
        is_partial: code.ends_with(".unwrap()"),
    }
}

fn scalar(name: &str) -> Option<Kind> {
    let bits = match name.get(1..)? {
        "size" => Some(64),
        bits => bits
            .parse::<u32>()
            .ok()
            .filter(|bits| (8..=128).contains(bits)),
    };
    Some(match (name, &name[..1], bits) {
        ("bool", ..) => Kind::Boolean,
        ("char", ..) => Kind::Character,
        ("f32" | "f64", ..) => Kind::Float,
        (_, "u", Some(bits)) => Kind::Integer(0, i128::MAX >> 127u32.saturating_sub(bits)),
        (_, "i", Some(bits)) => Kind::Integer(i128::MIN >> (128 - bits), i128::MAX >> (128 - bits)),
        _ => return None,
    })
}

fn name_of(kind: &Type) -> String {
    match kind {
        Type::Path(path) => last_word(&path.path),
        _ => String::new(),
    }
}

fn type_arguments(kind: &Type) -> Vec<&Type> {
    let Type::Path(path) = kind else {
        return Vec::new();
    };
    let Some(PathArguments::AngleBracketed(list)) =
        path.path.segments.last().map(|last| &last.arguments)
    else {
        return Vec::new();
    };
    list.args
        .iter()
        .filter_map(|own| {
            if let GenericArgument::Type(kind) = own {
                Some(kind)
            } else {
                None
            }
        })
        .collect()
}

struct Reader<'a> {
    function: &'a Function,
    api: &'a Api,
    instance: Instance<'a>,
    prefers_own: bool,
}

impl Reader<'_> {
    /// The type's full name, if programs pass such values from step to step.
    fn object(&self, kind: &Type) -> Option<String> {
        let name = name_of(kind);
        let own = || {
            self.api
                .type_named(&name, &self.function.module)
                .and(self.instance.spelt(kind))
        };
        let standard = || {
            [DURATION, TIME, RANGE].into_iter().find(|own| {
                own.split([':', '<'])
                    .any(|word| word.len() > 4 && word != "usize" && name.ends_with(word))
            })
        };
        if self.prefers_own {
            own().or(standard().map(str::to_owned))
        } else {
            standard().map(str::to_owned).or_else(own)
        }
    }

    fn has(&self, kind: &Type, wanted: &str) -> bool {
        self.api
            .type_named(&name_of(kind), &self.function.module)
            .is_some_and(|own| own.traits.contains(wanted))
    }

    fn argument(&self, kind: &Type, depth: usize) -> Option<Argument> {
        let inner = |kind| self.argument(kind, depth + 1).filter(|own| !own.is_lent);
        let text = || Argument::new(Kind::Text, "{}", "m.text()?");
        let list = |item, written: &str, after: &str| {
            let Argument {
                parameter, read, ..
            } = inner(item)?;
            Some(Argument::new(
                Kind::List(parameter.into()),
                written,
                &after.replace("{}", &format!("m.list(|m| Some({read}))?")),
            ))
        };
        let name = name_of(kind);
        Some(match (kind, &*name, &type_arguments(kind)[..]) {
            _ if depth > MAX_DEPTH => return None,
            (Type::Reference(to), ..) => match (&*to.elem, to.mutability.is_some()) {
                (Type::Slice(of), false) if name_of(&of.elem) == "u8" => {
                    text().within("{}.as_bytes()")
                }
                (Type::Slice(of), false) => list(&of.elem, "&[{}]", "&*{}.leak()")?,
                (Type::Slice(of), true) => list(&of.elem, "&mut [{}]", "{}.leak()")?,
                (to, false) if name_of(to) == "str" => text(),
                (to, false) if let Some(of) = self.object(to) => {
                    Argument::object(&of, "&{}", Kind::Object)
                }
                (to, true) if let Some(of) = self.object(to) => {
                    Argument::object(&of, "&mut {}", Kind::Mutable)
                }
                (to, is_mutable) => inner(to)?.within(if is_mutable { "&mut {}" } else { "&{}" }),
            },
            (Type::ImplTrait(bounded), ..) => inner(&self.instance.meeting(&bounded.bounds)?)?,
            (_, "String", _) => text().within("String::from({})"),
            (_, "Cow" | "Box", [of]) if name_of(of) == "str" => text().within("{}.into()"),
            (_, "Box", [of]) => inner(of)?.within("Box::new({})"),
            (_, "Vec", [item]) => list(item, "vec![{}]", "{}")?,
            (_, "IntoIter", [item]) => list(item, "vec![{}].into_iter()", "{}.into_iter()")?,
            (_, "Option", [of]) => {
                let Argument {
                    parameter, read, ..
                } = inner(of)?;
                let some = Parameter::new(parameter.kind, format!("Some({})", parameter.written));
                Argument::new(
                    Kind::Either(vec![some, Parameter::new(Kind::Absent, "None")]),
                    "{}",
                    &format!("m.option(|m| Some({read}))?"),
                )
            }
            _ if let Some(own) = scalar(&name) => {
                Argument::new(own, "{}", &format!("m.parse::<{name}>()?"))
            }
            _ if let Some(of) = self.object(kind) => Argument::new(
                Kind::Object(of.clone()),
                "{}",
                &format!("m.take::<{of}>()?.1"),
            ),
            _ => self.argument(self.api.aliases.get(&name)?, depth + 1)?,
        })
    }

    fn calls(&self) -> Option<Vec<Operation>> {
        let Function {
            signature,
            owner,
            path,
            ..
        } = self.function;
        if signature.asyncness.is_some() || matches!(signature.safety, Safety::Unsafe(_)) {
            return None;
        }
        let kinds = signature
            .inputs
            .iter()
            .map(|input| self.instance.concrete(&named(0, input).1));
        let mut arguments: Vec<Argument> = kinds
            .map(|kind| self.argument(&kind, 0))
            .collect::<Option<_>>()?;
        let is_inherent = owner.as_ref().is_some_and(|own| own.of_trait.is_none());
        let code = if is_inherent
            && signature.receiver().is_some()
            && signature.generics.type_params().next().is_none()
        {
            arguments[0].parameter.written = "{}".into();
            format!("{{0}}.{}({{..}})", signature.ident)
        } else {
            format!("{}({{..}})", self.instance.callee()?)
        };
        let returns = match &signature.output {
            ReturnType::Type(_, kind) => self.instance.concrete(kind),
            ReturnType::Default => parse_quote!(()),
        };
        let of_type = owner.as_ref().map(|own| name_of(&own.self_type) + "::");
        let path = format!(
            "{}{}",
            of_type.unwrap_or_default(),
            path.rsplit("::").next()?
        );
        let wrapped = match (&*name_of(&returns), &type_arguments(&returns)[..]) {
            ("Option", &[some]) => vec![(".unwrap()", some)],
            ("Result", &[ok, error]) => vec![(".ok().unwrap()", ok), (".err().unwrap()", error)],
            ("Result", &[ok]) => {
                let error = self
                    .api
                    .aliases
                    .get("Result")
                    .and_then(|alias| type_arguments(alias).get(1).copied());
                [(".ok().unwrap()", ok)]
                    .into_iter()
                    .chain(error.map(|own| (".err().unwrap()", own)))
                    .collect()
            }
            _ => Vec::new(),
        };
        let mut all = self.results(&path, &code, &arguments, &returns);
        for (unwrapping, kind) in wrapped {
            let inner = self
                .results(&path, &format!("{code}{unwrapping}"), &arguments, kind)
                .into_iter();
            let is_useful = |own: &Operation| !own.gives.is_empty() || !own.is_partial;
            all.extend(inner.filter(is_useful).map(|own| Operation {
                is_partial: true,
                ..own
            }));
        }
        Some(all)
    }

    /// The call, and the call with what looks into a result that cannot be kept.
    fn results(
        &self,
        path: &str,
        code: &str,
        arguments: &[Argument],
        kind: &Type,
    ) -> Vec<Operation> {
        let written = kind.to_token_stream().to_string();
        let may_borrow = arguments.iter().any(|own| own.is_lent) && written.contains("'_");
        let gives = self.object(kind).filter(|_| !may_borrow);
        let is_plain = scalar(&name_of(kind)).is_some()
            || written == "String"
            || written.ends_with(" str") && written.starts_with('&');
        let is_a = |wanted| {
            gives.is_none()
                && (self.has(kind, wanted)
                    || written.starts_with("impl") && written.contains(wanted))
        };
        let looks = [
            is_a("Iterator").then_some(COLLECTED),
            is_a("Display").then_some(".to_string()"),
        ];
        let looks = looks.into_iter().flatten().map(|look| {
            operation(
                path,
                &format!("{code}{look}"),
                arguments,
                None,
                look != COLLECTED,
            )
        });
        let looks = Vec::from_iter(looks);
        [operation(path, code, arguments, gives, is_plain)]
            .into_iter()
            .chain(looks)
            .collect()
    }

    /// The literals of a type, and the uses of its standard traits.
    fn of_type(&self, item: &Item) -> Option<Vec<Operation>> {
        let kind = self.instance.concrete(&parse_quote!(Self));
        let (of, name) = (self.instance.spelt(&kind)?, name_of(&kind));
        let path = of.replacen('<', "::<", 1);
        let literals = match item {
            Item::Enum(own) => own
                .variants
                .iter()
                .map(|own| (format!("{path}::{}", own.ident), &own.fields))
                .collect(),
            Item::Struct(own)
                if own
                    .fields
                    .iter()
                    .all(|own| matches!(own.vis, Visibility::Public(_))) =>
            {
                vec![(path.clone(), &own.fields)]
            }
            _ => Vec::new(),
        };
        let literal = |(head, fields): (String, &Fields)| {
            let arguments = fields
                .iter()
                .map(|field| self.argument(&self.instance.concrete(&field.ty), 0));
            let mut named = fields
                .iter()
                .flat_map(|own| &own.ident)
                .enumerate()
                .map(|(at, name)| format!("{name}: {{{at}}}"));
            let code = match fields {
                Fields::Named(_) => format!("{head} {{ {} }}", named.join(", ")),
                Fields::Unnamed(_) => format!("{head}({{..}})"),
                Fields::Unit => head,
            };
            Some(operation(
                "",
                &code,
                &arguments.collect::<Option<Vec<_>>>()?,
                Some(of.clone()),
                false,
            ))
        };
        let mut all = Vec::from_iter(literals.into_iter().filter_map(literal));
        let (lent, changed) = (
            Argument::object(&of, "{}", Kind::Object),
            Argument::object(&of, "{}", Kind::Mutable),
        );
        let (default, collected) = (
            format!("{path}::default()"),
            format!("{{0}}.by_ref(){COLLECTED}"),
        );
        let uses = [
            ("Default", "default", &*default, vec![], true),
            ("Clone", "clone", "{0}.clone()", vec![lent.clone()], true),
            (
                "Debug",
                "fmt",
                r#"format!("{:?}", {0})"#,
                vec![lent.clone()],
                false,
            ),
            (
                "Display",
                "fmt",
                "{0}.to_string()",
                vec![lent.clone()],
                false,
            ),
            (
                "Display",
                "fmt",
                r#"format!("{:24}", {0})"#,
                vec![lent.clone()],
                false,
            ),
            (
                "Display",
                "fmt",
                r#"format!("{:*^24}", {0})"#,
                vec![lent.clone()],
                false,
            ),
            (
                "Display",
                "fmt",
                r#"format!("{:>12}", {0})"#,
                vec![lent.clone()],
                false,
            ),
            (
                "Error",
                "source",
                "std::error::Error::source(&{0}).map(|own| own.to_string())",
                vec![lent.clone()],
                false,
            ),
            (
                "Deref",
                "deref",
                r#"format!("{:?}", &*{0})"#,
                vec![lent],
                false,
            ),
            (
                "Iterator",
                "next",
                "{0}.next()",
                vec![changed.clone()],
                false,
            ),
            ("Iterator", "next", &collected, vec![changed.clone()], false),
            (
                "DoubleEndedIterator",
                "next_back",
                "{0}.next_back()",
                vec![changed],
                false,
            ),
        ];
        all.extend(uses.into_iter().filter(|own| self.has(&kind, own.0)).map(
            |(_, method, code, arguments, is_kept)| {
                let is_text = code.starts_with("format!") || code == "{0}.to_string()";
                operation(
                    &format!("{name}::{method}"),
                    code,
                    &arguments,
                    is_kept.then(|| of.clone()),
                    is_text,
                )
            },
        ));
        Some(all)
    }
}
