//! The one XML reader: a streaming walk over a document, element by element.
//!
//! It never expands a declared entity or fetches anything, and it bounds the depth. A fault is reported only when the
//! walk reaches it, so all that comes before it can be searched. A format gives [`Settings`] with its own wording for
//! refusals, and matches names either without their prefix ([`LocalNames`]) or by their [`Namespace`].
//!
//! A spreadsheet's cell can take a hundred bytes of markup, so tags are split here, in place, and quick-xml gets only
//! the rare kinds of markup.

mod encoding;
mod escape;
mod namespace;
mod reader;
mod settings;
mod tag;
mod window;

pub use encoding::{transcode_as_declared, transcode_utf16};
pub use namespace::{LocalNames, Namespace};
pub use reader::{Element, Event, Observer, Reader};
pub use settings::{Fault, Leniency, Settings};
pub use tag::{Attribute, Tag, bytes_equal};
