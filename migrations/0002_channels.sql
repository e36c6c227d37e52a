-- Each item of a channel's authentic posts, understood or not.
CREATE TABLE updates (
    seq BIGSERIAL PRIMARY KEY,
    account_id UUID NOT NULL,
    connection_id UUID NOT NULL,
    subject UUID,
    is_understood BOOLEAN NOT NULL,
    created_at BIGINT NOT NULL,
    body BYTEA NOT NULL
);
CREATE INDEX updates_by_subject ON updates (subject, seq);
CREATE INDEX updates_by_age ON updates (created_at);

-- The bytes are in the media store. A received file has a contact, a `source` to fetch at `due_at`, and an expiry.
-- An upload has none of them.
CREATE TABLE media (
    id UUID PRIMARY KEY,
    account_id UUID NOT NULL,
    contact_id UUID,
    connection_id UUID,
    state TEXT NOT NULL,
    source TEXT,
    content_type TEXT,
    size BIGINT,
    failures BIGINT NOT NULL DEFAULT 0,
    due_at BIGINT,
    expires_at BIGINT,
    created_at BIGINT NOT NULL
);
CREATE INDEX media_due ON media (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX media_expiring ON media (expires_at) WHERE expires_at IS NOT NULL;
CREATE INDEX media_by_contact ON media (contact_id) WHERE contact_id IS NOT NULL;
