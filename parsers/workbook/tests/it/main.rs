//! The parser, run natively on workbooks that the tests make.

mod binary;
mod book;
mod cells;
mod container;
mod ods;
mod oracle;
mod sheets;
