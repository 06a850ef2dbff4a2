//! Chooses concrete types for a function's generic parameters, and writes the path that calls it.

use std::collections::BTreeMap;

use itertools::Itertools;
use proc_macro2::{Group, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{
    GenericArgument, GenericParam, Generics, PathArguments, Type, TypeParamBound, WherePredicate,
    parse_quote,
};

use super::api::{Api, Function, last_word, type_name};

/// How deep the choice for one parameter may depend on those for others.
const MAX_DEPTH: usize = 8;

/// Traits that the types drafted here all have.
const AUTOMATIC: &str = "Sized Send Sync Unpin Any";
const COMMON: &str =
    "Clone Debug Display ToString ToOwned PartialEq PartialOrd Default FromStr Serialize";
const ARITHMETIC: &str = "Copy Add Sub Mul Div Rem Neg AddAssign SubAssign MulAssign DivAssign RemAssign \
    Sum Product Num NumCast Signed Zero One Bounded ToPrimitive FromPrimitive From";
/// The types to try for a generic parameter, in order, each with its traits.
const CANDIDATES: [(&str, &[&str]); 3] = [
    (
        "i32",
        &[
            COMMON,
            ARITHMETIC,
            "Eq Ord Hash Not BitAnd BitOr BitXor Shl Shr Binary LowerHex UpperHex PrimInt Integer CheckedAdd CheckedSub CheckedMul",
        ],
    ),
    ("f64", &[COMMON, ARITHMETIC, "Float Real"]),
    ("String", &[COMMON, "Eq Ord Hash"]),
];
/// Types that need no path.
const PRELUDE: &str = "bool char str String Vec Option f32 f64 \
    i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize";

fn is_among(names: &str, name: &str) -> bool {
    names.split(' ').contains(&name)
}

/// A function with a concrete type for each generic parameter.
pub struct Instance<'a> {
    function: &'a Function,
    api: &'a Api,
    /// By the parameter's name, with `Self` among them.
    types: BTreeMap<String, Type>,
}

impl<'a> Instance<'a> {
    /// Fails with the name of a parameter whose bounds no known type meets.
    pub fn of(function: &'a Function, api: &'a Api) -> Result<Self, String> {
        let mut instance = Instance {
            function,
            api,
            types: BTreeMap::new(),
        };
        let mut types = BTreeMap::new();
        for generic in instance.generics().flat_map(Generics::type_params) {
            let name = generic.ident.to_string();
            // A bound on a reference, such as `&'a T: IntoIterator`, is not worked out.
            let is_bounded_by_reference = instance.predicates().any(|bounded| {
                matches!(bounded.bounded_ty, Type::Reference(_))
                    && type_name(&bounded.bounded_ty) == name
            });
            let chosen = instance
                .choose(&instance.bounds_of(&name), &name, 0)
                .filter(|_| !is_bounded_by_reference);
            types.insert(name.clone(), chosen.ok_or(name)?);
        }
        instance.types = types;
        if let Some(owner) = &function.owner {
            instance
                .types
                .insert("Self".into(), instance.concrete(&owner.self_type));
        }
        Ok(instance)
    }

    /// With a small number for each generic constant of the `impl` block, such as a capacity.
    pub fn with_constants(mut self) -> Self {
        if let Some(owner) = &self.function.owner {
            for constant in owner.generics.const_params() {
                self.types
                    .insert(constant.ident.to_string(), Type::Verbatim(quote::quote!(3)));
            }
            self.types
                .insert("Self".into(), self.concrete(&owner.self_type));
        }
        self
    }

    /// Those of the `impl` block, then the function's own.
    fn generics(&self) -> impl Iterator<Item = &'a Generics> + use<'a> {
        let of_block = self.function.owner.iter().map(|owner| &owner.generics);
        of_block.chain([&self.function.signature.generics])
    }

