//! What the message, or one of its parts, says of itself.

/// Values that are missing are empty.
#[derive(Default)]
pub struct Headers {
    /// In lower case, as are the next two.
    pub media_type: String,
    pub charset: String,
    pub transfer_encoding: String,
    pub boundary: String,
    pub location: String,
    pub id: String,
    has_version: bool,
    has_recipient: bool,
    /// Whether it has a header that only Office or a browser writes.
    is_saved_page: bool,
}

impl Headers {
    /// Whether a line is `Name: value`.
    pub fn starts_one(line: &str) -> bool {
        let is_name = |name: &str| {
            !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
        };
        line.split_once(':').is_some_and(|(name, _)| is_name(name))
    }

    /// Takes one header, with its folded lines joined.
    pub fn add(&mut self, header: &str) {
        let Some((name, value)) = header.split_once(':') else { return };
        let value = value.trim();
        match name.to_ascii_lowercase().as_str() {
            "content-type" => {
                self.media_type = value.split(';').next().unwrap_or("").trim().to_ascii_lowercase();
                self.charset = parameter(value, "charset").to_ascii_lowercase();
                self.boundary = parameter(value, "boundary").into();
            }
            "content-transfer-encoding" => self.transfer_encoding = value.to_ascii_lowercase(),
            "content-location" => self.location = value.into(),
            "content-id" => self.id = value.trim_matches(['<', '>']).into(),
            "mime-version" => self.has_version = true,
            "to" | "received" => self.has_recipient = true,
            "x-document-type" | "snapshot-content-location" => self.is_saved_page = true,
            "from" => self.is_saved_page |= value.contains("Saved by"),
            _ => {}
        }
    }

    pub fn is_multipart(&self) -> bool {
        self.media_type.starts_with("multipart/") && !self.boundary.is_empty()
    }

    pub fn is_page(&self) -> bool {
        match self.media_type.as_str() {
            "" => self.location.ends_with(".htm") || self.location.ends_with(".html"),
            stated => stated == "text/html" || stated == "application/xhtml+xml",
        }
    }

    /// An email has the same form, and is taken for a web archive only if the uploader calls it one.
    pub fn are_of_web_archive(&self, is_claimed: bool) -> bool {
        let is_usual = self.media_type == "multipart/related" || (self.is_page() && self.has_version);
        (self.is_multipart() || self.is_page())
            && (is_claimed || self.is_saved_page || (is_usual && !self.has_recipient))
    }
}

/// From `text/html; charset="utf-8"`. A quoted value may hold a semicolon.
fn parameter<'h>(mut header: &'h str, wanted: &str) -> &'h str {
    while let Some((before, after)) = header.split_once('=') {
        let (value, rest) = match after.trim_start().strip_prefix('"') {
            Some(quoted) => quoted.split_once('"').unwrap_or((quoted, "")),
            None => after.split_once(';').unwrap_or((after, "")),
        };
        if before.rsplit(';').next().is_some_and(|name| name.trim().eq_ignore_ascii_case(wanted)) {
            return value.trim();
        }
        header = rest;
    }
    ""
}
