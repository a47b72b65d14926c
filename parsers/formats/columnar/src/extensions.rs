//! Extension types that are not known here, whose stored values may mean something else than they seem to.

use arrow_schema::{Field, Fields};
use rowgate_sdk::{Output, Result, Warning, WarningCode};

use crate::columns;
use crate::period::Frequency;

/// Those that are converted, those whose storage says all, and the pickle, which is reported as active content.
const KNOWN: [&str; 9] = [
    columns::JSON,
    columns::UUID,
    columns::BOOL8,
    columns::PICKLE,
    "arrow.fixed_shape_tensor",
    "arrow.variable_shape_tensor",
    "arrow.timestamp_with_offset",
    "pandas.interval",
    "ogc.wkb",
];
/// GeoArrow's shapes, BigQuery's types, and the arrays of Hugging Face's datasets and of Ray.
const KNOWN_FAMILIES: [&str; 4] = ["geoarrow.", "google:sqlType:", "datasets.features.", "ray.data.arrow_tensor"];

pub fn warn_of_unknown(fields: &Fields, output: &mut Output) -> Result {
    for (column, field) in (1..).zip(fields) {
        if let Some(name) = first_unknown(field) {
            let message = format_args!(
                "column \"{:.60}\" has the extension type \"{name:.60}\", which is not known, so its values are given \
                 as they are stored; if they mean something else, cast the column to a plain type and export it again",
                field.name()
            );
            output.warn(Warning::new(WarningCode::Assumed, message).at_column(column))?;
        }
    }
    Ok(())
}

fn first_unknown(field: &Field) -> Option<&str> {
    let is_known = |name: &str| {
        KNOWN.contains(&name)
            || KNOWN_FAMILIES.iter().any(|family| name.starts_with(family))
            || Frequency::of(field).is_some()
    };
    let own = columns::extension(field).filter(|name| !is_known(name));
    own.or_else(|| columns::children(field.data_type()).into_iter().find_map(|child| first_unknown(child)))
}
