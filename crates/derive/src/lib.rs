//! `#[derive(Key)]` for bloomline. Use it through bloomline's `derive` feature.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Fields, Type, parse_macro_input, parse_quote};

/// Makes a struct or an enum a `Key`, with a hash that is the same on every platform.
///
/// | type | is the same key as |
/// |---|---|
/// | a struct | the tuple of its fields, in order |
/// | a struct of one field | that field |
/// | a variant with no fields | its name, as text |
/// | a variant with fields | the tuple of its name, then its fields |
///
/// A `PhantomData` field does not count. A stored filter still finds a key after fields are renamed
/// or variants are reordered, but not after fields are reordered or a variant is renamed.
///
/// ```
/// use bloomline::{Key, KeyHash};
///
/// #[derive(Key)]
/// struct Visit { user: u64, page: String }
///
/// #[derive(Key)]
/// enum Event { Start, Click(u32, u32) }
///
/// assert_eq!(KeyHash::of(&Visit { user: 7, page: "/".into() }), KeyHash::of(&(7, "/")));
/// assert_eq!(KeyHash::of(&Event::Start), KeyHash::of("Start"));
/// assert_eq!(KeyHash::of(&Event::Click(1, 2)), KeyHash::of(&("Click", 1, 2)));
/// ```
#[proc_macro_derive(Key)]
pub fn derive_key(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    expand(parse_macro_input!(input)).unwrap_or_else(Error::into_compile_error).into()
}

/// One shape that a value can have: a struct, or a variant.
struct Case {
    pattern: TokenStream,
    /// A reference to each part of its key.
    parts: Vec<TokenStream>,
    /// The types of those parts.
    types: TokenStream,
}

fn is_phantom(ty: &Type) -> bool {
    matches!(ty, Type::Path(ty) if ty.path.segments.last().is_some_and(|last| last.ident == "PhantomData"))
}

fn mentions(tokens: TokenStream, name: &Ident) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(ident) => ident == *name,
        TokenTree::Group(group) => mentions(group.stream(), name),
        _ => false,
    })
}

impl Case {
    fn new(path: TokenStream, name: Option<String>, fields: &Fields) -> Self {
        let (members, types): (Vec<_>, Vec<_>) = (fields.members().zip(fields))
            .filter_map(|(member, field)| (!is_phantom(&field.ty)).then_some((member, &field.ty)))
            .unzip();
        let bindings = Vec::from_iter(types.iter().enumerate().map(|(index, ty)| {
            let binding = format_ident!("__part{index}", span = ty.span());
            quote_spanned!(ty.span()=> #binding)
        }));
        let pattern = quote!(#path { #(#members: ref #bindings,)* .. });
        let mut parts = Vec::from_iter(name.map(|name| quote!(#name)).into_iter().chain(bindings));
        if parts.is_empty() {
            parts.push(quote!(&()));
        }
        Self { pattern, parts, types: quote!(#(#types)*) }
    }

    fn hash(&self) -> TokenStream {
        match &self.parts[..] {
            [first, later @ ..] if !later.is_empty() => {
                quote!(__reading.hash_part(#first) #(.then(__reading.hash_part(#later)))*)
            }
            only => quote!(::bloomline::Key::key_hash_with(#(#only)*, __reading)),
        }
    }

    fn kinds(&self) -> TokenStream {
        let parts = &self.parts;
        quote!(::bloomline::Kinds::of_row([#(::bloomline::Key::key_kinds(#parts)),*]))
    }

    fn bytes(&self) -> TokenStream {
        match &self.parts[..] {
            [only] => quote!(::bloomline::Key::bytes_hint(#only)),
            _ => quote!(::core::option::Option::None),
        }
    }
}

fn expand(mut input: DeriveInput) -> syn::Result<TokenStream> {
    let cases = match &input.data {
        Data::Struct(data) => vec![Case::new(quote!(Self), None, &data.fields)],
        Data::Enum(data) => Vec::from_iter(data.variants.iter().map(|variant| {
            let name = &variant.ident;
            Case::new(quote!(Self::#name), Some(name.unraw().to_string()), &variant.fields)
        })),
        Data::Union(data) => {
            let message = "a union cannot derive `Key`, since its value is unknown";
            return Err(Error::new(data.union_token.span, message));
        }
    };
    let matching = |arm: fn(&Case) -> TokenStream| {
        let (patterns, arms) = (cases.iter().map(|case| &case.pattern), cases.iter().map(arm));
        quote!(match *self { #(#patterns => #arms,)* })
    };
    let (hash, kinds, bytes) = (matching(Case::hash), matching(Case::kinds), matching(Case::bytes));

    for parameter in input.generics.type_params_mut() {
        if cases.iter().any(|case| mentions(case.types.clone(), &parameter.ident)) {
            parameter.bounds.push(parse_quote!(::bloomline::Key));
        }
    }
    let (name, (parameters, arguments, bounds)) = (&input.ident, input.generics.split_for_impl());
    Ok(quote! {
        #[automatically_derived]
        impl #parameters ::bloomline::Key for #name #arguments #bounds {
            #[inline]
            fn key_hash(&self, __rule: ::bloomline::TextRule) -> ::bloomline::KeyHash {
                ::bloomline::Key::key_hash_with(self, ::core::convert::From::from(__rule))
            }

            #[inline]
            fn key_hash_with(&self, __reading: ::bloomline::Reading) -> ::bloomline::KeyHash {
                #hash
            }

            #[inline]
            fn key_kinds(&self) -> ::bloomline::Kinds {
                #kinds
            }

            #[inline]
            fn bytes_hint(&self) -> ::core::option::Option<&[u8]> {
                #bytes
            }
        }
    })
}
