//! From the names that a channel has for a person to one contact.

use super::{
    contacts::{self, Contact},
    cues::{self, Cue},
    history::{self, Change},
    merge,
};
use crate::{
    app::Scope,
    db::{DbError, Result, sql},
    events::{ContactCreated, EventKind},
    model::{ConnectionId, ContactId, Identity, PersonId, Subject, new_id},
};

/// What a contact starts with, should it have to be created.
#[derive(Clone, Copy, Default)]
pub struct Newcomer<'a> {
    pub name: Option<&'a str>,
    pub connection: Option<ConnectionId>,
    /// Raises no event and starts no workflow.
    pub is_quiet: bool,
}

pub struct Resolved {
    pub contact: Contact,
    pub is_new: bool,
}

/// Holds the one contact that all of `identities` name, creating it, or merging those that prove to be one.
pub async fn resolve(scope: &mut Scope, identities: &[Identity], newcomer: Newcomer<'_>) -> Result<Resolved> {
    let subjects: Vec<_> = identities.iter().map(|identity| scope.subject(identity)).collect();
    lock(scope, &subjects).await?;
    let (known, held) = loop {
        let rows: Vec<(Subject, ContactId)> =
            sql("SELECT subject, contact_id FROM identities WHERE subject IN").list(&subjects).all(scope).await?;
        let (known, mut ids): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
        if ids.is_empty() {
            return Ok(Resolved { contact: create(scope, identities, newcomer).await?, is_new: true });
        }
        ids.sort();
        ids.dedup();
        for id in &ids {
            scope.lock(*id).await?;
        }
        let held = contacts::many(scope, &ids).await?;
        // Otherwise another node merged one away while we waited for its lock.
        if held.len() == ids.len() {
            break (known, held);
        }
    };
    let mut held = held.into_iter();
    let mut contact = held.next().ok_or_else(vanished)?;
    if held.len() == 0 && subjects.iter().all(|subject| known.contains(subject)) {
        return Ok(Resolved { contact, is_new: false });
    }
    for twin in held {
        merge::absorb(scope, &mut contact, twin).await?;
    }
    attach(scope, contact.id, identities).await?;
    contact.phone = contact.phone.or_else(|| identities.iter().find_map(Identity::phone).cloned());
    contacts::save(scope, &mut contact).await?;
    Ok(Resolved { contact: reread(scope, contact.id).await?, is_new: false })
}

/// A new identity may have brought an opt-out with it, from before an erasure.
async fn reread(scope: &mut Scope, id: ContactId) -> Result<Contact> {
    let mut contact = contacts::get(scope, id).await?.ok_or_else(vanished)?;
    if contact.opted_out_at.is_some() && contact.external_ai_enabled {
        contact.external_ai_enabled = false;
        contacts::save(scope, &mut contact).await?;
    }
    Ok(contact)
}

/// Always in one order, and ahead of any contact's lock, so that two nodes cannot wait for each other.
pub async fn lock(scope: &mut Scope, subjects: &[Subject]) -> Result<()> {
    let mut subjects = subjects.to_vec();
    subjects.sort();
    for subject in subjects {
        scope.lock(subject.0).await?;
    }
    Ok(())
}

/// The newest first.
pub async fn of(scope: &mut Scope, contact: ContactId) -> Result<Vec<Identity>> {
    sql("SELECT identity FROM identities WHERE contact_id = ? ORDER BY created_at DESC").bind(&contact).all(scope).await
}

pub async fn subjects(scope: &mut Scope, contact: ContactId) -> Result<Vec<Subject>> {
    sql("SELECT subject FROM identities WHERE contact_id = ?").bind(&contact).all(scope).await
}

async fn create(scope: &mut Scope, identities: &[Identity], newcomer: Newcomer<'_>) -> Result<Contact> {
    let first = identities.first().ok_or_else(vanished)?;
    let (id, person): (ContactId, PersonId) = (new_id(), new_id());
    let phone = identities.iter().find_map(Identity::phone).cloned();
    let (name, search_name) = (newcomer.name.map(str::to_owned), contacts::search_name(newcomer.name));
    sql("INSERT INTO contacts (id, account_id, person_id, subject, platform, phone, name, search_name,")
        .push("connection_id, created_at, updated_at)")
        .values([cells![
            id,
            scope.account,
            person,
            scope.subject(first),
            first.platform(),
            phone,
            name,
            search_name,
            newcomer.connection,
            scope.now,
            scope.now
        ]])
        .run(scope)
        .await?;
    attach(scope, id, identities).await?;
    history::add(scope, id, Change::Created, "").await?;
    let contact = reread(scope, id).await?;
    if !newcomer.is_quiet {
        let created = ContactCreated {
            contact_id: id.0,
            phone: phone.map(|phone| phone.to_string()),
            name,
            source_platform: contact.platform.to_string(),
            connection_id: contact.connection_id.map(Into::into),
            created_at: contact.created_at,
        };
        contact.raise(scope, EventKind::ContactCreated, &created).await?;
        cues::give(scope, id, Cue::Created).await?;
    }
    Ok(contact)
}

async fn attach(scope: &mut Scope, contact: ContactId, identities: &[Identity]) -> Result<()> {
    let rows: Vec<_> =
        identities.iter().map(|each| cells![scope.subject(each), scope.account, contact, each, scope.now]).collect();
    let insert = sql("INSERT INTO identities (subject, account_id, contact_id, identity, created_at)");
    insert.values(rows).push("ON CONFLICT DO NOTHING").run(scope).await.map(drop)
}

fn vanished() -> DbError {
    DbError::Refused("a contact needs an identity".to_owned())
}
