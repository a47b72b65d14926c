//! Small files that point at the targets. They are only written here, and never read outside wasm.

mod hdf5;

use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, RecordBatch};
use parquet::arrow::ArrowWriter;
use parquet::errors::ParquetError;
use parquet::file::metadata::ParquetMetaDataWriter;

pub use self::hdf5::external_storage;

pub const CSV: &str = "n\n1\n";

const PACKAGE: &str = "http://schemas.openxmlformats.org/package/2006";
const OFFICE: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const MAIN: &str = "http://schemas.openxmlformats.org/spreadsheetml/2006/main";

/// SpreadsheetML whose one cell is an external entity.
pub fn external_entity(url: &str) -> Vec<u8> {
    let space = "urn:schemas-microsoft-com:office:spreadsheet";
    let row = |text| format!(r#"<Row><Cell><Data ss:Type="String">{text}</Data></Cell></Row>"#);
    let sheet = format!(r#"<Worksheet ss:Name="a"><Table>{}{}</Table></Worksheet>"#, row("n"), row("&e;"));
    let entity = format!(r#"<!DOCTYPE Workbook [<!ENTITY e SYSTEM "{url}">]>"#);
    format!(r#"<?xml version="1.0"?>{entity}<Workbook xmlns="{space}" xmlns:ss="{space}">{sheet}</Workbook>"#).into()
}

/// The table of [`CSV`], with its cell taken from another workbook if there is a `link`.
pub fn workbook(link: Option<&str>) -> Vec<u8> {
    zip(&workbook_parts(link))
}

/// The macro's part is there and is declared, and holds no code.
pub fn workbook_with_a_macro() -> Vec<u8> {
    let mut parts = workbook_parts(None);
    let declared = r#"<Default Extension="bin" ContentType="application/vnd.ms-office.vbaProject"/><Override"#;
    parts[0].1 = parts[0].1.replace("<Override", declared);
    parts.push(("xl/vbaProject.bin", "not a real macro".into()));
    zip(&parts)
}

fn workbook_parts(link: Option<&str>) -> Vec<(&'static str, String)> {
    let links = |links: &[(&str, &str, &str)]| {
        let link = |(id, (kind, target, mode)): (usize, &(&str, &str, &str))| {
            format!(r#"<Relationship Id="r{id}" Type="{OFFICE}/{kind}" Target="{target}" TargetMode="{mode}"/>"#)
        };
        let links: String = links.iter().enumerate().map(link).collect();
        format!(r#"<Relationships xmlns="{PACKAGE}/relationships">{links}</Relationships>"#)
    };
    let part = |name: &str, content: &str| format!(r#"<{name} xmlns="{MAIN}" xmlns:r="{OFFICE}">{content}</{name}>"#);
    let formula = link.map_or("", |_| "<f>[1]a!A1</f>");
    let rows = format!(r#"<row><c t="inlineStr"><is><t>n</t></is></c></row><row><c>{formula}<v>1</v></c></row>"#);
    let kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml";
    let own = [("worksheet", "sheet.xml", "Internal"), ("externalLink", "link.xml", "Internal")];
    let mut parts = vec![
        (
            "[Content_Types].xml",
            format!(
                r#"<Types xmlns="{PACKAGE}/content-types"><Override PartName="/xl/workbook.xml" ContentType="{kind}"/></Types>"#
            ),
        ),
        ("_rels/.rels", links(&[("officeDocument", "xl/workbook.xml", "Internal")])),
        ("xl/workbook.xml", part("workbook", r#"<sheets><sheet name="a" sheetId="1" r:id="r0"/></sheets>"#)),
        ("xl/_rels/workbook.xml.rels", links(&own[..1 + usize::from(link.is_some())])),
        ("xl/sheet.xml", part("worksheet", &format!("<sheetData>{rows}</sheetData>"))),
    ];
    if let Some(url) = link {
        parts.push(("xl/link.xml", part("externalLink", r#"<externalBook r:id="r0"/>"#)));
        parts.push(("xl/_rels/link.xml.rels", links(&[("externalLinkPath", url, "External")])));
    }
    parts
}

/// With nothing compressed.
pub fn zip(members: &[(&str, String)]) -> Vec<u8> {
    const STORED: u8 = 0;
    archive(STORED, members.iter().map(|(name, content)| (*name, content.as_bytes(), content.as_bytes())))
}

/// The table of [`CSV`], and then 258 empty lines for each of the `runs`. A run takes 13 bits.
pub fn zip_bomb(runs: usize) -> Vec<u8> {
    const DEFLATE: u8 = 8;
    // One final block in the fixed code of RFC 1951: literals, then "258 bytes from 1 back", then the block's end.
    let literals: String = CSV.bytes().map(|byte| format!("{:08b}", byte + 0x30)).collect();
    let bits = format!("110{literals}{}0000000", "1100010100000".repeat(runs));
    let byte = |bits: &[u8]| bits.iter().rev().fold(0, |byte, bit| byte << 1 | (bit - b'0'));
    let (content, packed) =
        (CSV.to_owned() + &"\n".repeat(258 * runs), bits.as_bytes().chunks(8).map(byte).collect::<Vec<_>>());
    archive(DEFLATE, [("a.csv", content.as_bytes(), &packed[..])].into_iter())
}

/// Each member is a name, its content, and that as `method` packs it. By hand, so that the host links no zip library.
fn archive<'a>(method: u8, members: impl ExactSizeIterator<Item = (&'a str, &'a [u8], &'a [u8])>) -> Vec<u8> {
    let count = members.len();
    let (mut file, mut directory) = (Vec::new(), Vec::new());
    let numbers =
        |numbers: &[usize]| numbers.iter().flat_map(|number| (*number as u32).to_le_bytes()).collect::<Vec<_>>();
    for (name, content, packed) in members {
        let checksum = crc32fast::hash(content) as usize;
        // Version 2.0, no flags, the method, 1980-01-01; the last number is also the length of no extra field.
        let facts = [
            &[20, 0, 0, 0, method, 0, 0, 0, 0x21, 0][..],
            &numbers(&[checksum, packed.len(), content.len(), name.len()]),
        ]
        .concat();
        directory
            .extend([b"PK\x01\x02\x14\0", &facts[..], &[0; 10], &numbers(&[file.len()]), name.as_bytes()].concat());
        file.extend([b"PK\x03\x04", &facts[..], name.as_bytes(), packed].concat());
    }
    let end = numbers(&[0, count * 0x1_0001, directory.len(), file.len()]);
    [&file[..], &directory, b"PK\x05\x06", &end, &[0; 2]].concat()
}

/// The table of [`CSV`], whose column is said to lie in the file at `path` if there is one.
pub fn parquet(path: Option<&str>) -> Result<Vec<u8>, ParquetError> {
    let batch = RecordBatch::try_from_iter([("n", Arc::new(Int64Array::from(vec![1])) as ArrayRef)])?;
    let mut file = Vec::new();
    let mut writer = ArrowWriter::try_new(&mut file, batch.schema(), None)?;
    writer.write(&batch)?;
    let mut metadata = writer.close()?.into_builder();
    let Some(path) = path else { return Ok(file) };
    let mut groups = metadata.take_row_groups();
    for column in groups.iter_mut().flat_map(|group| group.columns_mut()) {
        *column = column.clone().into_builder().set_file_path(path.into()).build()?;
    }
    // Readers go by the last footer.
    ParquetMetaDataWriter::new(&mut file, &metadata.set_row_groups(groups).build()).finish()?;
    Ok(file)
}
