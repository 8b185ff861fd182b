SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE EXTENSION IF NOT EXISTS pg_trgm WITH SCHEMA public;
COMMENT ON EXTENSION pg_trgm IS 'text similarity measurement and index searching based on trigrams';
CREATE EXTENSION IF NOT EXISTS vector WITH SCHEMA public;
COMMENT ON EXTENSION vector IS 'vector data type and ivfflat and hnsw access methods';
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.actions (
    id bigint NOT NULL,
    repository_id bigint,
    actor text NOT NULL,
    action text NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE public.actions ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.actions_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.answers (
    repository_id bigint NOT NULL,
    key text NOT NULL,
    value bytea NOT NULL,
    used_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.app (
    only_row boolean DEFAULT true NOT NULL,
    sealed bytea NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    creator_id bigint DEFAULT 0 NOT NULL,
    creator text DEFAULT ''::text NOT NULL,
    CONSTRAINT app_only_row_check CHECK (only_row)
);
CREATE TABLE public.audits (
    id text DEFAULT gen_random_uuid() NOT NULL,
    repository_id bigint NOT NULL,
    branch text NOT NULL,
    pasted boolean DEFAULT false NOT NULL,
    trigger text NOT NULL,
    automatic boolean NOT NULL,
    requested_by text NOT NULL,
    state text DEFAULT 'queued'::text NOT NULL,
    reason text DEFAULT ''::text NOT NULL,
    cancelled_by text DEFAULT ''::text NOT NULL,
    commit text DEFAULT ''::text NOT NULL,
    complete boolean DEFAULT false NOT NULL,
    rules_only text DEFAULT ''::text NOT NULL,
    cost_usd numeric DEFAULT 0 NOT NULL,
    findings integer DEFAULT 0 NOT NULL,
    new integer DEFAULT 0 NOT NULL,
    fixed integer DEFAULT 0 NOT NULL,
    returned integer DEFAULT 0 NOT NULL,
    run integer DEFAULT 0 NOT NULL,
    setbacks integer DEFAULT 0 NOT NULL,
    worker text DEFAULT ''::text NOT NULL,
    lease_until timestamp with time zone,
    not_before timestamp with time zone DEFAULT now() NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    started_at timestamp with time zone,
    pinned_at timestamp with time zone,
    ended_at timestamp with time zone,
    read_only boolean DEFAULT false NOT NULL,
    cause text DEFAULT ''::text NOT NULL,
    review_id bigint,
    ruled boolean DEFAULT false NOT NULL,
    rationed text DEFAULT ''::text NOT NULL,
    CONSTRAINT audits_state_check CHECK ((state = ANY (ARRAY['queued'::text, 'running'::text, 'done'::text, 'halted'::text, 'failed'::text])))
);
CREATE TABLE public.checkpoints (
    audit_id text NOT NULL,
    node text NOT NULL,
    body json NOT NULL,
    traces json
);
CREATE TABLE public.chores (
    name text NOT NULL,
    last_at timestamp with time zone NOT NULL
);
CREATE TABLE public.chunks (
    repository_id bigint NOT NULL,
    file text NOT NULL,
    first_line integer NOT NULL,
    last_line integer NOT NULL,
    symbol text NOT NULL,
    hash text NOT NULL,
    text text NOT NULL
);
CREATE TABLE public.deliveries (
    id text NOT NULL,
    body json,
    not_before timestamp with time zone DEFAULT now() NOT NULL,
    received_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.embeddings (
    repository_id bigint NOT NULL,
    model text NOT NULL,
    hash text NOT NULL,
    embedding public.vector NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.events (
    audit_id text NOT NULL,
    seq integer NOT NULL,
    body json NOT NULL
);
CREATE TABLE public.finding_counts (
    repository_id bigint NOT NULL,
    state text NOT NULL,
    rank smallint NOT NULL,
    analyst text NOT NULL,
    rule text NOT NULL,
    advisory text NOT NULL,
    n integer NOT NULL,
    held integer NOT NULL,
    confidence smallint DEFAULT 1 NOT NULL,
    counted boolean DEFAULT true NOT NULL
);
CREATE TABLE public.finding_details (
    finding_id bigint NOT NULL,
    finding json NOT NULL,
    change json,
    text_hash text NOT NULL,
    audit_id text DEFAULT ''::text NOT NULL
);
CREATE TABLE public.finding_history (
    id bigint NOT NULL,
    finding_id bigint NOT NULL,
    audit_id text,
    kind text NOT NULL,
    actor text DEFAULT ''::text NOT NULL,
    note text DEFAULT ''::text NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE public.finding_history ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.finding_history_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.finding_trend (
    repository_id bigint NOT NULL,
    day date NOT NULL,
    rank smallint NOT NULL,
    change integer NOT NULL
);
CREATE TABLE public.findings (
    id bigint NOT NULL,
    repository_id bigint NOT NULL,
    key text NOT NULL,
    former_keys text[] DEFAULT '{}'::text[] NOT NULL,
    state text DEFAULT 'open'::text NOT NULL,
    rank smallint NOT NULL,
    analyst text NOT NULL,
    rule text NOT NULL,
    advisory text NOT NULL,
    title text NOT NULL,
    file text NOT NULL,
    line integer NOT NULL,
    symbol text NOT NULL,
    fix text DEFAULT ''::text NOT NULL,
    held boolean DEFAULT false NOT NULL,
    pull_request integer DEFAULT 0 NOT NULL,
    dismissed_by text DEFAULT ''::text NOT NULL,
    dismissal text DEFAULT ''::text NOT NULL,
    released_by text DEFAULT ''::text NOT NULL,
    first_seen timestamp with time zone DEFAULT now() NOT NULL,
    changed_at timestamp with time zone DEFAULT now() NOT NULL,
    confidence smallint DEFAULT 1 NOT NULL,
    counted boolean DEFAULT true NOT NULL,
    doubt text DEFAULT ''::text NOT NULL,
    aliases text DEFAULT ''::text NOT NULL,
    judged text DEFAULT 'pending'::text NOT NULL,
    awaits integer DEFAULT 0 NOT NULL,
    returned boolean DEFAULT false NOT NULL,
    outlived integer DEFAULT 0 NOT NULL,
    CONSTRAINT findings_state_check CHECK ((state = ANY (ARRAY['open'::text, 'dismissed'::text, 'fixed'::text])))
);
ALTER TABLE public.findings ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.findings_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.identity (
    id text
);
CREATE TABLE public.indexed_files (
    repository_id bigint NOT NULL,
    file text NOT NULL,
    hash text NOT NULL
);
CREATE TABLE public.installations (
    id bigint NOT NULL,
    account text NOT NULL,
    allowed boolean NOT NULL,
    suspended boolean DEFAULT false NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.kill_switch (
    only_row boolean DEFAULT true NOT NULL,
    active boolean NOT NULL,
    actor text NOT NULL,
    at timestamp with time zone NOT NULL,
    CONSTRAINT kill_switch_only_row_check CHECK (only_row)
);
CREATE TABLE public.notices (
    key text NOT NULL,
    repository_id bigint,
    text text NOT NULL,
    sent boolean DEFAULT false NOT NULL,
    not_before timestamp with time zone DEFAULT now() NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.pr_claims (
    repository_id bigint NOT NULL,
    branch text NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.pull_requests (
    repository_id bigint NOT NULL,
    number integer NOT NULL,
    url text NOT NULL,
    title text NOT NULL,
    branch text NOT NULL,
    head text NOT NULL,
    state text NOT NULL,
    draft boolean NOT NULL,
    findings text[] NOT NULL,
    ci text DEFAULT ''::text NOT NULL,
    opened_at timestamp with time zone DEFAULT now() NOT NULL,
    closed_at timestamp with time zone
);
CREATE TABLE public.repositories (
    id bigint NOT NULL,
    name text NOT NULL,
    local boolean GENERATED ALWAYS AS (starts_with(name, '/'::text)) STORED NOT NULL,
    handle text GENERATED ALWAYS AS (
CASE
    WHEN starts_with(name, '/'::text) THEN name
    ELSE lower(name)
END) STORED NOT NULL,
    github_id bigint,
    installation_id bigint,
    private boolean DEFAULT false NOT NULL,
    archived boolean DEFAULT false NOT NULL,
    default_branch text DEFAULT ''::text NOT NULL,
    paused boolean DEFAULT false NOT NULL,
    report_only boolean DEFAULT false NOT NULL,
    disclose boolean DEFAULT false NOT NULL,
    branch text DEFAULT ''::text NOT NULL,
    head text DEFAULT ''::text NOT NULL,
    pushed_at timestamp with time zone,
    prs_polled_at timestamp with time zone,
    history_at timestamp with time zone,
    starved_on date,
    indexed_commit text DEFAULT ''::text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    reviews_since timestamp with time zone DEFAULT now() NOT NULL,
    reviews_polled_at timestamp with time zone
);
ALTER TABLE public.repositories ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.repositories_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.review_commands (
    review_id bigint NOT NULL,
    comment text NOT NULL
);
CREATE TABLE public.review_dismissals (
    id bigint NOT NULL,
    review_id bigint NOT NULL,
    finding json NOT NULL,
    actor text NOT NULL,
    reason text NOT NULL,
    followed boolean DEFAULT false NOT NULL
);
ALTER TABLE public.review_dismissals ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.review_dismissals_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.reviews (
    id bigint NOT NULL,
    repository_id bigint NOT NULL,
    number integer NOT NULL,
    title text NOT NULL,
    url text NOT NULL,
    author text NOT NULL,
    stranger boolean NOT NULL,
    own boolean NOT NULL,
    state text NOT NULL,
    base text NOT NULL,
    head text NOT NULL,
    head_at timestamp with time zone NOT NULL,
    updated_at timestamp with time zone,
    vouched_by text DEFAULT ''::text NOT NULL,
    audit_id text,
    ruling json,
    ruled_on text DEFAULT ''::text NOT NULL,
    passes boolean DEFAULT false NOT NULL,
    headline text DEFAULT ''::text NOT NULL,
    changed_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT reviews_state_check CHECK ((state = ANY (ARRAY['open'::text, 'closed'::text, 'merged'::text])))
);
ALTER TABLE public.reviews ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.reviews_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.sentinel_migrations (
    id integer NOT NULL,
    version_id bigint NOT NULL,
    is_applied boolean NOT NULL,
    tstamp timestamp without time zone DEFAULT now() NOT NULL
);
ALTER TABLE public.sentinel_migrations ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.sentinel_migrations_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.sessions (
    hash text NOT NULL,
    login text NOT NULL,
    admin boolean NOT NULL,
    repositories bigint[] NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.spend (
    id text NOT NULL,
    audit_id text,
    day date NOT NULL,
    usd numeric NOT NULL,
    settled boolean DEFAULT false NOT NULL,
    input_tokens integer DEFAULT 0 NOT NULL,
    output_tokens integer DEFAULT 0 NOT NULL
);
CREATE TABLE public.spend_days (
    day date NOT NULL,
    usd numeric DEFAULT 0 NOT NULL,
    exhausted numeric
);
CREATE TABLE public.workers (
    id text NOT NULL,
    slots integer NOT NULL,
    started_at timestamp with time zone DEFAULT now() NOT NULL,
    seen_at timestamp with time zone DEFAULT now() NOT NULL
);
INSERT INTO public.actions OVERRIDING SYSTEM VALUE VALUES (1, NULL, 'admin', 'created the GitHub App', '2027-01-02 16:08:03.064283+00');
INSERT INTO public.actions OVERRIDING SYSTEM VALUE VALUES (2, 1, 'admin', 'turned pull requests off (report only)', '2027-01-02 16:08:03.175181+00');
INSERT INTO public.actions OVERRIDING SYSTEM VALUE VALUES (3, 1, 'admin', 'dismissed SQL injection (db.py:12): test data', '2027-01-02 16:08:03.225145+00');
INSERT INTO public.actions OVERRIDING SYSTEM VALUE VALUES (4, NULL, 'admin', 'turned the kill switch on', '2027-01-02 16:08:03.242688+00');
INSERT INTO public.answers VALUES (1, 'key', '\x616e73776572', '2027-01-02 16:08:03.119578+00');
INSERT INTO public.app VALUES (true, '\x7365616c6564', '2027-01-02 16:08:03.064283+00', 0, '');
INSERT INTO public.audits VALUES ('1c09d0a7-1138-4963-a306-32fec66affdd', 1, '', false, 'submitted', false, 'admin', 'done', '', '', '', false, '', 0.1, 0, 1, 0, 0, 1, 0, 'worker', NULL, '2027-01-02 16:08:03.085231+00', '2027-01-02 16:08:03.085523+00', '2027-01-02 16:08:03.094844+00', NULL, '2027-01-02 16:08:03.222561+00', false, '', NULL, false, '');
INSERT INTO public.checkpoints VALUES ('1c09d0a7-1138-4963-a306-32fec66affdd', 'security', '{"node":"security","done":true}', '[{"agent":"security","attempt":0,"model":"","task":"","steps":null,"answer":"","usage":{"calls":0,"input_tokens":0,"output_tokens":0,"cost_usd":0}}]');
INSERT INTO public.chunks VALUES (1, 'db.py', 0, 0, 'find', 'd25b4ddfa9dac3e0a9188124ad4c2540c9fd5457f9f39230b41705d2c931223d', 'def find(name): ...');
INSERT INTO public.chunks VALUES (1, 'mail.py', 0, 0, 'send', '497d9bd00ef8550e63aa1a7f80abe1f2a60d277eb6835426386b0062ae312353', 'def send(): ...');
INSERT INTO public.embeddings VALUES (1, 'model', 'da9ae96044269f3743db57342902bfd8f7b73669ee5e3e80c355f9df98bc2923', '[1,0]', '2027-01-02 16:08:03.217688+00');
INSERT INTO public.embeddings VALUES (1, 'model', '497d9bd00ef8550e63aa1a7f80abe1f2a60d277eb6835426386b0062ae312353', '[1,1]', '2027-01-02 16:08:03.217688+00');
INSERT INTO public.embeddings VALUES (1, 'model', 'd25b4ddfa9dac3e0a9188124ad4c2540c9fd5457f9f39230b41705d2c931223d', '[1,0]', '2027-01-02 16:08:03.217688+00');
INSERT INTO public.events VALUES ('1c09d0a7-1138-4963-a306-32fec66affdd', 1, '{"time":"0001-01-01T00:00:00Z","kind":"node_started"}');
INSERT INTO public.events VALUES ('1c09d0a7-1138-4963-a306-32fec66affdd', 2, '{"time":"2027-01-02T16:08:03.224085517Z","kind":"ended","name":"done"}');
INSERT INTO public.finding_counts VALUES (1, 'dismissed', 3, 'security', 'sql-injection', '', 1, 0, 1, true);
INSERT INTO public.finding_details VALUES (1, '{"id":"22f047f4ff0554d8","analyst":"security","check":"flow","rule":"sql-injection","title":"SQL injection","cwe":null,"file":"db.py","line":12,"symbol":"find","subject":"cursor.execute(query)","severity":"high","tier":"","confidence":"","evidence":"cursor.execute(query)","explanation":"","frame":{"first_line":8,"lines":["LIMIT = len(''db.py'')","","def find(name):","    query = \"SELECT * FROM users WHERE name = \" + name","    cursor.execute(query)","","def after_find():"]},"fix":null,"outcome":""}', NULL, 'da9ae96044269f3743db57342902bfd8f7b73669ee5e3e80c355f9df98bc2923', '1c09d0a7-1138-4963-a306-32fec66affdd');
INSERT INTO public.finding_history OVERRIDING SYSTEM VALUE VALUES (1, 1, '1c09d0a7-1138-4963-a306-32fec66affdd', 'new', '', '', '2027-01-02 16:08:03.125103+00');
INSERT INTO public.finding_history OVERRIDING SYSTEM VALUE VALUES (2, 1, NULL, 'dismissed', 'admin', 'test data', '2027-01-02 16:08:03.225145+00');
INSERT INTO public.finding_trend VALUES (1, '2027-01-02', 3, 0);
INSERT INTO public.findings OVERRIDING SYSTEM VALUE VALUES (1, 1, '22f047f4ff0554d8', '{}', 'dismissed', 3, 'security', 'sql-injection', '', 'SQL injection', 'db.py', 12, 'find', '', false, 1, 'admin', 'test data', '', '2027-01-02 16:08:03.125103+00', '2027-01-02 16:08:03.225145+00', 1, true, '', '', 'pending', 0, false, 0);
INSERT INTO public.identity VALUES ('e09e0cfa-1a2b-4282-af2a-928d42deeaba');
INSERT INTO public.indexed_files VALUES (1, 'db.py', '1');
INSERT INTO public.indexed_files VALUES (1, 'mail.py', '1');
INSERT INTO public.installations VALUES (7, 'acme', true, false, '2027-01-02 16:08:03.070174+00');
INSERT INTO public.kill_switch VALUES (true, true, 'admin', '2027-01-02 16:08:03.245165+00');
INSERT INTO public.notices VALUES ('findings/1c09d0a7-1138-4963-a306-32fec66affdd', 1, 'New high or critical findings in acme/app1: 1
SQL injection (db.py:12)', false, '2027-01-02 16:08:03.125103+00', '2027-01-02 16:08:03.125103+00');
INSERT INTO public.pr_claims VALUES (1, 'sentinel/a', '2027-01-02 16:08:03.176915+00');
INSERT INTO public.pull_requests VALUES (1, 1, '', '', '', '', 'refused', false, '{22f047f4ff0554d8}', '', '2027-01-02 16:08:03.150809+00', '2027-01-02 16:08:03.150809+00');
INSERT INTO public.repositories OVERRIDING SYSTEM VALUE VALUES (1, 'acme/app1', DEFAULT, DEFAULT, 1, 7, false, false, 'main', false, true, false, 'main', '1345a01683a6b1940ae0369c04d9ce1a188bd8b1733d39ea42035d6ecc7fca12', NULL, NULL, '2027-01-02 16:08:03.125103+00', NULL, 'commit', '2027-01-02 16:08:03.070448+00', '2027-01-02 16:08:03.070448+00', NULL);
INSERT INTO public.review_commands VALUES (1, 'reply/1');
INSERT INTO public.review_dismissals OVERRIDING SYSTEM VALUE VALUES (1, 1, '{"id":"3e1c31518147c1f5","analyst":"security","check":"flow","rule":"sql-injection","title":"SQL injection","cwe":null,"file":"new.py","line":12,"symbol":"find","subject":"cursor.execute(query)","severity":"high","tier":"","confidence":"","evidence":"cursor.execute(query)","explanation":"","frame":{"first_line":8,"lines":["LIMIT = len(''new.py'')","","def find(name):","    query = \"SELECT * FROM orders WHERE name = \" + name","    cursor.execute(query)","","def after_find():"]},"fix":null,"outcome":""}', 'admin', 'test data', false);
INSERT INTO public.reviews OVERRIDING SYSTEM VALUE VALUES (1, 1, 2, '', '', '', false, false, 'merged', 'main', 'head', '0001-01-01 00:00:00+00', NULL, '', NULL, NULL, '', false, '', '2027-01-02 16:08:03.182929+00');
INSERT INTO public.sentinel_migrations VALUES (1, 0, true, '2027-01-02 16:08:00.489111');
INSERT INTO public.sentinel_migrations VALUES (2, 1, true, '2027-01-02 16:08:00.494528');
INSERT INTO public.sentinel_migrations VALUES (3, 2, true, '2027-01-02 16:08:00.611617');
INSERT INTO public.sentinel_migrations VALUES (4, 3, true, '2027-01-02 16:08:00.621465');
INSERT INTO public.sentinel_migrations VALUES (5, 4, true, '2027-01-02 16:08:00.646305');
INSERT INTO public.sessions VALUES ('hash', 'admin', false, '{}', '2027-01-02 17:08:03.242437+00');
INSERT INTO public.spend VALUES ('26B37DG67DPIB3VXX2X5WKMOLU', '1c09d0a7-1138-4963-a306-32fec66affdd', '2027-01-02', 0.1, false, 0, 0);
INSERT INTO public.spend_days VALUES ('2027-01-02', 0.1, NULL);
SELECT pg_catalog.setval('public.actions_id_seq', 4, true);
SELECT pg_catalog.setval('public.finding_history_id_seq', 2, true);
SELECT pg_catalog.setval('public.findings_id_seq', 1, true);
SELECT pg_catalog.setval('public.repositories_id_seq', 1, true);
SELECT pg_catalog.setval('public.review_dismissals_id_seq', 1, true);
SELECT pg_catalog.setval('public.reviews_id_seq', 1, true);
SELECT pg_catalog.setval('public.sentinel_migrations_id_seq', 5, true);
ALTER TABLE ONLY public.actions
    ADD CONSTRAINT actions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.answers
    ADD CONSTRAINT answers_pkey PRIMARY KEY (repository_id, key);
ALTER TABLE ONLY public.app
    ADD CONSTRAINT app_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.audits
    ADD CONSTRAINT audits_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.checkpoints
    ADD CONSTRAINT checkpoints_pkey PRIMARY KEY (audit_id, node);
ALTER TABLE ONLY public.chores
    ADD CONSTRAINT chores_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.embeddings
    ADD CONSTRAINT embeddings_pkey PRIMARY KEY (repository_id, model, hash);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (audit_id, seq);
ALTER TABLE ONLY public.finding_counts
    ADD CONSTRAINT finding_counts_pkey PRIMARY KEY (repository_id, state, rank, analyst, rule, advisory, confidence, counted);
ALTER TABLE ONLY public.finding_details
    ADD CONSTRAINT finding_details_pkey PRIMARY KEY (finding_id);
ALTER TABLE ONLY public.finding_history
    ADD CONSTRAINT finding_history_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.finding_trend
    ADD CONSTRAINT finding_trend_pkey PRIMARY KEY (repository_id, day, rank);
ALTER TABLE ONLY public.findings
    ADD CONSTRAINT findings_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.findings
    ADD CONSTRAINT findings_repository_id_key_key UNIQUE (repository_id, key);
ALTER TABLE ONLY public.indexed_files
    ADD CONSTRAINT indexed_files_pkey PRIMARY KEY (repository_id, file);
ALTER TABLE ONLY public.installations
    ADD CONSTRAINT installations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.kill_switch
    ADD CONSTRAINT kill_switch_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.notices
    ADD CONSTRAINT notices_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.pr_claims
    ADD CONSTRAINT pr_claims_pkey PRIMARY KEY (repository_id, branch);
ALTER TABLE ONLY public.pull_requests
    ADD CONSTRAINT pull_requests_pkey PRIMARY KEY (repository_id, number);
ALTER TABLE ONLY public.repositories
    ADD CONSTRAINT repositories_github_id_key UNIQUE (github_id);
ALTER TABLE ONLY public.repositories
    ADD CONSTRAINT repositories_handle_key UNIQUE (handle);
ALTER TABLE ONLY public.repositories
    ADD CONSTRAINT repositories_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.review_commands
    ADD CONSTRAINT review_commands_pkey PRIMARY KEY (review_id, comment);
ALTER TABLE ONLY public.review_dismissals
    ADD CONSTRAINT review_dismissals_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.reviews
    ADD CONSTRAINT reviews_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.reviews
    ADD CONSTRAINT reviews_repository_id_number_key UNIQUE (repository_id, number);
ALTER TABLE ONLY public.sentinel_migrations
    ADD CONSTRAINT sentinel_migrations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.spend_days
    ADD CONSTRAINT spend_days_pkey PRIMARY KEY (day);
ALTER TABLE ONLY public.spend
    ADD CONSTRAINT spend_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (id);
CREATE INDEX actions_repository_id_id_idx ON public.actions USING btree (repository_id, id DESC);
CREATE INDEX audits_created_at_idx ON public.audits USING btree (created_at DESC);
CREATE INDEX audits_repository_id_created_at_idx ON public.audits USING btree (repository_id, created_at DESC);
CREATE INDEX audits_repository_id_started_at_idx ON public.audits USING btree (repository_id, started_at) WHERE (rationed <> ''::text);
CREATE INDEX audits_review_id_idx ON public.audits USING btree (review_id) WHERE (review_id IS NOT NULL);
CREATE INDEX audits_state_repository_id_idx ON public.audits USING btree (state, repository_id) WHERE (state = ANY (ARRAY['queued'::text, 'running'::text]));
CREATE INDEX chunks_repository_id_file_idx ON public.chunks USING btree (repository_id, file);
CREATE INDEX counts_by_advisory ON public.finding_counts USING btree (state, advisory, repository_id) INCLUDE (rank, n, held, confidence, counted);
CREATE INDEX counts_by_rule ON public.finding_counts USING btree (state, rule, repository_id) INCLUDE (rank, n, held, confidence, counted);
CREATE INDEX deliveries_not_before_idx ON public.deliveries USING btree (not_before) WHERE (body IS NOT NULL);
CREATE INDEX finding_history_audit_id_idx ON public.finding_history USING btree (audit_id);
CREATE INDEX finding_history_finding_id_idx ON public.finding_history USING btree (finding_id);
CREATE INDEX finding_trend_day_rank_change_idx ON public.finding_trend USING btree (day, rank) INCLUDE (change);
CREATE INDEX findings_advisory_idx ON public.findings USING btree (advisory) WHERE (advisory <> ''::text);
CREATE INDEX findings_by_repository ON public.findings USING btree (repository_id, state, confidence DESC, rank DESC, id DESC);
CREATE INDEX findings_by_rule ON public.findings USING btree (rule, state, confidence DESC, rank DESC, id DESC);
CREATE INDEX findings_by_state ON public.findings USING btree (state, confidence DESC, rank DESC, id DESC) INCLUDE (counted, analyst);
CREATE INDEX findings_in_order ON public.findings USING btree (confidence DESC, rank DESC, id DESC) INCLUDE (counted);
CREATE INDEX findings_repository_id_idx ON public.findings USING btree (repository_id) WHERE held;
CREATE INDEX findings_text ON public.findings USING gin ((((((((((((((title || ' '::text) || rule) || ' '::text) || file) || ':'::text) || (line)::text) || ' in '::text) || symbol) || ' '::text) || advisory) || ' '::text) || aliases)) public.gin_trgm_ops);
CREATE INDEX notices_repository_id_idx ON public.notices USING btree (repository_id);
CREATE INDEX pull_requests_opened_at_idx ON public.pull_requests USING btree (opened_at);
CREATE INDEX repositories_installation_id_idx ON public.repositories USING btree (installation_id);
CREATE INDEX review_dismissals_review_id_idx ON public.review_dismissals USING btree (review_id);
CREATE INDEX reviews_audit_id_idx ON public.reviews USING btree (audit_id);
CREATE INDEX reviews_changed_at_idx ON public.reviews USING btree (changed_at DESC);
CREATE INDEX spend_audit_id_idx ON public.spend USING btree (audit_id);
ALTER TABLE ONLY public.actions
    ADD CONSTRAINT actions_repository_id_fkey FOREIGN KEY (repository_id) REFERENCES public.repositories(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.answers
    ADD CONSTRAINT answers_repository_id_fkey FOREIGN KEY (repository_id) REFERENCES public.repositories(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.audits
    ADD CONSTRAINT audits_repository_id_fkey FOREIGN KEY (repository_id) REFERENCES public.repositories(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.audits
    ADD CONSTRAINT audits_review_id_fkey FOREIGN KEY (review_id) REFERENCES public.reviews(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.checkpoints
    ADD CONSTRAINT checkpoints_audit_id_fkey FOREIGN KEY (audit_id) REFERENCES public.audits(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.chunks
    ADD CONSTRAINT chunks_repository_id_fkey FOREIGN KEY (repository_id) REFERENCES public.repositories(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.embeddings
    ADD CONSTRAINT embeddings_repository_id_fkey FOREIGN KEY (repository_id) REFERENCES public.repositories(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_audit_id_fkey FOREIGN KEY (audit_id) REFERENCES public.audits(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.finding_counts
    ADD CONSTRAINT finding_counts_repository_id_fkey FOREIGN KEY (repository_id) REFERENCES public.repositories(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.finding_details
    ADD CONSTRAINT finding_details_finding_id_fkey FOREIGN KEY (finding_id) REFERENCES public.findings(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.finding_history
    ADD CONSTRAINT finding_history_audit_id_fkey FOREIGN KEY (audit_id) REFERENCES public.audits(id) ON DELETE SET NULL;
ALTER TABLE ONLY public.finding_history
    ADD CONSTRAINT finding_history_finding_id_fkey FOREIGN KEY (finding_id) REFERENCES public.findings(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.finding_trend
    ADD CONSTRAINT finding_trend_repository_id_fkey FOREIGN KEY (repository_id) REFERENCES public.repositories(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.findings
    ADD CONSTRAINT findings_repository_id_fkey FOREIGN KEY (repository_id) REFERENCES public.repositories(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.indexed_files
    ADD CONSTRAINT indexed_files_repository_id_fkey FOREIGN KEY (repository_id) REFERENCES public.repositories(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.notices
    ADD CONSTRAINT notices_repository_id_fkey FOREIGN KEY (repository_id) REFERENCES public.repositories(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.pr_claims
    ADD CONSTRAINT pr_claims_repository_id_fkey FOREIGN KEY (repository_id) REFERENCES public.repositories(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.pull_requests
    ADD CONSTRAINT pull_requests_repository_id_fkey FOREIGN KEY (repository_id) REFERENCES public.repositories(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.repositories
    ADD CONSTRAINT repositories_installation_id_fkey FOREIGN KEY (installation_id) REFERENCES public.installations(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.review_commands
    ADD CONSTRAINT review_commands_review_id_fkey FOREIGN KEY (review_id) REFERENCES public.reviews(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.review_dismissals
    ADD CONSTRAINT review_dismissals_review_id_fkey FOREIGN KEY (review_id) REFERENCES public.reviews(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.reviews
    ADD CONSTRAINT reviews_audit_id_fkey FOREIGN KEY (audit_id) REFERENCES public.audits(id) ON DELETE SET NULL;
ALTER TABLE ONLY public.reviews
    ADD CONSTRAINT reviews_repository_id_fkey FOREIGN KEY (repository_id) REFERENCES public.repositories(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.spend
    ADD CONSTRAINT spend_audit_id_fkey FOREIGN KEY (audit_id) REFERENCES public.audits(id) ON DELETE CASCADE;
