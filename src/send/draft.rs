//! A message as the API, the inbox or a workflow asks for it, and its way to content that can be sent.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{SendError, Unfit, fit};
use crate::{
    app::Scope,
    catalog::{Catalog, Entry},
    config::{Connection, Template},
    model::{
        MediaId, Platform,
        message::{Attachment, Button, Card, Content, MediaKind, TemplateUse},
        template::{self, Category, Extra, TemplateStatus, Values, position},
        text,
    },
    store::media::{self, MediaState},
};

/// Text, text with buttons, one attachment, or a template alone.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Draft {
    pub text: Option<String>,
    #[serde(default)]
    #[schema(max_items = 3)]
    pub buttons: Vec<Button>,
    #[serde(default)]
    pub attachments: Vec<DraftAttachment>,
    pub template: Option<DraftTemplate>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum DraftAttachment {
    Image { media_id: MediaId },
    Video { media_id: MediaId },
    Audio { media_id: MediaId },
    File { media_id: MediaId, filename: Option<String> },
    Cards { cards: Vec<Card> },
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct DraftTemplate {
    pub name: String,
    pub language: String,
    /// A value for each of `{{1}}`, `{{2}}`…
    #[serde(default)]
    pub body_variables: Vec<String>,
}

impl Draft {
    /// Checks the draft against the channel, the account's templates and its media.
    pub async fn compose(self, scope: &mut Scope, connection: &Entry<Connection>) -> Result<Content, SendError> {
        let Self { text, buttons, attachments, template } = self;
        let text = text.map(|text| text.replace('\0', "")).filter(|text| !text.trim().is_empty());
        if let Some(template) = template {
            if text.is_some() || !buttons.is_empty() || !attachments.is_empty() {
                return Err(Unfit::invalid("template_with_content", "template").into());
            }
            return Ok(template.content(&scope.catalog, connection)?);
        }
        let mut content = Content { text, buttons, ..Content::default() };
        if attachments.len() > 1 {
            return Err(Unfit::unsupported("attachments", "a message carries one attachment").into());
        }
        let file = |kind, media_id, filename| vec![Attachment { kind, media_id, content_type: None, filename }];
        match attachments.into_iter().next() {
            Some(DraftAttachment::Image { media_id }) => content.media = file(MediaKind::Image, media_id, None),
            Some(DraftAttachment::Video { media_id }) => content.media = file(MediaKind::Video, media_id, None),
            Some(DraftAttachment::Audio { media_id }) => content.media = file(MediaKind::Audio, media_id, None),
            Some(DraftAttachment::File { media_id, filename }) => {
                content.media = file(MediaKind::File, media_id, filename)
            }
            Some(DraftAttachment::Cards { cards }) if cards.is_empty() => {
                return Err(Unfit::invalid("empty", "attachments[0].cards").into());
            }
            Some(DraftAttachment::Cards { cards }) => content.cards = cards,
            None => {}
        }
        fit::check(&content, connection)?;
        for file in &mut content.media {
            file.content_type = Some(uploaded(scope, connection, "attachments[0]", file.kind, file.media_id).await?);
        }
        for (index, card) in content.cards.iter().enumerate() {
            if let Some(id) = card.media_id {
                uploaded(scope, connection, &format!("attachments[0].cards[{index}]"), MediaKind::Image, id).await?;
            }
        }
        Ok(content)
    }
}

/// The content type of an upload that the channel takes as `kind`.
async fn uploaded(
    scope: &mut Scope,
    connection: &Connection,
    field: &str,
    kind: MediaKind,
    id: MediaId,
) -> Result<String, SendError> {
    let upload =
        media::get(scope, id).await?.filter(|media| media.connection_id.is_none()).ok_or(Unfit::MediaNotFound(id))?;
    let (MediaState::Stored, Some(content_type), Some(size)) = (upload.state, upload.content_type, upload.size) else {
        return Err(Unfit::MediaNotUploaded(id).into());
    };
    fit::check_media(connection.platform(), field, kind, id, &content_type, size)?;
    Ok(content_type)
}

impl DraftTemplate {
    pub fn find<'c>(&self, catalog: &'c Catalog, connection: &Entry<Connection>) -> Option<&'c Arc<Entry<Template>>> {
        catalog.template_named(connection, &self.name, &template::language(&self.language))
    }

    fn content(self, catalog: &Catalog, connection: &Entry<Connection>) -> Result<Content, Unfit> {
        if connection.platform() != Platform::Whatsapp {
            return Err(Unfit::unsupported("template", "only WhatsApp has templates"));
        }
        let Some(template) = self.find(catalog, connection) else {
            return Err(Unfit::TemplateNotFound { name: self.name, language: self.language });
        };
        if template.status != TemplateStatus::Approved {
            return Err(Unfit::TemplateNotApproved(template.status));
        }
        let slots = template.body.slots();
        let authentication = (template.category == Category::Authentication).then_some(Extra::Authentication);
        let named = slots.iter().any(|slot| position(slot).is_none()).then_some(Extra::NamedVariables);
        if let Some(extra) = authentication.or(template.extra).or(named) {
            return Err(Unfit::TemplateNotSupported(extra));
        }
        let values: Vec<_> = self.body_variables.iter().map(|value| text::one_line(value)).collect();
        let received = values.iter().filter(|value| !value.is_empty()).count();
        if values.len() != slots.len() || received != slots.len() {
            return Err(Unfit::VariablesMismatch { expected: slots.len(), received });
        }
        let content = template_content(template, slots.into_iter().map(str::to_owned).zip(values).collect());
        fit::check(&content, connection).map(|()| content)
    }
}

pub fn template_content(template: &Template, values: Values) -> Content {
    let text = Some(template.body.fill(&values));
    let used = TemplateUse {
        name: template.name.clone(),
        language: template.language.clone(),
        category: template.category,
        values,
    };
    Content { text, template: Some(used), ..Content::default() }
}
