use serde::{Deserialize, Serialize};

text_enum! {
    pub enum ActorKind {
        Command = "command",
        Endpoint = "endpoint",
        Source = "source",
        Channel = "channel",
        ApiKey = "api_key",
        User = "user",
        Workflow = "workflow",
        System = "system",
    }
}

/// Who made a change. The name is copied in, so that history outlives what it names.
#[derive(Clone, Debug, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Actor {
    pub kind: ActorKind,
    pub name: String,
    /// The person who answers for an API key.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    /// How many workflows, each set off by the one before, led to this change.
    #[serde(skip)]
    pub depth: u32,
}

impl Actor {
    pub fn new(kind: ActorKind, name: impl Into<String>) -> Self {
        Self { kind, name: name.into(), owner: None, depth: 0 }
    }

    /// The person who answers for the change, if one does.
    pub fn user(&self) -> Option<&str> {
        if self.kind == ActorKind::User { Some(&self.name) } else { self.owner.as_deref() }
    }

    pub fn command() -> Self {
        Self::new(ActorKind::Command, "portaria")
    }

    pub fn system() -> Self {
        Self::new(ActorKind::System, "portaria")
    }
}

json_columns!(Actor);
