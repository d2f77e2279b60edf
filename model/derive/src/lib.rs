//! `#[derive(Rename)]`. The trait, and an example, are in `raftcheck_system`.

use heck::ToKebabCase;
use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Fields, parse_macro_input, parse_quote};

/// Renames and shows every field.
#[proc_macro_derive(Rename)]
pub fn derive_rename(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let mut input = parse_macro_input!(input as DeriveInput);
    let arms = match &input.data {
        Data::Struct(data) => vec![Arm::of(None, &data.fields)],
        Data::Enum(data) => (data.variants.iter())
            .map(|case| Arm::of(Some(&case.ident), &case.fields))
            .collect(),
        Data::Union(_) => {
            let error = syn::Error::new_spanned(&input.ident, "a union cannot be renamed");
            return error.into_compile_error().into();
        }
    };
    let system = system_crate();
    for parameter in input.generics.type_params_mut() {
        parameter.bounds.push(parse_quote!(#system::Rename));
        parameter.bounds.push(parse_quote!(::std::fmt::Debug));
    }
    let name = &input.ident;
    let (parameters, arguments, conditions) = input.generics.split_for_impl();
    let renames = arms.iter().map(Arm::rename);
    let shows = arms.iter().map(Arm::show);
    quote! {
        const _: () = {
            use #system::{Rename, Renaming, Shown};

            #[automatically_derived]
            impl #parameters Rename for #name #arguments #conditions {
                fn rename(&mut self, _to: Renaming<'_>) {
                    match *self { #(#renames)* }
                }

                fn show(&self) -> ::std::option::Option<Shown> {
                    match *self { #(#shows)* }
                }
            }
        };
    }
    .into()
}

/// The path of `raftcheck_system`. A variant's crate has it only through `raftcheck`.
fn system_crate() -> TokenStream {
    let named = |package| match crate_name(package).ok()? {
        FoundCrate::Name(name) => Some(format_ident!("{name}")),
        FoundCrate::Itself => None,
    };
    match (named("raftcheck"), named("raftcheck-system")) {
        (Some(raftcheck), None) => quote!(::#raftcheck::system),
        (_, Some(system)) => quote!(::#system),
        (None, None) => quote!(::raftcheck_system),
    }
}

/// A struct, or one case of an enum.
struct Arm<'a> {
    case: Option<&'a Ident>,
    fields: &'a Fields,
    /// The variable that each field is bound to.
    variables: Vec<Ident>,
}

impl<'a> Arm<'a> {
    fn of(case: Option<&'a Ident>, fields: &'a Fields) -> Self {
        let variables = (0..fields.len()).map(|place| format_ident!("field_{place}"));
        Self {
            case,
            fields,
            variables: variables.collect(),
        }
    }

    fn pattern(&self, binding: &TokenStream) -> TokenStream {
        let case = self.case.iter();
        let members = self.fields.members();
        let variables = &self.variables;
        quote!(Self #(::#case)* { #(#members: #binding #variables),* })
    }

    fn rename(&self) -> TokenStream {
        let pattern = self.pattern(&quote!(ref mut));
        let variables = &self.variables;
        quote!(#pattern => { #(Rename::rename(#variables, _to);)* })
    }

    fn show(&self) -> TokenStream {
        let pattern = self.pattern(&quote!(ref));
        let variables = &self.variables;
        let idents = self.fields.iter().flat_map(|field| &field.ident);
        let names = idents.map(|ident| ident.unraw().to_string());
        let mut shown = match (self.fields, &variables[..]) {
            (Fields::Unnamed(_), [only]) => quote!(Shown::of(#only)),
            (Fields::Unnamed(_), _) => quote!(Shown::List(vec![#(Shown::of(#variables)),*])),
            _ => quote!(Shown::record([#((#names, Shown::of(#variables))),*])),
        };
        if let Some(case) = self.case {
            let name = case.unraw().to_string().to_kebab_case();
            shown = quote!(Shown::case(#name, #shown));
        }
        quote!(#pattern => ::std::option::Option::Some(#shown),)
    }
}
