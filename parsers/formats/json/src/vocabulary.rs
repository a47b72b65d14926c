//! What the keys of a wrapper object usually mean.

/// A key in lower case and without punctuation, so that `total_count`, `TotalCount` and `@total-count` are one.
pub struct Word(String);

/// What an array is likely to be, by its key.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Role {
    /// What was asked for: `data`, `results`.
    Payload,
    /// The same, unless the object is one record: an order has `items` too.
    Listing,
    Unknown,
    /// A part of one record: `tags`, `addresses`.
    Attachment,
    /// Sent along with the payload, and worth knowing of: `errors`, `included`.
    Aside,
    /// About the payload or the request: `links`, `facets`, `columns`.
    Description,
}

/// What a member that holds no records says of its object.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Member {
    /// How many records there are.
    Count,
    /// Where the records stand in a longer list.
    Paging,
    /// About the request or the export.
    Envelope,
    /// It identifies a record, or is one, as in `"data": {"name": "Ann"}`.
    Identity,
    /// Anything else, which is taken for a field of a record.
    Field,
}

const PAYLOADS: &str = "data results result records rows value values features hits docs payload dataarray aadata \
                        rowset resultset recordset";
const LISTINGS: &str = "items entries content list elements objects resources documents";
const ATTACHMENTS: &str = "tags labels attributes properties addresses phones phonenumbers emails roles permissions \
                           categories images photos attachments aliases keywords customfields";
const ASIDES: &str = "errors error warnings included includes notices alerts diagnostics debug suggestions related \
                      extensions footnotes totals index";
const DESCRIPTIONS: &str = "links link meta metadata facets aggregations pagination paging pageinfo filters sort \
                            sorting breadcrumbs schema context";
const NAME_LISTS: &str = "columns cols fields headers header columnnames colnames fieldnames columnheaders columninfo \
                          columnmetadata rowtype";
/// These list names only if nothing better does, and only if there is one for each column.
const LOOSE_NAME_LISTS: &str = "meta metadata schema names keys head headings titles";
const COUNTS: &str = "count total totalcount totalresults totalitems totalrecords totalsize totalrows totalelements \
                      recordcount rowcount resultcount itemcount numresults numrows numfound recordstotal odatacount \
                      size length rows results records";
const PAGING: &str = "page perpage pagesize pagenumber currentpage totalpages offset limit skip startat \
                      maxresults next previous prev cursor nextcursor nextpage nextpagetoken nexttoken nextlink \
                      odatanextlink hasmore hasnext pagination paging pageinfo";
const ENVELOPE: &str = "status statuscode code ok success message msg version apiversion schemaversion jsonrpc kind \
                        type object etag took elapsed duration timedout done time timestamp date generated \
                        generatedat generatedby exported exportedat exportdate lastupdated updated asof source url \
                        href self query request requestid traceid correlationid odatacontext report result \
                        pages license copyright currency unit units locale language timezone period from to \
                        crs bbox range majordimension";
const IDENTITIES: &str = "id uuid guid sku email username isbn";
/// As in `order_id` and `invoiceNumber`.
const IDENTITY_ENDINGS: [&str; 7] = ["_id", "Id", "ID", "_no", "No", "_number", "Number"];

impl Word {
    pub fn new(key: &str) -> Self {
        Self(key.chars().filter(|letter| letter.is_alphanumeric()).map(|letter| letter.to_ascii_lowercase()).collect())
    }

    /// Whether it is one of these words, which spaces set apart.
    pub fn is_in(&self, words: &str) -> bool {
        let (words, word) = (words.as_bytes(), self.0.as_bytes());
        let is_whole = |at: usize| {
            (at == 0 || words[at - 1] == b' ') && matches!(words[at..].strip_prefix(word), Some([] | [b' ', ..]))
        };
        word.first().is_some_and(|first| memchr::memchr_iter(*first, words).any(is_whole))
    }

    pub fn role(&self) -> Role {
        let roles = [
            (PAYLOADS, Role::Payload),
            (LISTINGS, Role::Listing),
            (ATTACHMENTS, Role::Attachment),
            (ASIDES, Role::Aside),
            (DESCRIPTIONS, Role::Description),
            (NAME_LISTS, Role::Description),
        ];
        roles.into_iter().find(|(words, _)| self.is_in(words)).map_or(Role::Unknown, |(_, role)| role)
    }

    pub fn lists_names(&self) -> bool {
        self.is_in(NAME_LISTS)
    }

    pub fn may_list_names(&self) -> bool {
        self.lists_names() || self.is_in(LOOSE_NAME_LISTS)
    }
}

impl Member {
    /// `first` is the first byte of its value.
    pub fn of(key: &str, first: u8) -> Self {
        let word = Word::new(key);
        if b"{[n".contains(&first) && word.is_in(PAYLOADS) {
            Self::Identity
        } else if word.is_in(COUNTS) {
            Self::Count
        } else if word.is_in(PAGING) {
            Self::Paging
        } else if word.is_in(ENVELOPE) || matches!(word.role(), Role::Aside | Role::Description) {
            Self::Envelope
        } else if word.is_in(IDENTITIES) || IDENTITY_ENDINGS.iter().any(|ending| key.ends_with(ending)) {
            Self::Identity
        } else {
            Self::Field
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_known_in_any_spelling() {
        let member = |key| Member::of(key, b'1');
        assert_eq!(["_links", "Links"].map(|key| Word::new(key).role()), [Role::Description; 2]);
        assert_eq!(["total_count", "TotalCount", "@odata.count"].map(member), [Member::Count; 3]);
        assert_eq!(["_id", "order_id", "invoiceNumber"].map(member), [Member::Identity; 3]);
        assert_eq!(["request_id", "paid", ""].map(member), [Member::Envelope, Member::Field, Member::Field]);
    }
}