    /// `name` is that of a parameter, or an associated type such as `I :: Item`.
    fn bounds_of(&self, name: &str) -> Vec<&'a TypeParamBound> {
        let declared = self.generics().flat_map(Generics::type_params);
        let declared = declared
            .filter(|generic| generic.ident == name)
            .flat_map(|generic| &generic.bounds);
        let required = self
            .predicates()
            .filter(|bounded| bounded.bounded_ty.to_token_stream().to_string() == name);
        declared
            .chain(required.flat_map(|bounded| &bounded.bounds))
            .collect()
    }

    /// The bounds on types in the `where` clauses.
    fn predicates(&self) -> impl Iterator<Item = &'a syn::PredicateType> + use<'a> {
        let clauses = self.generics().flat_map(|generics| &generics.where_clause);
        clauses
            .flat_map(|clause| &clause.predicates)
            .filter_map(|predicate| match predicate {
                WherePredicate::Type(bounded) => Some(bounded),
                _ => None,
            })
    }

    /// A type that meets the bounds of an `impl Trait` argument.
    pub fn meeting<'b>(
        &self,
        bounds: impl IntoIterator<Item = &'b TypeParamBound>,
    ) -> Option<Type> {
        self.choose(&Vec::from_iter(bounds), "", 0)
    }

    /// A type that meets `bounds`, which are those of the parameter `name`.
    fn choose(&self, bounds: &[&TypeParamBound], name: &str, depth: usize) -> Option<Type> {
        if depth > MAX_DEPTH {
            return None;
        }
        let traits = bounds.iter().filter_map(|bound| match bound {
            TypeParamBound::Trait(bound) => Some(&bound.path),
            _ => None,
        });
        let traits = traits.collect_vec();
        // A conversion or an iterator names the type itself.
        for path in &traits {
            let argument = first_argument(path);
            let item = || match argument {
                Some(item) => self.chosen_within(item, depth),
                None => self.choose(&self.bounds_of(&format!("{name} :: Item")), "", depth + 1),
            };
            return match (&*last_word(path), argument) {
                ("AsRef" | "Into" | "Borrow", Some(kind))
                    if is_among(
                        "str String Path PathBuf OsStr OsString Cow",
                        &type_name(kind),
                    ) =>
                {
                    Some(parse_quote!(String))
                }
                ("AsRef" | "Borrow", Some(Type::Slice(slice))) => {
                    let item = self.chosen_within(&slice.elem, depth)?;
                    Some(parse_quote!(Vec<#item>))
                }
                ("Into" | "TryInto" | "Borrow", Some(kind)) => self.chosen_within(kind, depth),
                ("IntoIterator", _) => item().map(|item| parse_quote!(Vec<#item>)),
                ("Iterator" | "DoubleEndedIterator" | "ExactSizeIterator", _) => {
                    item().map(|item| parse_quote!(IntoIter<#item>))
                }
                _ => continue,
            };
        }
        let traits = traits.into_iter().map(last_word).collect_vec();
        let usual = CANDIDATES
            .iter()
            .filter_map(|(name, _)| syn::parse_str(name).ok());
        let implementors = traits
            .iter()
            .flat_map(|name| self.api.implementors.get(name))
            .flatten();
        let mut candidates = usual.chain(
            implementors
                .filter(|kind| self.spelt(kind).is_some())
                .cloned(),
        );
        candidates.find(|kind| traits.iter().all(|name| self.implements(kind, name)))
    }

    /// The type for `kind`, which stands in a bound and may be a generic parameter itself.
    fn chosen_within(&self, kind: &Type, depth: usize) -> Option<Type> {
        let name = kind.to_token_stream().to_string();
        let is_generic = self
            .generics()
            .flat_map(Generics::type_params)
            .any(|generic| generic.ident == name);
        match kind {
            Type::ImplTrait(bounded) => {
                self.choose(&Vec::from_iter(&bounded.bounds), "", depth + 1)
            }
            Type::Reference(reference) if reference.mutability.is_none() => self
                .chosen_within(&reference.elem, depth)
                .map(|kind| parse_quote!(&#kind)),
            _ if is_generic => self.choose(&self.bounds_of(&name), &name, depth + 1),
            _ => Some(kind.clone()),
        }
    }

    fn implements(&self, kind: &Type, name: &str) -> bool {
        let own = type_name(kind);
        let mut implementors = self.api.implementors.get(name).into_iter().flatten();
        let like = match &*own {
            "f32" => "f64",
            own if own.starts_with(['i', 'u']) && is_among(PRELUDE, own) => "i32",
            own => own,
        };
        is_among(AUTOMATIC, name)
            || implementors.any(|other| type_name(other) == own)
            || self
                .api
                .type_named(&own, &self.function.module)
                .is_some_and(|own| own.traits.contains(name))
            || CANDIDATES.iter().any(|(known, traits)| {
                *known == like && traits.iter().any(|names| is_among(names, name))
            })
    }

    /// `kind` with the chosen types in place of the generic parameters, `Self` and `Self::Output`.
    pub fn concrete(&self, kind: &Type) -> Type {
        syn::parse2(self.substituted(kind.to_token_stream(), 0)).unwrap_or_else(|_| kind.clone())
    }

    fn substituted(&self, tokens: TokenStream, depth: usize) -> TokenStream {
        let (tokens, mut result) = (Vec::from_iter(tokens), TokenStream::new());
        let mut rest = &tokens[..];
        while let [first, after @ ..] = rest {
            rest = after;
            match first {
                TokenTree::Ident(name)
                    if name == "Self"
                        && depth < MAX_DEPTH
                        && let [
                            TokenTree::Punct(_),
                            TokenTree::Punct(_),
                            TokenTree::Ident(member),
                            after @ ..,
                        ] = rest
                        && let Some(owner) = &self.function.owner
                        && let Some(kind) = owner.associated_types.get(&member.to_string()) =>
                {
                    result.extend(self.substituted(kind.to_token_stream(), depth + 1));
                    rest = after;
                }
                TokenTree::Ident(name) if let Some(kind) = self.types.get(&name.to_string()) => {
                    kind.to_tokens(&mut result)
                }
                TokenTree::Group(group) => {
                    Group::new(group.delimiter(), self.substituted(group.stream(), depth))
                        .to_tokens(&mut result)
                }
                other => other.to_tokens(&mut result),
            }
        }
        result
    }

    /// A concrete type as code outside the library must write it; None if that is not known.
    pub fn spelt(&self, kind: &Type) -> Option<String> {
        match kind {
            Type::Reference(reference) => {
                let mutable = reference.mutability.map_or("", |_| "mut ");
                Some(format!("&{mutable}{}", self.spelt(&reference.elem)?))
            }
            Type::Slice(slice) => Some(format!("[{}]", self.spelt(&slice.elem)?)),
            Type::Path(path) => {
                let name = last_word(&path.path);
                let path_from_outside = match self.api.type_named(&name, &self.function.module) {
                    Some(own) => &own.path,
                    None if name == "IntoIter" => "std::vec::IntoIter",
                    None if is_among(PRELUDE, &name) => &name,
                    None => return None,
                };
                Some(format!(
                    "{path_from_outside}{}",
                    self.spelt_arguments(&path.path)?
                ))
            }
            _ => None,
        }
    }

    /// The `<…>` that ends `path`, without lifetimes, which are inferred.
    fn spelt_arguments(&self, path: &syn::Path) -> Option<String> {
        let PathArguments::AngleBracketed(list) = &path.segments.last()?.arguments else {
            return Some(String::new());
        };
        let arguments = list.args.iter().filter_map(|argument| match argument {
            GenericArgument::Lifetime(_) => None,
            GenericArgument::Type(kind) => Some(self.spelt(&self.concrete(kind))),
            GenericArgument::Const(syn::Expr::Lit(number)) => {
                Some(Some(number.to_token_stream().to_string()))
            }
            _ => Some(None),
        });
        let arguments: Vec<String> = arguments.collect::<Option<_>>()?;
        Some(if arguments.is_empty() {
            String::new()
        } else {
            format!("<{}>", arguments.join(", "))
        })
    }

    /// The function as a call names it, such as `<app::Square as app::Shape>::scaled::<i32>`.
    pub fn callee(&self) -> Option<String> {
        let Function {
            path,
            owner,
            signature,
            ..
        } = self.function;
        let mut callee = match owner {
            None => path.clone(),
            Some(owner) => {
                let self_type = match &owner.of_trait {
                    Some((path, written)) => format!(
                        "<{} as {path}{}>",
                        self.spelt(&self.types["Self"])?,
                        self.spelt_arguments(written)?
                    ),
                    None => self.spelt(&self.types["Self"])?.replacen('<', "::<", 1),
                };
                format!("{self_type}::{}", signature.ident)
            }
        };
        let arguments = signature
            .generics
            .params
            .iter()
            .filter_map(|generic| match generic {
                GenericParam::Lifetime(_) => None,
                GenericParam::Type(generic) => {
                    Some(self.spelt(&self.types[&generic.ident.to_string()]))
                }
                GenericParam::Const(_) => Some(None),
            });
        let arguments: Vec<String> = arguments.collect::<Option<_>>()?;
        if !arguments.is_empty() {
            callee += &format!("::<{}>", arguments.join(", "));
        }
        Some(callee)
    }
}

/// The first type between a path's angle brackets: the `T` of `Vec<T>` or `Iterator<Item = T>`.
pub fn first_argument(path: &syn::Path) -> Option<&Type> {
    let PathArguments::AngleBracketed(list) = &path.segments.last()?.arguments else {
        return None;
    };
    match list.args.first()? {
        GenericArgument::Type(kind) => Some(kind),
        GenericArgument::AssocType(named) => Some(&named.ty),
        _ => None,
    }
}
