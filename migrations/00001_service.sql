-- Whatever is derived from a repository references it, directly or through its
-- audit or finding, ON DELETE CASCADE. Documents are json, not jsonb, which refuses \u0000.

-- +goose Up
CREATE EXTENSION IF NOT EXISTS vector;
CREATE EXTENSION IF NOT EXISTS pg_trgm;

CREATE TABLE identity AS SELECT gen_random_uuid()::text AS id;

CREATE TABLE app (
    only_row   boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    sealed     bytea NOT NULL, -- the credentials, under a key that is not in the database
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE installations (
    id         bigint PRIMARY KEY, -- GitHub's
    account    text NOT NULL,
    allowed    boolean NOT NULL,
    suspended  boolean NOT NULL DEFAULT false,
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE repositories (
    id              bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name            text NOT NULL, -- owner/name, or a folder
    local           boolean NOT NULL GENERATED ALWAYS AS (starts_with(name, '/')) STORED,
    handle          text NOT NULL GENERATED ALWAYS AS (CASE WHEN starts_with(name, '/') THEN name ELSE lower(name) END) STORED UNIQUE,
    github_id       bigint UNIQUE,
    installation_id bigint REFERENCES installations ON DELETE CASCADE,
    private         boolean NOT NULL DEFAULT false,
    archived        boolean NOT NULL DEFAULT false,
    default_branch  text NOT NULL DEFAULT '',
    paused          boolean NOT NULL DEFAULT false,
    report_only     boolean NOT NULL DEFAULT false,
    disclose        boolean NOT NULL DEFAULT false, -- security fixes need no release, though it is public
    branch          text NOT NULL DEFAULT '',       -- the one that the history follows
    head            text NOT NULL DEFAULT '',       -- its last audited commit
    pushed_at       timestamptz,                    -- as GitHub last told us
    prs_polled_at   timestamptz,
    history_at      timestamptz,                    -- when the commit behind the history was pinned
    starved_on      date,                           -- the day that it went without the model
    indexed_commit  text NOT NULL DEFAULT '',
    created_at      timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON repositories (installation_id);

CREATE TABLE audits (
    id            text PRIMARY KEY DEFAULT gen_random_uuid(),
    repository_id bigint NOT NULL REFERENCES repositories ON DELETE CASCADE,
    branch        text NOT NULL, -- as asked; empty for the default
    pasted        boolean NOT NULL DEFAULT false,
    trigger       text NOT NULL,
    automatic     boolean NOT NULL,
    requested_by  text NOT NULL,
    state         text NOT NULL DEFAULT 'queued' CHECK (state IN ('queued', 'running', 'done', 'halted', 'failed')),
    reason        text NOT NULL DEFAULT '',
    cancelled_by  text NOT NULL DEFAULT '',
    commit        text NOT NULL DEFAULT '',
    complete      boolean NOT NULL DEFAULT false,
    rules_only    text NOT NULL DEFAULT '',
    cost_usd      numeric NOT NULL DEFAULT 0, -- with open reservations
    findings      integer NOT NULL DEFAULT 0,
    new           integer NOT NULL DEFAULT 0,
    fixed         integer NOT NULL DEFAULT 0,
    returned      integer NOT NULL DEFAULT 0,
    run           integer NOT NULL DEFAULT 0, -- rises with each lease, and fences the earlier ones
    setbacks      integer NOT NULL DEFAULT 0,
    worker        text NOT NULL DEFAULT '',
    lease_until   timestamptz,
    not_before    timestamptz NOT NULL DEFAULT now(),
    created_at    timestamptz NOT NULL DEFAULT clock_timestamp(),
    started_at    timestamptz,
    pinned_at     timestamptz,
    ended_at      timestamptz
);
CREATE INDEX ON audits (repository_id, created_at DESC);
CREATE INDEX ON audits (created_at DESC);
CREATE INDEX ON audits (state, repository_id) WHERE state IN ('queued', 'running');

CREATE TABLE checkpoints (
    audit_id text NOT NULL REFERENCES audits ON DELETE CASCADE,
    node     text NOT NULL,
    body     json NOT NULL,
    traces   json, -- apart, so that they are pruned sooner and reports load without them
    PRIMARY KEY (audit_id, node)
);

CREATE TABLE events (
    audit_id text NOT NULL REFERENCES audits ON DELETE CASCADE,
    seq      integer NOT NULL,
    body     json NOT NULL,
    PRIMARY KEY (audit_id, seq)
);

CREATE TABLE answers (
    repository_id bigint NOT NULL REFERENCES repositories ON DELETE CASCADE,
    key           text NOT NULL,
    value         bytea NOT NULL,
    used_at       timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (repository_id, key)
);

CREATE TABLE spend (
    id            text PRIMARY KEY,
    audit_id      text REFERENCES audits ON DELETE CASCADE, -- null for a search
    day           date NOT NULL,
    usd           numeric NOT NULL,
    settled       boolean NOT NULL DEFAULT false,
    input_tokens  integer NOT NULL DEFAULT 0,
    output_tokens integer NOT NULL DEFAULT 0
);
CREATE INDEX ON spend (audit_id);

-- The day's total names no repository, so deleting one gives no money back.
CREATE TABLE spend_days (
    day       date PRIMARY KEY,
    usd       numeric NOT NULL DEFAULT 0,
    exhausted numeric -- the cap that refused a call while nothing was in flight
);

CREATE TABLE findings (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    repository_id bigint NOT NULL REFERENCES repositories ON DELETE CASCADE,
    key           text NOT NULL, -- the finding's ID in reports
    former_keys   text[] NOT NULL DEFAULT '{}',
    state         text NOT NULL DEFAULT 'open' CHECK (state IN ('open', 'dismissed', 'fixed')),
    rank          smallint NOT NULL, -- of the severity: 0 is info, 4 critical
    analyst       text NOT NULL,
    rule          text NOT NULL,
    advisory      text NOT NULL,
    title         text NOT NULL,
    file          text NOT NULL,
    line          integer NOT NULL,
    symbol        text NOT NULL,
    fix           text NOT NULL DEFAULT '', -- the result of its change's validation
    held          boolean NOT NULL DEFAULT false,
    pull_request  integer NOT NULL DEFAULT 0,
    dismissed_by  text NOT NULL DEFAULT '',
    dismissal     text NOT NULL DEFAULT '',
    released_by   text NOT NULL DEFAULT '',
    first_seen    timestamptz NOT NULL DEFAULT now(),
    changed_at    timestamptz NOT NULL DEFAULT now(),
    UNIQUE (repository_id, key)
);
CREATE INDEX ON findings (state, rank DESC, id DESC);
CREATE INDEX ON findings (rank DESC, id DESC);
CREATE INDEX ON findings (repository_id, state, rank DESC, id DESC);
CREATE INDEX ON findings (rule, state, rank DESC, id DESC);
CREATE INDEX ON findings (advisory) WHERE advisory <> '';
CREATE INDEX ON findings (repository_id) WHERE held;
CREATE INDEX findings_text ON findings USING gin ((title || ' ' || rule || ' ' || file || ' ' || symbol || ' ' || advisory) gin_trgm_ops);

-- What only one finding's page needs, apart so that lists scan narrow rows.
CREATE TABLE finding_details (
    finding_id bigint PRIMARY KEY REFERENCES findings ON DELETE CASCADE,
    finding    json NOT NULL,
    change     json,
    text_hash  text NOT NULL -- into embeddings
);

CREATE TABLE finding_history (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    finding_id bigint NOT NULL REFERENCES findings ON DELETE CASCADE,
    audit_id   text REFERENCES audits ON DELETE SET NULL,
    kind       text NOT NULL,
    actor      text NOT NULL DEFAULT '',
    note       text NOT NULL DEFAULT '',
    at         timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON finding_history (finding_id);
CREATE INDEX ON finding_history (audit_id);

-- Two summaries of findings, renewed with every change to a repository's.
CREATE TABLE finding_counts (
    repository_id bigint NOT NULL REFERENCES repositories ON DELETE CASCADE,
    state         text NOT NULL,
    rank          smallint NOT NULL,
    analyst       text NOT NULL,
    rule          text NOT NULL,
    advisory      text NOT NULL,
    n             integer NOT NULL,
    held          integer NOT NULL,
    PRIMARY KEY (repository_id, state, rank, analyst, rule, advisory)
);
CREATE INDEX ON finding_counts (state, rule, repository_id) INCLUDE (rank, n, held);
CREATE INDEX ON finding_counts (state, advisory, repository_id) INCLUDE (rank, n, held);

CREATE TABLE finding_trend (
    repository_id bigint NOT NULL REFERENCES repositories ON DELETE CASCADE,
    day           date NOT NULL,
    rank          smallint NOT NULL,
    change        integer NOT NULL, -- in the number of open findings
    PRIMARY KEY (repository_id, day, rank)
);
CREATE INDEX ON finding_trend (day, rank) INCLUDE (change);

CREATE TABLE pull_requests (
    repository_id bigint NOT NULL REFERENCES repositories ON DELETE CASCADE,
    number        integer NOT NULL,
    url           text NOT NULL,
    title         text NOT NULL,
    branch        text NOT NULL,
    head          text NOT NULL,
    state         text NOT NULL,
    draft         boolean NOT NULL,
    findings      text[] NOT NULL,
    ci            text NOT NULL DEFAULT '', -- how the repository's own CI judged the head
    opened_at     timestamptz NOT NULL DEFAULT now(),
    closed_at     timestamptz,
    PRIMARY KEY (repository_id, number)
);
CREATE INDEX ON pull_requests (opened_at);

-- The PRs that were about to be opened, which is what an installation's daily cap counts.
CREATE TABLE pr_claims (
    repository_id bigint NOT NULL REFERENCES repositories ON DELETE CASCADE,
    branch        text NOT NULL,
    at            timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (repository_id, branch)
);

CREATE TABLE chunks (
    repository_id bigint NOT NULL REFERENCES repositories ON DELETE CASCADE,
    file          text NOT NULL,
    first_line    integer NOT NULL,
    last_line     integer NOT NULL,
    symbol        text NOT NULL,
    hash          text NOT NULL,
    text          text NOT NULL
);
CREATE INDEX ON chunks (repository_id, file);

-- A search reads one repository's vectors and is exact, so models of any width share the table.
CREATE TABLE embeddings (
    repository_id bigint NOT NULL REFERENCES repositories ON DELETE CASCADE,
    model         text NOT NULL,
    hash          text NOT NULL,
    embedding     vector NOT NULL,
    created_at    timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (repository_id, model, hash)
);

CREATE TABLE kill_switch (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    active   boolean NOT NULL,
    actor    text NOT NULL,
    at       timestamptz NOT NULL
);
INSERT INTO kill_switch (active, actor, at) VALUES (false, '', now());

CREATE TABLE actions (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    repository_id bigint REFERENCES repositories ON DELETE CASCADE,
    actor         text NOT NULL,
    action        text NOT NULL,
    at            timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON actions (repository_id, id DESC);

CREATE TABLE deliveries (
    id          text PRIMARY KEY,
    body        json, -- dropped once it has been acted on
    not_before  timestamptz NOT NULL DEFAULT now(),
    received_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON deliveries (not_before) WHERE body IS NOT NULL;

CREATE TABLE notices (
    key           text PRIMARY KEY,
    repository_id bigint REFERENCES repositories ON DELETE CASCADE,
    text          text NOT NULL,
    sent          boolean NOT NULL DEFAULT false,
    not_before    timestamptz NOT NULL DEFAULT now(),
    created_at    timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON notices (repository_id);

CREATE TABLE sessions (
    hash         text PRIMARY KEY,
    login        text NOT NULL,
    admin        boolean NOT NULL,
    repositories bigint[] NOT NULL, -- GitHub's IDs
    expires_at   timestamptz NOT NULL
);

CREATE TABLE workers (
    id         text PRIMARY KEY,
    slots      integer NOT NULL,
    started_at timestamptz NOT NULL DEFAULT now(),
    seen_at    timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE chores (
    name    text PRIMARY KEY,
    last_at timestamptz NOT NULL
);
