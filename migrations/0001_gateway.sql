-- Written for PostgreSQL; src/db/migrate.rs says what changes for SQLite. Times are milliseconds since 1970.

-- One row. `catalog_version` grows with each change to the catalog, which tells every node to read it again.
CREATE TABLE installation (
    key_fingerprint UUID,
    catalog_version BIGINT NOT NULL
);
INSERT INTO installation (catalog_version) VALUES (0);

-- Accounts, sources, endpoints, connections, templates and webhooks. `settings` is sealed JSON.
CREATE TABLE catalog (
    id UUID PRIMARY KEY,
    account_id UUID NOT NULL,
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    origin TEXT NOT NULL,
    retired BOOLEAN NOT NULL,
    settings BYTEA NOT NULL,
    created_at BIGINT NOT NULL,
    UNIQUE (kind, key)
);

-- What Meta last said of a template, which wins over its settings.
CREATE TABLE template_reports (
    connection_id UUID NOT NULL,
    name TEXT NOT NULL,
    language TEXT NOT NULL,
    report TEXT NOT NULL,
    PRIMARY KEY (connection_id, name, language)
);

-- Digests of the ids of received events and channel updates.
CREATE TABLE seen (
    key UUID PRIMARY KEY,
    seen_at BIGINT NOT NULL
) /* WITHOUT ROWID */;
CREATE INDEX seen_by_age ON seen (seen_at);

-- A received event has a source, the sender's id and its raw body. Ours have only their `data` in `body`.
CREATE TABLE events (
    seq BIGSERIAL PRIMARY KEY,
    id UUID NOT NULL UNIQUE,
    account_id UUID NOT NULL,
    source_id UUID,
    external_id TEXT,
    kind TEXT NOT NULL,
    subject UUID,
    created_at BIGINT NOT NULL,
    body BYTEA NOT NULL
);
CREATE INDEX events_by_age ON events (created_at);
-- Subjects are random. Within spans of events, an insert touches only the newest few pages, however long the table
-- is. A lookup seeks once in each span.
CREATE INDEX events_by_subject ON events ((seq / 8192), subject) WHERE subject IS NOT NULL;
CREATE INDEX events_unattributed ON events (seq) WHERE subject IS NULL;

-- `next_attempt_at` is the end of the lease while `leased`. It is NULL once finished, and while an earlier
-- delivery with the same `order_key` holds this one back. `failures` is the place in the retry schedule.
CREATE TABLE deliveries (
    seq BIGSERIAL PRIMARY KEY,
    id UUID NOT NULL UNIQUE,
    account_id UUID NOT NULL,
    webhook_id UUID NOT NULL,
    event_id UUID NOT NULL REFERENCES events (id) ON DELETE CASCADE,
    order_key UUID,
    status TEXT NOT NULL DEFAULT 'pending',
    attempts BIGINT NOT NULL DEFAULT 0,
    failures BIGINT NOT NULL DEFAULT 0,
    leased BOOLEAN NOT NULL DEFAULT FALSE,
    next_attempt_at BIGINT,
    created_at BIGINT NOT NULL,
    finished_at BIGINT
);
CREATE INDEX deliveries_due ON deliveries (webhook_id, next_attempt_at, seq) WHERE next_attempt_at IS NOT NULL;
CREATE INDEX deliveries_in_line ON deliveries (webhook_id, order_key, seq)
    WHERE status = 'pending' AND order_key IS NOT NULL;
CREATE INDEX deliveries_undelivered ON deliveries (account_id, status, seq) WHERE status <> 'delivered';
CREATE INDEX deliveries_by_webhook ON deliveries (webhook_id, seq);
CREATE INDEX deliveries_by_event ON deliveries (event_id);

CREATE TABLE attempts (
    delivery_seq BIGINT NOT NULL REFERENCES deliveries ON DELETE CASCADE,
    number BIGINT NOT NULL,
    ended_at BIGINT NOT NULL,
    http_status BIGINT,
    -- The start of the response, or why there was none.
    answer TEXT NOT NULL,
    PRIMARY KEY (delivery_seq, number)
) /* WITHOUT ROWID */;

-- Each key's admissions are numbered, so the Nth last is one lookup however many there are.
CREATE TABLE rate_hits (
    key UUID NOT NULL,
    number BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    PRIMARY KEY (key, number)
) /* WITHOUT ROWID */;
CREATE INDEX rate_hits_by_age ON rate_hits (expires_at);

CREATE TABLE contacts (
    id UUID PRIMARY KEY,
    account_id UUID NOT NULL,
    person_id UUID NOT NULL,
    subject UUID NOT NULL,
    platform TEXT NOT NULL,
    phone TEXT,
    username TEXT,
    name TEXT,
    -- The name without case or accents.
    search_name TEXT COLLATE "C",
    connection_id UUID,
    is_blocked BOOLEAN NOT NULL DEFAULT FALSE,
    is_ai_enabled BOOLEAN NOT NULL DEFAULT TRUE,
    external_ai_enabled BOOLEAN NOT NULL DEFAULT TRUE,
    ai_paused_until BIGINT,
    automations_paused BOOLEAN NOT NULL DEFAULT FALSE,
    unread BIGINT NOT NULL DEFAULT 0,
    last_message_at BIGINT,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL
);
CREATE INDEX contacts_by_activity ON contacts (account_id, updated_at, id);
CREATE INDEX contacts_by_last_message ON contacts (account_id, last_message_at, id) WHERE last_message_at IS NOT NULL;
CREATE INDEX contacts_on_instagram ON contacts (account_id, last_message_at, id) WHERE platform = 'instagram';
CREATE INDEX contacts_unread ON contacts (account_id, last_message_at, id) WHERE unread > 0;
CREATE INDEX contacts_by_person ON contacts (person_id);
CREATE INDEX contacts_by_name ON contacts (account_id, search_name) WHERE search_name IS NOT NULL;
CREATE INDEX contacts_by_username ON contacts (account_id, username) WHERE username IS NOT NULL;

