//! The structures of the HDF5 file format, under the names that its specification gives them.

mod arrays;
pub mod attribute;
mod btree;
pub mod checksum;
mod chunk_index;
pub mod dataset;
pub mod datatype;
mod fields;
pub mod file;
pub mod filters;
mod fractal_heap;
pub mod global_heap;
pub mod links;
pub mod number;
pub mod object;
pub mod reader;
