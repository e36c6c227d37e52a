CREATE TABLE api_keys (
    id UUID PRIMARY KEY,
    account_id UUID NOT NULL,
    digest UUID NOT NULL UNIQUE,
    name TEXT NOT NULL,
    scopes TEXT NOT NULL,
    owner TEXT,
    expires_at BIGINT NOT NULL,
    revoked_at BIGINT,
    created_at BIGINT NOT NULL
);

-- An account's calls of one kind in the latest minute that had any.
CREATE TABLE api_usage (
    account_id UUID NOT NULL,
    kind TEXT NOT NULL,
    minute BIGINT NOT NULL,
    calls BIGINT NOT NULL,
    PRIMARY KEY (account_id, kind)
);

-- `response` is sealed, and NULL until the first request with the key has answered.
CREATE TABLE idempotency_keys (
    key UUID PRIMARY KEY,
    request UUID NOT NULL,
    subject UUID,
    response BYTEA,
    answer_by BIGINT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX idempotency_keys_by_age ON idempotency_keys (created_at);
CREATE INDEX idempotency_keys_by_subject ON idempotency_keys (subject) WHERE subject IS NOT NULL;

CREATE TABLE tags (
    id UUID PRIMARY KEY,
    account_id UUID NOT NULL,
    name TEXT NOT NULL,
    caseless_name TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    UNIQUE (account_id, caseless_name)
);

CREATE TABLE contact_tags (
    contact_id UUID NOT NULL REFERENCES contacts ON DELETE CASCADE,
    tag_id UUID NOT NULL REFERENCES tags ON DELETE CASCADE,
    tagged_at BIGINT NOT NULL,
    PRIMARY KEY (contact_id, tag_id)
);
CREATE INDEX contact_tags_by_tag ON contact_tags (tag_id, tagged_at, contact_id);

CREATE TABLE audit (
    seq BIGSERIAL PRIMARY KEY,
    account_id UUID NOT NULL,
    action TEXT NOT NULL,
    target TEXT NOT NULL,
    actor TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX audit_by_account ON audit (account_id, seq);
