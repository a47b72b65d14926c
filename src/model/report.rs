//! The report: a JSON result without its rows.

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use super::column::Type;
use super::matching::Matching;
use super::profile::Profile;
use super::range::Region;
use super::reject::Reject;
use super::tidy::{Suggestion, Tidied};
use super::warning::Warnings;

/// Guesses, spelt as the options that give the same rows.
pub type ReadAs = Map<String, Value>;

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct Report {
    pub file: FileFacts,
    pub parser: ParserFacts,
    pub via: Vec<Via>,
    pub tables: Vec<Entry>,
    pub members: Vec<Entry>,
    /// What `range` could choose.
    #[serde(default)]
    pub regions: Vec<Region>,
    /// False if a preview stopped before the end.
    pub complete: bool,
    /// Every file-wide guess, spelt as options: sent back, they give the same rows.
    #[schema(value_type = Object)]
    pub read_as: ReadAs,
    pub columns: Vec<ColumnFacts>,
    /// Present if the file's labels pass 2 MiB, so that later columns lack theirs here.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub labels_cut: bool,
    pub row_count: Option<u64>,
    pub reject_count: u64,
    /// The first hundred.
    pub rejects: Vec<Reject>,
    pub warnings: Warnings,
    /// Under a schema.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub matching: Option<Matching>,
    /// What `tidy` did.
    #[serde(default)]
    pub tidied: Vec<Tidied>,
    /// What it would do, if it was not given, and other tables that could be made of a JSON object.
    #[serde(default)]
    pub suggestions: Vec<Suggestion>,
    /// Under `cross_check`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cross_check: Option<CrossCheck>,
    /// In an import: the edits that matched nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Vec<Object>>)]
    pub unapplied_edits: Option<Vec<Value>>,
    /// In a review: the bad rows would have refused the file, so its other rows have not been kept.
    #[serde(skip)]
    pub awaits_mending: bool,
    pub usage: Usage,
}

impl Report {
    /// Whether the rows are those of joined members. `via` then ends in a pattern, which is no member's name.
    pub fn is_joined(&self) -> bool {
        let chosen = self.via.last().and_then(|archive| archive.member.as_ref());
        chosen.is_some_and(|chosen| self.members.iter().all(|member| member.name != *chosen))
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a report holds only strings and numbers")
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct FileFacts {
    pub name: Option<String>,
    /// The format that the rows were read from, inside any archives.
    pub format: String,
    pub bytes: u64,
    pub sha256: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct ParserFacts {
    pub name: String,
    pub version: String,
    pub sha256: String,
}

/// How far a second reader could judge the cells. A difference is the warning `readers_disagree`.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct CrossCheck {
    /// `calamine` or `the csv crate`, or null if there is none for this table.
    pub reader: Option<String>,
    /// How many filled cells were compared, titles and the header among them.
    pub cells: u64,
    /// Whether that was all of them.
    pub complete: bool,
    /// If not, why the first of the others was not compared.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub not_compared: Option<String>,
}

/// An archive that was opened on the way.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Via {
    pub format: String,
    pub member: Option<String>,
    /// The member's size, unpacked.
    pub bytes: u64,
    pub parser: ParserFacts,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Entry {
    pub name: String,
    pub position: usize,
    pub hidden: bool,
    pub selected: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct ColumnFacts {
    pub name: String,
    // Only its name is written, so whoever reads a report back must put it in again.
    #[serde(rename = "type", serialize_with = "type_name", deserialize_with = "any_type")]
    #[schema(schema_with = type_names)]
    pub kind: Type,
    /// Under `nested=native`, a json column's inner types, such as `list<float32>`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nested: Option<String>,
    pub nulls: u64,
    /// What `tidy` took from its cells or from its header, such as `€`, `%` or `kPa`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    /// What the file says that the column holds, as SPSS, Stata and SAS can.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// What its codes stand for: `{"1": "Agree"}`.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    #[schema(value_type = HashMap<String, String>)]
    pub value_labels: Map<String, Value>,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    #[schema(value_type = Object)]
    pub read_as: ReadAs,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile: Option<Box<Profile>>,
}

fn any_type<'d, D: Deserializer<'d>>(deserializer: D) -> Result<Type, D::Error> {
    IgnoredAny::deserialize(deserializer).map(|_| Type::default())
}

fn type_names() -> utoipa::openapi::Object {
    let names = Type::ONE_OF_EACH.map(Type::name);
    utoipa::openapi::ObjectBuilder::new().schema_type(utoipa::openapi::Type::String).enum_values(Some(names)).build()
}

fn type_name<S: Serializer>(kind: &Type, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(kind.name())
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, ToSchema)]
pub struct Usage {
    pub fuel: u64,
    pub memory_bytes: u64,
    pub milliseconds: u64,
}

impl Report {
    /// For a caller who may not read rows. Warnings and rejects still quote the cells that they are about.
    pub fn drop_samples(&mut self) {
        self.tidied.iter_mut().for_each(|tidied| tidied.example = None);
        self.matching.iter_mut().for_each(Matching::drop_samples);
        for column in &mut self.columns {
            column.value_labels.clear();
            column.profile = None;
        }
    }
}
