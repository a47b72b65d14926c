//! Tells a workbook, sound or broken, from the other files that share its signature.

use rowgate_sdk::{Error, Input, Options, Output, Result};

use crate::container::{Container, Directory};
use crate::package::{self, ROOT_RELATIONSHIPS};
use crate::sheets::{self, Workbook};
use crate::xlsx::Xlsx;
use crate::ods;

const FORMATS: [&str; 4] = ["xlsx", "xlsm", "xlsb", "ods"];
const EXTENSIONS: [&str; 7] = ["xlsx", "xltx", "xlsm", "xltm", "xlsb", "ods", "ots"];
const USUAL_MAIN_PART: &str = "xl/workbook.xml";

pub fn read(input: Input, options: &Options, output: &mut Output) -> Result {
    let directory = match Directory::read(input.clone()) {
        Ok(directory) => directory,
        Err(error) if is_claimed(options) || starts_like_workbook(&input) => return Err(error),
        Err(_) => return Err(Error::Declined),
    };
    if !directory.any_name(|name| name == ROOT_RELATIONSHIPS || name == USUAL_MAIN_PART) {
        if directory.any_name(|name| name == "mimetype" || name == "content.xml") {
            return ods::parse(directory.check(options.limits)?, options, output);
        }
        return Err(Error::Declined);
    }
    sheets::read(open_package(directory.check(options.limits)?)?.as_mut(), options, output)
}

fn open_package(mut container: Container) -> Result<Box<dyn Workbook>> {
    let relationships = package::relationships(&mut container, "")?;
    let main = package::target_of(&relationships, "officedocument");
    let main = main.or(container.has(USUAL_MAIN_PART).then_some(USUAL_MAIN_PART)).ok_or(Error::Declined)?;
    let content_type = package::content_type(&mut container, main)?;
    if content_type.contains("ms-excel.sheet.binary") && !main.ends_with(".xml") {
        return Err(Error::unsupported("the file is a binary workbook (xlsb); save it as xlsx"));
    }
    let says_workbook = main == USUAL_MAIN_PART || content_type.contains("spreadsheetml");
    if !says_workbook && !container.xml(main).is_ok_and(|root| root.name() == "workbook") {
        return Err(Error::Declined);
    }
    Ok(Box::new(Xlsx::open(container, main, &content_type)?))
}

fn is_claimed(options: &Options) -> bool {
    options.has_extension(&EXTENSIONS) || options.format.as_deref().is_some_and(|format| FORMATS.contains(&format))
}

/// Whether an early local header names a workbook's part: all there is to go by when the directory is cut off.
fn starts_like_workbook(input: &Input) -> bool {
    const NAME_OFFSET: usize = 30;
    let head = input.bytes_at(0, 64 * 1024);
    head.windows(NAME_OFFSET + 3).any(|header| header.starts_with(b"PK\x03\x04") && header.ends_with(b"xl/"))
}
