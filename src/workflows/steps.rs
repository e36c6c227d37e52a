//! What each block does.

use rand::seq::IndexedRandom;
use serde_json::Value;

use super::{
    WorkflowError,
    blocks::{Block, Test},
    calls::{self, Call},
    definition::{Definition, Node},
    replies,
    runs::{Awaited, Run, StepOutcome},
    starting, variables,
};
use crate::{
    app::Scope,
    channels::Recipient,
    db::Result,
    mapping,
    model::{
        MessageId, RepliesListId, Timestamp,
        field::MAX_VALUE_CHARS,
        message::{Content, MessageStatus, SenderType},
        text,
    },
    send::{self, Draft, Order, SendError},
    store::{
        ai::{self, AiChange},
        contacts::{self, Contact},
        fields,
        history::Change,
        messages,
        tags::{self, TagError},
    },
};

pub enum Move {
    On {
        outcome: StepOutcome,
        detail: String,
        to: Option<String>,
    },
    Wait {
        until: Timestamp,
    },
    /// The run comes back to this node when the call has answered, or at `answer_by` if it never does.
    Call {
        call: Box<Call>,
        answer_by: Timestamp,
    },
}

fn go(to: Option<&String>) -> Move {
    Move::On { outcome: StepOutcome::Done, detail: String::new(), to: to.cloned() }
}

fn fail(block: &Block, why: impl ToString) -> Move {
    Move::On { outcome: StepOutcome::Failed, detail: why.to_string(), to: block.on_error().cloned() }
}

fn unknown(block: &Block) -> Move {
    Move::On {
        outcome: StepOutcome::Unknown,
        detail: "no answer came; it is not repeated".to_owned(),
        to: block.next().cloned(),
    }
}

pub async fn take(
    scope: &mut Scope,
    contact: &mut Contact,
    run: &mut Run,
    definition: &Definition,
    node: &Node,
) -> Result<Move> {
    match run.state.awaits {
        Some(Awaited::Time) => return Ok(go(node.block.next())),
        Some(Awaited::Send(message)) => return sent(scope, &node.block, message).await,
        Some(Awaited::Response) => return Ok(responded(&node.block, &run.state.response)),
        Some(Awaited::Reply) | None => {}
    }
    let block = &variables::fill(scope, &node.block, contact, &run.state).await?;
    let state = &mut run.state;
    Ok(match block {
        Block::SendMessage { .. } => {
            send(scope, contact, run, definition, block, Saying::Draft(block.draft().unwrap_or_default())).await?
        }
        Block::ReplyToComment { replies_list_id, .. } => {
            send(scope, contact, run, definition, block, Saying::FromList(*replies_list_id)).await?
        }
        Block::Wait { duration, .. } => {
            (state.awaits, state.is_listening, state.reply) = (Some(Awaited::Time), false, None);
            Move::Wait { until: scope.now + *duration }
        }
        Block::WaitForReply { timeout, on_button, next, on_timeout } => match (state.reply.take(), state.awaits) {
            (Some(reply), _) => {
                (state.text, state.is_listening) = (Some(reply.text), false);
                go(reply.button.and_then(|id| on_button.get(&id)).or(next.as_ref()))
            }
            (None, Some(_)) => {
                state.is_listening = false;
                Move::On { outcome: StepOutcome::TimedOut, detail: String::new(), to: on_timeout.clone() }
            }
            (None, None) => {
                (state.awaits, state.is_listening) = (Some(Awaited::Reply), true);
                Move::Wait { until: scope.now + *timeout }
            }
        },
        Block::Condition { test, then, otherwise } => {
            go(if holds(scope, contact, test).await? { then } else { otherwise }.as_ref())
        }
        Block::Randomizer { options } => go(options
            .choose_weighted(&mut rand::rng(), |option| u32::from(option.weight))
            .ok()
            .and_then(|option| option.next.as_ref())),
        Block::AddTags { tags, .. } | Block::RemoveTags { tags, .. } => {
            for name in tags {
                retag(scope, contact, name, matches!(block, Block::AddTags { .. })).await?;
            }
            go(block.next())
        }
        Block::SetField { field, value, .. } => set_field(scope, contact, block, field, value).await?,
        Block::HttpRequest { .. } => {
            (state.awaits, state.response) = (Some(Awaited::Response), Value::Null);
            let call = Box::new(Call::Http { account: scope.account, run: run.clone(), block: block.clone() });
            Move::Call { call, answer_by: scope.now + calls::http_lease(&scope.app) }
        }
        Block::StartWorkflow { workflow_id, .. } => match starting::from_run(scope, *workflow_id, contact, state).await
        {
            Ok(_) => go(block.next()),
            Err(WorkflowError::Db(error)) => return Err(error),
            Err(refusal) => fail(block, refusal),
        },
        Block::Handoff { pause_automations, .. } => {
            ai::set(scope, contact, AiChange::TAKEN_OVER).await?;
            contact.unread = contact.unread.max(1);
            contacts::change(scope, contact, Change::HandedOff, "").await?;
            contacts::pause_automations(scope, contact, *pause_automations).await?;
            go(block.next())
        }
    })
}

enum Saying {
    Draft(Draft),
    FromList(Option<RepliesListId>),
}