-- The ids of contacts that were merged into another.
CREATE TABLE former_contacts (
    id UUID PRIMARY KEY,
    contact_id UUID NOT NULL REFERENCES contacts ON DELETE CASCADE
);
CREATE INDEX former_contacts_by_contact ON former_contacts (contact_id);

CREATE TABLE identities (
    subject UUID PRIMARY KEY,
    account_id UUID NOT NULL,
    contact_id UUID NOT NULL REFERENCES contacts ON DELETE CASCADE,
    identity TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX identities_by_contact ON identities (contact_id);

-- Tied to no contact, so that it outlasts a merge and an erasure.
CREATE TABLE opt_outs (
    subject UUID PRIMARY KEY,
    account_id UUID NOT NULL,
    opted_out_at BIGINT,
    opted_in_at BIGINT,
    marketing_stopped_at BIGINT,
    marketing_resumed_at BIGINT
);

CREATE TABLE contact_history (
    seq BIGSERIAL PRIMARY KEY,
    account_id UUID NOT NULL,
    contact_id UUID NOT NULL REFERENCES contacts ON DELETE CASCADE,
    change TEXT NOT NULL,
    detail TEXT NOT NULL,
    actor TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX contact_history_by_contact ON contact_history (contact_id, seq);

CREATE TABLE custom_fields (
    id UUID PRIMARY KEY,
    account_id UUID NOT NULL,
    key TEXT NOT NULL,
    origin TEXT NOT NULL,
    definition TEXT NOT NULL,
    UNIQUE (account_id, key)
);

CREATE TABLE field_values (
    contact_id UUID NOT NULL REFERENCES contacts ON DELETE CASCADE,
    field_id UUID NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (contact_id, field_id)
);

-- `requested_at` is when the request for a send arrived, and `answer_by` when its provider call has to be over.
CREATE TABLE messages (
    id UUID PRIMARY KEY,
    account_id UUID NOT NULL,
    contact_id UUID NOT NULL REFERENCES contacts ON DELETE CASCADE,
    connection_id UUID NOT NULL,
    direction TEXT NOT NULL,
    sender_type TEXT NOT NULL,
    actor TEXT NOT NULL,
    kind TEXT NOT NULL,
    content TEXT NOT NULL,
    template_name TEXT,
    status TEXT NOT NULL,
    provider_id TEXT,
    error TEXT,
    requested_at BIGINT NOT NULL,
    answer_by BIGINT,
    created_at BIGINT NOT NULL
);
CREATE INDEX messages_by_contact ON messages (contact_id, created_at, id);
CREATE INDEX messages_by_provider_id ON messages (provider_id) WHERE provider_id IS NOT NULL;
CREATE INDEX messages_unanswered ON messages (answer_by) WHERE answer_by IS NOT NULL;

-- Statuses that came before the response to their send.
CREATE TABLE early_statuses (
    key UUID NOT NULL,
    status TEXT NOT NULL,
    fault TEXT,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (key, status)
);

-- A connection whose credentials the provider last refused.
CREATE TABLE connection_faults (
    connection_id UUID PRIMARY KEY,
    detail TEXT NOT NULL,
    created_at BIGINT NOT NULL
);

-- The request log, which is also the queue. `due_at` is 0 for a request that waits its turn, and the time of the
-- retry for one that the provider put off. While its send is in flight a request has `answer_by` instead.
CREATE TABLE requests (
    seq BIGSERIAL PRIMARY KEY,
    id UUID NOT NULL UNIQUE,
    account_id UUID NOT NULL,
    endpoint_id UUID NOT NULL,
    subject UUID,
    status TEXT NOT NULL,
    code TEXT,
    error TEXT,
    contact_id UUID,
    message_id UUID,
    failures BIGINT NOT NULL DEFAULT 0,
    due_at BIGINT,
    answer_by BIGINT,
    arrived_at BIGINT NOT NULL,
    finished_at BIGINT,
    content_type TEXT NOT NULL,
    query TEXT NOT NULL,
    body BYTEA
);
CREATE INDEX requests_due ON requests (endpoint_id, due_at, seq) WHERE due_at IS NOT NULL;
CREATE INDEX requests_unanswered ON requests (answer_by) WHERE answer_by IS NOT NULL;
CREATE INDEX requests_by_endpoint ON requests (endpoint_id, seq);
CREATE INDEX requests_by_account ON requests (account_id, seq);
CREATE INDEX requests_not_done ON requests (account_id, status, seq) WHERE status <> 'done';
CREATE INDEX requests_by_subject ON requests (subject, seq);
CREATE INDEX requests_by_age ON requests (finished_at) WHERE finished_at IS NOT NULL;

-- How many of an endpoint's requests have a `due_at`, so that `max_queued` needs no count.
CREATE TABLE queues (
    endpoint_id UUID PRIMARY KEY,
    waiting BIGINT NOT NULL
);

-- Counts by the hour, for charts.
CREATE TABLE tallies (
    account_id UUID NOT NULL,
    hour BIGINT NOT NULL,
    name TEXT NOT NULL,
    total BIGINT NOT NULL,
    PRIMARY KEY (account_id, hour, name)
);
