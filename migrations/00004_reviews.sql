-- +goose Up
-- A pull request that the App reviews. Each run of a review is a row of audits.
CREATE TABLE reviews (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    repository_id bigint NOT NULL REFERENCES repositories ON DELETE CASCADE,
    number        integer NOT NULL,
    title         text NOT NULL,
    url           text NOT NULL,
    author        text NOT NULL,
    stranger      boolean NOT NULL, -- from a fork, or by someone who may not push
    own           boolean NOT NULL, -- one of Sentinel's
    state         text NOT NULL CHECK (state IN ('open', 'closed', 'merged')),
    base          text NOT NULL,
    head          text NOT NULL,
    head_at       timestamptz NOT NULL, -- by GitHub's clock; a command from before is about another commit
    updated_at    timestamptz,          -- as GitHub had it when the PR and its commands were last read
    vouched_by    text NOT NULL DEFAULT '', -- who has asked for a stranger's head to be trusted
    audit_id      text REFERENCES audits ON DELETE SET NULL, -- its latest run
    ruling        json,
    ruled_on      text NOT NULL DEFAULT '', -- the ruling's commit; these three spare a list the ruling
    passes        boolean NOT NULL DEFAULT false,
    headline      text NOT NULL DEFAULT '',
    changed_at    timestamptz NOT NULL DEFAULT now(),
    UNIQUE (repository_id, number)
);
CREATE INDEX ON reviews (changed_at DESC);
CREATE INDEX ON reviews (audit_id);

ALTER TABLE audits
    ADD review_id bigint REFERENCES reviews ON DELETE CASCADE,
    ADD ruled     boolean NOT NULL DEFAULT false, -- a review's verdict is posted, and its witnesses and fixes are to follow
    ADD rationed  text NOT NULL DEFAULT '';       -- the stranger whose allowance it counts against
CREATE INDEX ON audits (review_id) WHERE review_id IS NOT NULL;
CREATE INDEX ON audits (repository_id, started_at) WHERE rationed <> '';

CREATE TABLE review_dismissals (
    id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    review_id bigint NOT NULL REFERENCES reviews ON DELETE CASCADE,
    finding   json NOT NULL,
    actor     text NOT NULL,
    reason    text NOT NULL,
    followed  boolean NOT NULL DEFAULT false -- it has reached the history, where it can be taken back
);
CREATE INDEX ON review_dismissals (review_id);

-- The commands that have been acted on, or turned down.
CREATE TABLE review_commands (
    review_id bigint NOT NULL REFERENCES reviews ON DELETE CASCADE,
    comment   text NOT NULL,
    PRIMARY KEY (review_id, comment)
);

ALTER TABLE repositories
    ADD reviews_since     timestamptz NOT NULL DEFAULT now(), -- a poll passes over the PRs that have lain still since before
    ADD reviews_polled_at timestamptz;
