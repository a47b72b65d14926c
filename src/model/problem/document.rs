//! A problem as callers get it, and as a refused job keeps it.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Code, Problem};
use crate::model::limits::Limit;
use crate::model::matching::Matching;
use crate::model::reject::Reject;
use crate::model::remedy::Remedy;
use crate::model::report::Entry;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = Problem, description = "A refusal, by RFC 9457. `code` is stable; `detail` gives the cause and the remedy.")]
pub struct Document {
    #[serde(rename = "type")]
    pub kind: String,
    pub title: String,
    pub status: u16,
    pub code: Code,
    pub detail: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<Limit>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<String>,
    /// Where members are joined, the one that was being read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub member: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reject_count: Option<u64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rejects: Vec<Reject>,
    /// The options under which the file might be read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub remedies: Vec<Remedy>,
    /// Those that had been found when the file was refused.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tables: Vec<Entry>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<Entry>,
    /// For a file that does not match its schema.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub matching: Option<Matching>,
}

impl Problem {
    pub fn to_document(&self) -> Document {
        let code = self.code();
        let (_, title) = code.status_and_title();
        Document {
            kind: format!("urn:rowgate:problem:{code}"),
            title: title.into(),
            status: self.status(),
            code,
            detail: self.detail(),
            limit: self.limit(),
            row: self.row,
            column: self.column.clone(),
            member: self.member.clone(),
            reject_count: self.bad_rows.as_ref().map(|bad| bad.count),
            rejects: self.bad_rows.as_ref().map(|bad| bad.first.clone()).unwrap_or_default(),
            remedies: self.remedies.clone(),
            tables: self.tables.clone(),
            members: self.members.clone(),
            matching: self.matching.clone(),
        }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(&self.to_document()).expect("a problem holds only strings and numbers") + "\n"
    }
}
