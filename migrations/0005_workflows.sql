CREATE TABLE folders (
    id UUID PRIMARY KEY,
    account_id UUID NOT NULL,
    parent_id UUID,
    name TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX folders_by_account ON folders (account_id, created_at, id);

CREATE TABLE replies_lists (
    id UUID PRIMARY KEY,
    account_id UUID NOT NULL,
    name TEXT NOT NULL,
    caseless_name TEXT NOT NULL,
    replies TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    UNIQUE (account_id, caseless_name)
);

-- `version_id` is the published version. The three columns after `draft` repeat parts of it, for filters.
CREATE TABLE workflows (
    id UUID PRIMARY KEY,
    account_id UUID NOT NULL,
    title TEXT NOT NULL,
    folder_id UUID,
    draft TEXT NOT NULL,
    platform TEXT,
    connection_id UUID,
    trigger_event TEXT,
    revision BIGINT NOT NULL,
    version_id UUID,
    published_event TEXT,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL
);
CREATE INDEX workflows_by_account ON workflows (account_id, created_at, id);

CREATE TABLE workflow_versions (
    id UUID PRIMARY KEY,
    workflow_id UUID NOT NULL REFERENCES workflows ON DELETE CASCADE,
    number BIGINT NOT NULL,
    definition TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    UNIQUE (workflow_id, number)
);

-- The tags, by caseless name, and the replies lists that a draft or a published version needs.
CREATE TABLE workflow_uses (
    account_id UUID NOT NULL,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    workflow_id UUID NOT NULL REFERENCES workflows ON DELETE CASCADE,
    PRIMARY KEY (account_id, kind, name, workflow_id)
);

-- Something that happened to a contact, until the engine has started or woken the runs that it concerns.
CREATE TABLE cues (
    seq BIGSERIAL PRIMARY KEY,
    account_id UUID NOT NULL,
    contact_id UUID NOT NULL REFERENCES contacts ON DELETE CASCADE,
    cue TEXT NOT NULL,
    depth BIGINT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX cues_by_contact ON cues (contact_id);

-- `due_at` is when the engine next looks at a run: now, the end of a wait, or the end of a lease on a call.
CREATE TABLE runs (
    id UUID PRIMARY KEY,
    account_id UUID NOT NULL,
    workflow_id UUID NOT NULL,
    version_id UUID NOT NULL,
    contact_id UUID NOT NULL REFERENCES contacts ON DELETE CASCADE,
    status TEXT NOT NULL,
    node_id TEXT,
    state TEXT NOT NULL,
    steps BIGINT NOT NULL,
    reason TEXT,
    due_at BIGINT,
    created_at BIGINT NOT NULL,
    ended_at BIGINT
);
CREATE INDEX runs_due ON runs (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX runs_by_workflow ON runs (workflow_id, created_at, id);
CREATE INDEX runs_by_contact ON runs (contact_id, workflow_id, created_at, id);
CREATE INDEX runs_by_age ON runs (ended_at) WHERE ended_at IS NOT NULL;

CREATE TABLE run_steps (
    run_id UUID NOT NULL REFERENCES runs ON DELETE CASCADE,
    number BIGINT NOT NULL,
    node_id TEXT NOT NULL,
    outcome TEXT NOT NULL,
    detail TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (run_id, number)
) /* WITHOUT ROWID */;
