//! The little of a run's or a paragraph's formatting that changes what its text says.

use std::collections::BTreeMap;

use rowgate_sdk::Result;
use rowgate_xml::Reader;

use super::symbols::Font;
use super::{is_on, number, value};

/// How far a style's ancestry is followed, which may be a circle.
const MAX_ANCESTORS: usize = 16;

#[derive(Default)]
pub struct Styles(BTreeMap<String, Look>);

/// `None` leaves a thing to the style beneath.
#[derive(Clone, Copy, Default)]
pub struct Look {
    pub is_hidden: Option<bool>,
    pub is_raised: Option<bool>,
    pub is_numbered: Option<bool>,
    pub font: Option<Font>,
    pub role: Option<Role>,
}

/// What one of Word's own styles is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Caption,
    Prompt,
}

#[derive(Clone, Copy, Default)]
pub struct Paragraph {
    pub look: Look,
    /// Its mark is hidden or deleted, so the next paragraph goes on in the same line.
    pub runs_on: bool,
}

impl Styles {
    pub fn read(mut xml: Reader) -> Result<Self> {
        let (root, none, mut stated) = (xml.element(), Self::default(), BTreeMap::new());
        while xml.next_child_named(root, "style")? {
            let [id] = xml.attributes(["styleId"])?.map(|id| id.unwrap_or_default().into_owned());
            let (style, mut look, mut parent) = (xml.element(), Look::default(), None);
            while xml.next_child(style)? {
                match xml.name() {
                    "name" => look.role = Role::of(&value(&xml)?),
                    "basedOn" => parent = Some(value(&xml)?),
                    "pPr" => look = look.over(none.paragraph(&mut xml)?.look),
                    "rPr" => look = look.over(none.run(&mut xml)?),
                    _ => {}
                }
            }
            stated.insert(id, (look, parent));
        }
        xml.finish()?;
        let inherited = |style| {
            let ancestry = std::iter::successors(Some(style), |(_, parent): &&(Look, Option<String>)| {
                stated.get(parent.as_ref()?)
            });
            ancestry.take(MAX_ANCESTORS).fold(Look::default(), |look, (beneath, _)| look.over(*beneath))
        };
        Ok(Self(stated.iter().map(|(id, style)| (id.clone(), inherited(style))).collect()))
    }

    /// Reads a `pPr`. Here and in `run`, only children count: a tracked change keeps the old properties further in.
    pub fn paragraph(&self, xml: &mut Reader) -> Result<Paragraph> {
        let (properties, mut paragraph) = (xml.element(), Paragraph::default());
        while xml.next_child(properties)? {
            match xml.name() {
                "pStyle" => paragraph.look = paragraph.look.over(self.named(&value(xml)?)),
                "numPr" => {
                    // List 0 stands for none.
                    while xml.next_child_named(properties.child(), "numId")? {
                        paragraph.look.is_numbered = Some(number(xml)? != Some(0));
                    }
                }
                "rPr" => paragraph.runs_on = self.run(xml)?.is_hidden == Some(true),
                _ => {}
            }
        }
        Ok(paragraph)
    }

    /// Reads an `rPr`.
    pub fn run(&self, xml: &mut Reader) -> Result<Look> {
        let (properties, mut look) = (xml.element(), Look::default());
        while xml.next_child(properties)? {
            match xml.name() {
                "rStyle" => look = look.over(self.named(&value(xml)?)),
                "vanish" => look.is_hidden = Some(is_on(xml)?),
                // These two stand only in a paragraph's mark.
                "del" | "moveFrom" => look.is_hidden = Some(true),
                "vertAlign" => look.is_raised = Some(value(xml)? == "superscript"),
                "rFonts" => look.font = xml.attributes(["ascii"])?[0].as_deref().map(Font::named).or(look.font),
                _ => {}
            }
        }
        Ok(look)
    }

    /// Word supplies its own styles where a document uses one without defining it.
    fn named(&self, id: &str) -> Look {
        self.0.get(id).copied().unwrap_or_else(|| Look { role: Role::of(id), ..Look::default() })
    }
}

impl Look {
    pub fn over(self, beneath: Self) -> Self {
        Self {
            is_hidden: self.is_hidden.or(beneath.is_hidden),
            is_raised: self.is_raised.or(beneath.is_raised),
            is_numbered: self.is_numbered.or(beneath.is_numbered),
            font: self.font.or(beneath.font),
            role: self.role.or(beneath.role),
        }
    }
}

impl Role {
    /// A style's id is in its author's language, but its name is English.
    fn of(name: &str) -> Option<Self> {
        match name {
            "caption" | "Caption" => Some(Self::Caption),
            "Placeholder Text" | "PlaceholderText" => Some(Self::Prompt),
            _ => None,
        }
    }
}
