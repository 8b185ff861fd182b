INSERT INTO installations (id, account, allowed) VALUES (1, 'acme', true);

INSERT INTO repositories (name, github_id, installation_id, private, default_branch, branch)
SELECT 'acme/service-' || n, n, 1, n % 3 > 0, 'main', 'main' FROM generate_series(1, 1000) n;

INSERT INTO audits (repository_id, branch, trigger, automatic, requested_by, state, commit, complete, findings, run, created_at, started_at, ended_at)
SELECT r, '', 'schedule', true, '', CASE WHEN (r + d) % 40 = 0 THEN 'failed' ELSE 'done' END, md5(r::text), (r + d) % 40 > 0, 200, 1,
    at, at, at + interval '40 s'
FROM generate_series(1, 1000) r, generate_series(0, 29) d, LATERAL (SELECT now() - d * interval '1 day' - r * interval '1 min' AS at) t;

INSERT INTO findings (repository_id, key, state, rank, analyst, rule, advisory, title, file, line, symbol, held, first_seen, confidence, counted)
SELECT (n - 1) / 200 + 1, left(md5(n::text), 16), CASE WHEN n % 7 = 0 THEN 'fixed' WHEN n % 23 = 0 THEN 'dismissed' ELSE 'open' END,
    (ARRAY[3, 1, 0, 2, 4, 2])[k], (ARRAY['security', 'quality', 'tests', 'security', 'security', 'security'])[k],
    (ARRAY['sql-injection', 'unused-import', 'untested-function', 'vulnerable-dependency', 'command-injection', 'weak-hash'])[k],
    CASE WHEN k = 4 THEN 'PYSEC-2024-' || n % 300 ELSE '' END,
    (ARRAY['SQL injection', 'Unused import', 'Untested function', 'Vulnerable dependency', 'Command injection', 'Weak hash'])[k],
    'app/module_' || n % 40 || '/' || (ARRAY['views', 'models', 'tasks', 'forms', 'api'])[n % 5 + 1] || '.py', n % 400 + 1, 'handler_' || n,
    n % 4200 = 6, now() - n % 90 * interval '1 day', CASE WHEN n % 11 = 0 THEN 0 WHEN n % 96 = 0 THEN 2 ELSE 1 END, n % 11 > 0
FROM generate_series(1, 200000) n, LATERAL (SELECT n % 6 + 1 AS k) kind;

INSERT INTO finding_details (finding_id, finding, text_hash)
SELECT id, json_build_object('id', key, 'rule', rule, 'title', title, 'file', file, 'line', line), key FROM findings;

INSERT INTO finding_history (finding_id, kind, at) SELECT id, 'new', first_seen FROM findings;

INSERT INTO finding_counts (repository_id, state, rank, analyst, rule, advisory, confidence, counted, n, held)
SELECT repository_id, state, rank, analyst, rule, advisory, confidence, counted, count(*), count(*) FILTER (WHERE held)
FROM findings GROUP BY 1, 2, 3, 4, 5, 6, 7, 8;

INSERT INTO finding_trend (repository_id, day, rank, change)
SELECT repository_id, first_seen::date, rank, count(*) FROM findings WHERE state = 'open' AND counted GROUP BY 1, 2, 3;

INSERT INTO pull_requests (repository_id, number, url, title, branch, head, state, draft, findings, opened_at, closed_at)
SELECT r, n, '', 'Bind the query''s parameters', 'sentinel/' || n, md5(n::text), (ARRAY['open', 'merged', 'merged', 'refused', 'withdrawn'])[n % 5 + 1],
    false, '{}', now() - (r + n) % 60 * interval '1 day', CASE WHEN n % 5 > 0 THEN now() - (r + n) % 60 * interval '12 hours' END
FROM generate_series(1, 1000) r, generate_series(1, 10) n;
