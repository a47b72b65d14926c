//! What the names in an archive suggest. A name is only ever a label, never a path.

const DATA_EXTENSIONS: [&str; 24] = [
    "csv", "tsv", "tab", "psv", "json", "jsonl", "ndjson", "geojson", "xlsx", "xlsm", "xlsb", "xls", "ods", "parquet",
    "parq", "pq", "arrow", "arrows", "feather", "ipc", "gz", "gzip", "zst", "zstd",
];
/// Documents and code, and then what lies beside a shapefile's table, a dBase table or a statistical data set.
const OTHER_EXTENSIONS: [&str; 37] = [
    "md", "rst", "pdf", "doc", "docx", "rtf", "png", "jpg", "jpeg", "gif", "svg", "ini", "db", "log", "yml", "yaml",
    "xsd", "css", "js", "py", "md5", "sha256", "shp", "shx", "prj", "cpg", "sbn", "sbx", "qix", "dbt", "fpt", "mdx",
    "cdx", "sas7bcat", "sas", "do", "sps",
];
const DESCRIPTIONS: [&str; 12] = [
    "readme",
    "license",
    "licence",
    "copying",
    "notice",
    "changelog",
    "citation",
    "codebook",
    "manifest",
    "metadata",
    "datapackage",
    "schema",
];

/// How likely a member is to be the table that was meant, likeliest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likelihood {
    Data,
    Unknown,
    /// Such as `metadata.csv`: perhaps a table, but one about the others.
    Description,
    NoTable,
}

pub fn likelihood(name: &str) -> Likelihood {
    let file = name.rsplit(['/', '\\']).next().unwrap_or(name).to_ascii_lowercase();
    let (stem, extension) = file.rsplit_once('.').unwrap_or((&file, ""));
    let is_data = DATA_EXTENSIONS.contains(&extension);
    let is_description = DESCRIPTIONS.contains(&stem)
        || stem.starts_with("metadata_")
        || stem.ends_with("-metadata")
        || stem.replace(['_', '-', ' '], "").contains("readme");
    match (is_description, is_data) {
        (false, true) => Likelihood::Data,
        (true, true) => Likelihood::Description,
        (false, false) if !OTHER_EXTENSIONS.contains(&extension) => Likelihood::Unknown,
        _ => Likelihood::NoTable,
    }
}

/// What archivers and file managers add unasked.
pub fn is_hidden(name: &str) -> bool {
    let is_hidden = |part: &str| part == "__MACOSX" || part.starts_with('.') && part != "." && part != "..";
    name.split(['/', '\\']).any(is_hidden)
}

/// What the zip really is, if it is a document or a program. `mimetype` is the start of the entry of that name.
pub fn document_kind(names: &[&str], mimetype: &[u8]) -> Option<&'static str> {
    let has = |wanted: &str| names.iter().any(|name| name.eq_ignore_ascii_case(wanted));
    let any = |start: &str, end: &str| names.iter().any(|name| name.starts_with(start) && name.ends_with(end));
    let is_package = has("[Content_Types].xml");
    let open_document = mimetype.strip_prefix(b"application/vnd.oasis.opendocument.");
    Some(match open_document {
        Some(kind) if kind.starts_with(b"text") => "an OpenDocument text (odt)",
        Some(kind) if kind.starts_with(b"presentation") => "an OpenDocument presentation (odp)",
        Some(_) => "an OpenDocument file with no readable sheets",
        None if mimetype.starts_with(b"application/epub+zip") => "an e-book (epub)",
        None if is_package && any("word/", "") => "a Word document (docx)",
        None if is_package && any("ppt/", "") => "a PowerPoint presentation (pptx)",
        None if is_package && any("visio/", "") => "a Visio drawing (vsdx)",
        None if is_package && has("DataModel") => "a Power BI report (pbix)",
        None if is_package => "an Office package with no workbook in it",
        None if has("AndroidManifest.xml") => "an Android app (apk)",
        None if has("META-INF/MANIFEST.MF") || any("", ".class") => "a Java archive (jar)",
        None if any("Index/", ".iwa") => "an Apple Numbers, Pages or Keynote document",
        None if any("", ".dist-info/WHEEL") => "a Python package (whl)",
        None if any("", "/data.pkl") && any("", "/version") => "a PyTorch model, which is a pickle",
        None if !names.is_empty() && names.iter().all(|name| name.ends_with(".npy")) => "a NumPy archive (npz)",
        None => return None,
    })
}
