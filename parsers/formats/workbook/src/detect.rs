//! Tells a workbook, sound or broken, from the other files that share its signature.

use rowgate_sdk::{Error, Input, Options, Output, Result};
use rowgate_xml::Leniency;
use rowgate_zip::{Directory, normalize_name};

use crate::compound::{self, Compound};
use crate::container::{Container, zip_refusal};
use crate::findings::{self, Findings};
use crate::package::{self, ContentTypes, ROOT_RELATIONSHIPS};
use crate::survey::Survey;
use crate::xls::{self, Xls};
use crate::xlsb::Xlsb;
use crate::xlsx::Xlsx;
use crate::{docx, ods, sheets};

const ZIPPED_FORMATS: [&str; 4] = ["xlsx", "xlsm", "xlsb", "ods"];
const ZIPPED_EXTENSIONS: [&str; 7] = ["xlsx", "xltx", "xlsm", "xltm", "xlsb", "ods", "ots"];
const USUAL_MAIN_PARTS: [&str; 2] = ["xl/workbook.xml", "xl/workbook.bin"];

const OLD_WORD: &str = "a Word document in the old format (doc)";
const POWERPOINT: &str = "a PowerPoint presentation";
const VISIO: &str = "a Visio drawing";

pub fn read(input: Input, options: &Options, output: &mut Output) -> Result {
    let head = input.bytes_at(0, 8);
    let (stream, findings) = if head == compound::SIGNATURE {
        open_compound(&input.bytes_at(0, usize::MAX), options)?
    } else if xls::is_bare_stream(&head) {
        (input.bytes_at(0, usize::MAX), Findings::new())
    } else if head.starts_with(b"\x09") {
        return Err(Error::Declined);
    } else {
        return read_zip(input, options, output);
    };
    sheets::read(&mut Xls::open(stream, findings, options, output)?, options, output)
}

/// The workbook stream, and what lies around it.
fn open_compound(file: &[u8], options: &Options) -> Result<(Vec<u8>, Findings)> {
    let compound = Compound::open(file, options.limits.entries)?;
    if compound.root_streams().any(|node| matches!(node.name.as_str(), "encryptedpackage" | "\tdrmcontent")) {
        return Err(Error::encrypted("the file is an encrypted Office document; save it without a password"));
    }
    // A file saved for two versions of Excel has both, and the first is the newer.
    for name in ["workbook", "book"] {
        if let Some(stream) = compound.stream(name)? {
            return Ok((stream, xls::in_storages(&compound)));
        }
    }
    let kind = compound.root_streams().find_map(|node| match node.name.as_str() {
        "worddocument" => Some(OLD_WORD),
        "powerpoint document" => Some(POWERPOINT),
        "visiodocument" => Some(VISIO),
        "__properties_version1.0" => Some("an Outlook message"),
        "wksssworkbook" => Some("a Microsoft Works spreadsheet"),
        "nativecontent_main" | "perfectoffice_main" => Some("a Quattro Pro or WordPerfect file"),
        // The mark that an installer puts before the names of its tables.
        name if name.starts_with('\u{4840}') => Some("a Windows installer (msi)"),
        _ => None,
    });
    Err(no_workbook(kind.unwrap_or("an OLE compound file with no workbook in it")))
}

fn read_zip(input: Input, options: &Options, output: &mut Output) -> Result {
    let directory = match Directory::read(input.clone()) {
        Ok(directory) => directory,
        Err(fault) if is_claimed(options) || starts_like_workbook(&input) => return Err(zip_refusal(fault)),
        Err(_) => return Err(Error::Declined),
    };
    let has_any = |wanted: &[&str]| directory.names().any(|name| wanted.contains(&normalize_name(&name).as_str()));
    if has_any(&[ROOT_RELATIONSHIPS, USUAL_MAIN_PARTS[0], USUAL_MAIN_PARTS[1]]) {
        let is_word = !has_any(&USUAL_MAIN_PARTS) && directory.names().any(|name| name.starts_with("word/"));
        let outcome = Container::open(directory, options.limits).and_then(|zip| read_package(zip, options, output));
        if is_word { outcome.map_err(docx::reword) } else { outcome }
    } else if has_any(&["mimetype", "content.xml"]) {
        ods::parse(Container::open(directory, options.limits)?, options, output)
    } else {
        Err(Error::Declined)
    }
}

fn read_package(mut container: Container, options: &Options, output: &mut Output) -> Result {
    let relationships = package::relationships(&mut container, "")?;
    let usual = USUAL_MAIN_PARTS.into_iter().find(|part| container.has(part));
    let main = package::target_of(&relationships, "officedocument").or(usual).ok_or(Error::Declined)?;
    let types = ContentTypes::read(&mut container)?;
    let content_type = types.of(main);
    let root = container.xml_with(main, Leniency::Search).map(|xml| xml.name().to_owned());
    let says_binary = main == USUAL_MAIN_PARTS[1] || content_type.contains("ms-excel.sheet.binary");
    let is_binary = match root.as_deref() {
        Ok("workbook") => false,
        Ok("document") => {
            let survey = Survey::of(&mut container, &types, options.limits)?;
            return docx::read(container, main, survey, options, output);
        }
        Ok("presentation") => return Err(no_workbook(POWERPOINT)),
        Ok("VisioDocument") => return Err(no_workbook(VISIO)),
        _ if main == USUAL_MAIN_PARTS[0] || content_type.contains("spreadsheetml") => false,
        _ if says_binary => true,
        Err(error) if content_type.contains("wordprocessingml") => return Err(error.clone()),
        _ => return Err(Error::Declined),
    };
    let survey = Survey::of(&mut container, &types, options.limits)?;
    findings::report(&survey.findings, output)?;
    if is_binary {
        sheets::read(&mut Xlsb::open(container, main)?, options, output)
    } else {
        sheets::read(&mut Xlsx::open(container, main, content_type, survey.hints)?, options, output)
    }
}

fn no_workbook(kind: &str) -> Error {
    Error::unsupported_format(format_args!(
        "the file is {kind}; put its table in a spreadsheet, and send that as xlsx or CSV"
    ))
}

fn is_claimed(options: &Options) -> bool {
    options.has_extension(&ZIPPED_EXTENSIONS)
        || options.format.as_deref().is_some_and(|format| ZIPPED_FORMATS.contains(&format))
}

/// Whether an early local header names a workbook's part: all there is to go by when the directory is cut off.
fn starts_like_workbook(input: &Input) -> bool {
    const NAME_OFFSET: usize = 30;
    const ODS_START: &[u8] = b"mimetypeapplication/vnd.oasis.opendocument.spreadsheet";
    let head = input.bytes_at(0, 64 * 1024);
    head.get(NAME_OFFSET..).is_some_and(|first| first.starts_with(ODS_START))
        || head.windows(NAME_OFFSET + 3).any(|header| header.starts_with(b"PK\x03\x04") && header.ends_with(b"xl/"))
}
