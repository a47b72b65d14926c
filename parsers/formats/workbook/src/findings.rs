//! What an Excel workbook or a Word document holds besides values: things that run, and things that point outside it.

use std::collections::BTreeSet;

use rowgate_sdk::{Output, Result, Warning, WarningCode};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Finding {
    Vba,
    MacroSheet,
    Dde,
    ActiveX,
    EmbeddedObject,
    LinkedObject,
    Entities,
    EmbeddedDocument,
    ComputedField,
    LinkedWorkbook,
    LinkedFile,
    RemoteTemplate,
    Connection,
}

pub type Findings = BTreeSet<Finding>;

pub fn report(findings: &Findings, output: &mut Output) -> Result {
    report_in("workbook", findings, output)
}

pub fn report_in(kind_of_file: &str, findings: &Findings, output: &mut Output) -> Result {
    let external = |what| {
        let message = format!("the {kind_of_file} has {what}, which was not followed; the values are those last saved");
        Warning::new(WarningCode::ExternalReference, message)
    };
    findings.iter().try_for_each(|finding| match finding {
        Finding::Vba => output.active("a VBA project"),
        Finding::MacroSheet => output.active("an Excel 4 macro sheet"),
        Finding::Dde => output.active("a DDE link"),
        Finding::ActiveX => output.active("an ActiveX control"),
        Finding::EmbeddedObject => output.active("an embedded OLE object"),
        Finding::LinkedObject => output.active("a linked OLE object"),
        Finding::Entities => output.active("XML entity declarations"),
        Finding::EmbeddedDocument => output.active("an embedded document (altChunk)"),
        Finding::ComputedField => output.active("a field whose name is computed, and may be DDE"),
        Finding::LinkedFile => output.warn(external("a link to text or a picture in another file")),
        Finding::RemoteTemplate => output.warn(external("a link to a remote template")),
        Finding::LinkedWorkbook => output.warn(external("a link to another workbook")),
        Finding::Connection => output.warn(external("a data connection")),
    })
}
