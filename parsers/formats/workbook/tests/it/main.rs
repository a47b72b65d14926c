//! The parser, run natively on workbooks that the tests make.

mod areas;
mod binary;
mod book;
mod cells;
mod container;
mod damage;
mod docx;
mod formulas;
mod ods;
mod oracle;
mod sheets;
