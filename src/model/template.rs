//! WhatsApp message templates: their states, and bodies with `{{1}}` or `{{name}}` slots.

use std::{collections::BTreeMap, sync::LazyLock};

use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};

use super::Timestamp;

text_enum! {
    pub enum Category {
        Marketing = "MARKETING",
        Utility = "UTILITY",
        Authentication = "AUTHENTICATION",
    }
}

text_enum! {
    pub enum TemplateStatus {
        Approved = "APPROVED",
        Pending = "PENDING",
        Rejected = "REJECTED",
        Paused = "PAUSED",
        Disabled = "DISABLED",
        InAppeal = "IN_APPEAL",
        PendingDeletion = "PENDING_DELETION",
        Deleted = "DELETED",
        LimitExceeded = "LIMIT_EXCEEDED",
        Archived = "ARCHIVED",
    }
}

text_enum! {
    /// What a template needs besides numbered values for its body.
    pub enum Extra {
        HeaderMedia = "header_media",
        HeaderVariables = "header_variables",
        ButtonVariables = "button_variables",
        Carousel = "carousel",
        NamedVariables = "named_variables",
        Authentication = "authentication",
    }
}

/// What Meta says of a template. A webhook tells only part of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub status: Option<TemplateStatus>,
    /// When a webhook said that the status or the category changed, since they come in any order.
    pub status_at: Option<Timestamp>,
    pub category: Option<Category>,
    pub category_at: Option<Timestamp>,
    pub body: Option<Body>,
    pub extra: Option<Extra>,
}

json_columns!(Report);

/// Meta spells languages both `pt_BR` and `pt-BR`, and people in any case.
pub fn language(typed: &str) -> String {
    match typed.trim().split_once(['_', '-']) {
        Some((language, region)) => format!("{}_{}", language.to_lowercase(), region.to_uppercase()),
        None => typed.trim().to_lowercase(),
    }
}

/// Values by slot name.
pub type Values = BTreeMap<String, String>;

static SLOT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{\{ *([A-Za-z0-9_]+) *\}\}").expect("a valid pattern"));

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Body(pub String);

impl Body {
    /// Each slot once, numbered ones in their order.
    pub fn slots(&self) -> Vec<&str> {
        let mut slots: Vec<_> = SLOT.captures_iter(&self.0).filter_map(|slot| Some(slot.get(1)?.as_str())).collect();
        slots.sort_by_key(|slot| (position(slot), *slot));
        slots.dedup();
        slots
    }

    /// Fills every slot in one pass, so that a value is never read as a slot.
    pub fn fill(&self, values: &Values) -> String {
        SLOT.replace_all(&self.0, |slot: &Captures| values.get(&slot[1]).cloned().unwrap_or_default()).into_owned()
    }
}

/// The number of a numbered slot.
pub fn position(slot: &str) -> Option<usize> {
    slot.parse().ok()
}
