-- +goose Up
ALTER TABLE findings
    ADD confidence smallint NOT NULL DEFAULT 1,    -- 0 is low, 2 confirmed
    ADD counted    boolean NOT NULL DEFAULT true,  -- it reaches its repository's minimum confidence
    ADD doubt      text NOT NULL DEFAULT '',
    ADD aliases    text NOT NULL DEFAULT '',       -- its advisory's other names, package and version
    ADD judged     text NOT NULL DEFAULT 'pending', -- its standing as far as only an audit can know it
    ADD awaits     integer NOT NULL DEFAULT 0,     -- the PR that judged speaks of
    ADD returned   boolean NOT NULL DEFAULT false,
    ADD outlived   integer NOT NULL DEFAULT 0;     -- the last merged PR that did not end it

ALTER TABLE finding_details ADD audit_id text NOT NULL DEFAULT ''; -- which made the change; it may have been pruned

DROP INDEX findings_text, findings_state_rank_id_idx, findings_rank_id_idx,
    findings_repository_id_state_rank_id_idx, findings_rule_state_rank_id_idx;

-- Postgres reads no field of a document that has \u0000 anywhere.
UPDATE findings f SET
    aliases = concat_ws(' ', (SELECT string_agg(a, ' ') FROM json_array_elements_text(doc #> '{facts,advisory,aliases}') a),
        doc #>> '{facts,advisory,package}', doc #>> '{facts,advisory,version}'),
    judged = CASE WHEN doc ->> 'dispute' <> '' THEN 'disputed' ELSE judged END
FROM finding_details d, LATERAL (SELECT replace(d.finding::text, '\u0000', '\ufffd')::json AS doc) readable
WHERE d.finding_id = f.id AND (f.advisory <> '' OR d.finding::text LIKE '%"dispute"%');

-- Where a decision or a PR may have kept the last audit from trying, the next audit will say.
UPDATE findings f SET judged = 'no-fix' WHERE judged = 'pending' AND state = 'open' AND fix = '' AND pull_request = 0 AND released_by = ''
    AND NOT EXISTS (SELECT FROM finding_history WHERE finding_id = f.id AND kind = 'reopened');

UPDATE findings f SET judged = 'silenced' WHERE state = 'fixed'
    AND (SELECT note FROM finding_history WHERE finding_id = f.id ORDER BY id DESC LIMIT 1) = 'silenced by an ignore comment';

UPDATE findings SET returned = true WHERE id IN (SELECT finding_id FROM finding_history WHERE kind = 'returned');

UPDATE findings f SET returned = true, outlived = p.number FROM pull_requests p JOIN repositories r ON r.id = p.repository_id
WHERE p.repository_id = f.repository_id AND p.number = f.pull_request AND p.state = 'merged' AND f.state <> 'fixed' AND p.closed_at < r.history_at;

UPDATE finding_details d SET audit_id = latest.id FROM findings f, (
    SELECT DISTINCT ON (r.id) r.id AS repository_id, a.id FROM repositories r
    JOIN audits a ON a.repository_id = r.id AND a.commit = r.head AND a.state = 'done' ORDER BY r.id, a.created_at DESC) latest
WHERE d.change IS NOT NULL AND f.id = d.finding_id AND f.repository_id = latest.repository_id;

CREATE INDEX findings_by_state ON findings (state, confidence DESC, rank DESC, id DESC) INCLUDE (counted, analyst);
CREATE INDEX findings_in_order ON findings (confidence DESC, rank DESC, id DESC) INCLUDE (counted);
CREATE INDEX findings_by_repository ON findings (repository_id, state, confidence DESC, rank DESC, id DESC);
CREATE INDEX findings_by_rule ON findings (rule, state, confidence DESC, rank DESC, id DESC);
CREATE INDEX findings_text ON findings USING gin (
    (title || ' ' || rule || ' ' || file || ':' || line::text || ' in ' || symbol || ' ' || advisory || ' ' || aliases) gin_trgm_ops);

DROP INDEX finding_counts_state_rule_repository_id_rank_n_held_idx, finding_counts_state_advisory_repository_id_rank_n_held_idx;
ALTER TABLE finding_counts
    ADD confidence smallint NOT NULL DEFAULT 1,
    ADD counted    boolean NOT NULL DEFAULT true,
    DROP CONSTRAINT finding_counts_pkey,
    ADD PRIMARY KEY (repository_id, state, rank, analyst, rule, advisory, confidence, counted);
CREATE INDEX counts_by_rule ON finding_counts (state, rule, repository_id) INCLUDE (rank, n, held, confidence, counted);
CREATE INDEX counts_by_advisory ON finding_counts (state, advisory, repository_id) INCLUDE (rank, n, held, confidence, counted);

ALTER TABLE audits
    ADD read_only boolean NOT NULL DEFAULT false, -- it writes nothing to GitHub
    ADD cause     text NOT NULL DEFAULT '';       -- the kind of its reason, where a page offers something for it

UPDATE audits SET reason = 'The kill switch halted this audit.' WHERE state = 'halted' AND reason LIKE '%the kill switch is on%';

-- The person who created an organisation's App, by GitHub's ID.
ALTER TABLE app ADD creator_id bigint NOT NULL DEFAULT 0, ADD creator text NOT NULL DEFAULT '';