async fn send(
    scope: &mut Scope,
    contact: &Contact,
    run: &mut Run,
    definition: &Definition,
    block: &Block,
    saying: Saying,
) -> Result<Move> {
    let reserved = match order(scope, contact, run, definition, saying).await {
        Ok(order) => send::reserve(scope, contact, order).await,
        Err(error) => Err(error),
    };
    match reserved {
        Ok(reservation) => {
            let state = &mut run.state;
            (state.awaits, state.is_listening, state.reply) = (Some(Awaited::Send(reservation.message.id)), true, None);
            Ok(Move::Call { answer_by: reservation.answer_by, call: Box::new(Call::Send { run: run.id, reservation }) })
        }
        Err(SendError::Db(error)) => Err(error),
        Err(refusal) => Ok(fail(block, refusal)),
    }
}

async fn order(
    scope: &mut Scope,
    contact: &Contact,
    run: &mut Run,
    definition: &Definition,
    saying: Saying,
) -> Result<Order, SendError> {
    let connection = definition
        .connection_id()
        .and_then(|id| scope.catalog.connections.get(id))
        .cloned()
        .ok_or(SendError::Disconnected)?;
    let comment = run.state.comment_id.clone();
    let (content, to) = match saying {
        Saying::Draft(draft) => {
            let is_open =
                send::window_closes_at(messages::last_inbound(scope, contact.id, connection.id).await?, scope.now)
                    .is_some();
            let commenter =
                comment.filter(|_| !is_open && !std::mem::replace(&mut run.state.has_messaged_commenter, true));
            (draft.compose(scope, &connection).await?, commenter.map(Recipient::Commenter))
        }
        Saying::FromList(id) => {
            let list = match id.or(definition.trigger.as_ref().and_then(|trigger| trigger.replies_list_id)) {
                Some(id) => replies::get(scope, id).await?,
                None => None,
            };
            let reply = list.and_then(|list| list.replies.0.choose(&mut rand::rng()).cloned());
            let missing = send::Unfit::Malformed {
                field: "reply_to_comment".to_owned(),
                problem: "the run has no comment, or its list is gone",
            };
            let (reply, comment) = reply.zip(comment).ok_or(missing)?;
            (Content::text(reply), Some(Recipient::Comment(comment)))
        }
    };
    Ok(Order { to, ..Order::new(connection, content, SenderType::Workflow) })
}

async fn sent(scope: &mut Scope, block: &Block, id: MessageId) -> Result<Move> {
    Ok(match messages::get(scope, id).await? {
        Some(message) if message.status >= MessageStatus::Sent => go(block.next()),
        Some(message) if message.status == MessageStatus::Refused => {
            fail(block, message.error.map(|fault| fault.detail).unwrap_or_default())
        }
        _ => unknown(block),
    })
}

fn responded(block: &Block, response: &Value) -> Move {
    match (response["status"].as_u64(), response["error"].as_str()) {
        (Some(200..300), _) => go(block.next()),
        (Some(status), _) => fail(block, format!("HTTP {status}")),
        (None, Some(error)) => fail(block, error),
        (None, None) => unknown(block),
    }
}

async fn holds(scope: &mut Scope, contact: &Contact, test: &Test) -> Result<bool> {
    let number = |value: &str| value.trim().replace(',', ".").parse::<f64>().ok().filter(|number| number.is_finite());
    Ok(match test {
        Test::Tagged { tag } => {
            tags::of(scope, contact.id).await?.iter().any(|each| text::caseless(&each.name) == text::caseless(tag))
        }
        Test::Filled { value } => !value.trim().is_empty(),
        Test::Equal { value, to } => text::is_keyword(value, std::slice::from_ref(to)),
        Test::Containing { value, text } => {
            value.contains(text)
                || Some(text::folded(text))
                    .is_some_and(|words| !words.is_empty() && text::folded(value).contains(&words))
        }
        Test::Greater { value, than } => number(value).is_some_and(|value| value > *than),
        Test::Less { value, than } => number(value).is_some_and(|value| value < *than),
    })
}

async fn retag(scope: &mut Scope, contact: &mut Contact, name: &str, is_added: bool) -> Result<()> {
    if !is_added {
        let Some(tag) = tags::named(scope, name).await? else { return Ok(()) };
        return tags::remove(scope, contact, &tag).await;
    }
    match tags::find_or_create(scope, name).await {
        Ok(tag) => tags::add(scope, contact, &tag).await,
        Err(TagError::Db(error)) => Err(error),
        // Validation has refused a name that no tag can have.
        Err(_) => Ok(()),
    }
}

async fn set_field(scope: &mut Scope, contact: &mut Contact, block: &Block, key: &str, value: &Value) -> Result<Move> {
    let known = fields::all(scope).await?;
    let Some(field) = fields::by_key(&known, key) else { return Ok(fail(block, format!("there is no field {key}"))) };
    let text = mapping::text(value).unwrap_or_else(|| value.to_string());
    let accepted = if text.trim().is_empty() {
        Ok(Value::Null)
    } else {
        field.definition.accept(value).or_else(|_| field.definition.read(text::start(&text, MAX_VALUE_CHARS)))
    };
    match accepted {
        Ok(value) => fields::set(scope, contact, field, value).await.map(|()| go(block.next())),
        Err(reason) => Ok(fail(block, format!("the field does not take the value ({reason})"))),
    }
}
