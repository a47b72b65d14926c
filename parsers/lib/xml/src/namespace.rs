//! Namespaces. A prefix is the writer's free choice, so only what it is bound to counts.

use crate::tag::bytes_equal;

/// Keeps the search for a prefix short. Real files have about a dozen.
const MAX_BINDINGS: usize = 100;

/// The namespaces that a format knows, usually as an enum. The default stands for all others, and for none.
pub trait Namespace: Copy + Default + Eq {
    /// False spares the reader the search for `xmlns` attributes.
    const IS_TRACKED: bool = true;

    fn from_uri(uri: &str) -> Self;
}

/// For formats whose names are matched without their prefix, because writers bind it to several URIs or to none.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct LocalNames;

impl Namespace for LocalNames {
    const IS_TRACKED: bool = false;

    fn from_uri(_: &str) -> Self {
        Self
    }
}

/// The prefixes in scope that name a known namespace or hide one, outermost first.
#[derive(Default)]
pub(crate) struct Bindings<N>(Vec<Binding<N>>);

struct Binding<N> {
    prefix: String,
    namespace: N,
    /// Of the element that declared it.
    depth: u64,
}

impl<N: Namespace> Bindings<N> {
    pub fn bind(&mut self, prefix: &str, uri: &str, depth: u64) -> Result<(), &'static str> {
        let namespace = N::from_uri(uri);
        if namespace != self.resolve(prefix.as_bytes()) {
            self.0.push(Binding { prefix: prefix.into(), namespace, depth });
        }
        if self.0.len() > MAX_BINDINGS { Err("it declares too many XML namespaces") } else { Ok(()) }
    }

    /// Forgets what the element at this depth declared.
    pub fn leave(&mut self, depth: u64) {
        while self.0.pop_if(|binding| binding.depth == depth).is_some() {}
    }

    pub fn resolve(&self, prefix: &[u8]) -> N {
        let innermost = self.0.iter().rfind(|binding| bytes_equal(binding.prefix.as_bytes(), prefix));
        innermost.map_or(N::default(), |binding| binding.namespace)
    }
}
