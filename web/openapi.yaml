openapi: 3.0.3
info:
  title: Sentinel
  version: "1"
  description: >-
    Every route under /api takes the admin token or a signed-in browser, and shows only the viewer's
    repositories. What lies outside them answers 404. Lists are never null.
security: [{token: []}, {session: []}]
paths:
  /healthz:
    get:
      operationId: health
      summary: Answers while the process lives
      security: []
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: object}}}}
        default: {$ref: '#/components/responses/Error'}
  /readyz:
    get:
      operationId: ready
      summary: Answers 200 while Postgres and Redis do
      security: []
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: object}}}}
        default: {$ref: '#/components/responses/Error'}
  /metrics:
    get:
      operationId: metrics
      summary: Prometheus metrics, which name no repository
      description: With a public URL or a metrics token set, it takes that token or an admin.
      security: [{}, {token: []}, {session: []}]
      responses:
        "200": {description: OK, content: {text/plain: {schema: {type: string}}}}
        default: {$ref: '#/components/responses/Error'}
  /webhooks/github:
    post:
      operationId: webhook
      summary: Takes a delivery signed with X-Hub-Signature-256
      security: []
      responses:
        "202": {description: Stored}
        "200": {description: A repeat}
        "401": {description: Not signed with the App's secret, content: {application/json: {schema: {$ref: '#/components/schemas/Error'}}}}
        "413": {description: Over 25 MB, content: {application/json: {schema: {$ref: '#/components/schemas/Error'}}}}
        default: {$ref: '#/components/responses/Error'}
  /api/openapi.json:
    get:
      operationId: describe
      summary: This description
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: object}}}}
        default: {$ref: '#/components/responses/Error'}
  /api/audits:
    post:
      operationId: submitAudit
      summary: Queues an audit
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/Target'}}}
      responses:
        "202": {description: Queued, content: {application/json: {schema: {$ref: '#/components/schemas/Accepted'}}}}
        "400": {description: A bad target, content: {application/json: {schema: {$ref: '#/components/schemas/Error'}}}}
        "409": {description: The kill switch is on, content: {application/json: {schema: {$ref: '#/components/schemas/Error'}}}}
        default: {$ref: '#/components/responses/Error'}
    get:
      operationId: listAudits
      summary: Lists audits, newest first
      parameters:
        - $ref: '#/components/parameters/repo'
        - {name: state, in: query, schema: {$ref: '#/components/schemas/State'}}
        - $ref: '#/components/parameters/page'
        - $ref: '#/components/parameters/per_page'
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/AuditList'}}}}
        default: {$ref: '#/components/responses/Error'}
  /api/audits/{id}:
    get:
      operationId: readAudit
      summary: The report so far, with the state
      parameters:
        - $ref: '#/components/parameters/audit'
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/AuditReport'}}}}
        default: {$ref: '#/components/responses/Error'}
  /api/audits/{id}/events:
    get:
      operationId: auditEvents
      summary: Sends each Event so far and then live, and closes with 1000 once the audit has ended
      parameters:
        - $ref: '#/components/parameters/audit'
        - {name: after, in: query, description: 'The seq of the last event seen', schema: {type: integer, minimum: 0}}
      responses:
        "101": {description: A WebSocket}
        default: {$ref: '#/components/responses/Error'}
  /api/audits/{id}/sarif:
    get:
      operationId: sarif
      summary: The report as SARIF 2.1.0
      parameters:
        - $ref: '#/components/parameters/audit'
      responses:
        "200": {description: OK, content: {application/sarif+json: {schema: {type: object}}}}
        default: {$ref: '#/components/responses/Error'}
  /api/audits/{id}/patches:
    get:
      operationId: listPatches
      summary: Names a patch for each proven change and all.patch, and the same below unproven/ for those that nothing executed
      parameters:
        - $ref: '#/components/parameters/audit'
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/NameList'}}}}
        default: {$ref: '#/components/responses/Error'}
  /api/audits/{id}/patches/{name}:
    get:
      operationId: readPatch
      summary: A patch for git apply, by its name or its change's ID
      parameters:
        - $ref: '#/components/parameters/audit'
        - {name: name, in: path, required: true, schema: {type: string}}
      responses:
        "200": {description: OK, content: {text/x-patch: {schema: {type: string}}}}
        "409": {description: The audited files can no longer be read, content: {application/json: {schema: {$ref: '#/components/schemas/Error'}}}}
        default: {$ref: '#/components/responses/Error'}
  /api/audits/{id}/patches/unproven/{name}:
    get:
      operationId: readUnprovenPatch
      summary: An unproven patch; its all.patch has the proven changes too
      parameters:
        - $ref: '#/components/parameters/audit'
        - {name: name, in: path, required: true, schema: {type: string}}
      responses:
        "200": {description: OK, content: {text/x-patch: {schema: {type: string}}}}
        "409": {description: The audited files can no longer be read, content: {application/json: {schema: {$ref: '#/components/schemas/Error'}}}}
        default: {$ref: '#/components/responses/Error'}
  /api/audits/{id}/traces:
    get:
      operationId: traces
      summary: The agents' runs, until they are pruned
      parameters:
        - $ref: '#/components/parameters/audit'
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/TraceList'}}}}
        default: {$ref: '#/components/responses/Error'}
  /api/audits/{id}/cancel:
    post:
      operationId: cancelAudit
      summary: Halts an audit, which keeps its findings
      parameters:
        - $ref: '#/components/parameters/audit'
      responses:
        "204": {description: Done}
        "409": {description: It has ended, content: {application/json: {schema: {$ref: '#/components/schemas/Error'}}}}
        default: {$ref: '#/components/responses/Error'}
  /api/audits/{id}/resume:
    post:
      operationId: resumeAudit
      summary: Goes on with a halted or failed audit
      parameters:
        - $ref: '#/components/parameters/audit'
      responses:
        "202": {description: Queued, content: {application/json: {schema: {$ref: '#/components/schemas/Accepted'}}}}
        "409": {description: The kill switch is on or the audit is in another state, content: {application/json: {schema: {$ref: '#/components/schemas/Error'}}}}
        default: {$ref: '#/components/responses/Error'}
  /api/audits/{id}/rerun:
    post:
      operationId: rerunAudit
      summary: Queues a fresh audit of the same branch
      parameters:
        - $ref: '#/components/parameters/audit'
      responses:
        "202": {description: Queued, content: {application/json: {schema: {$ref: '#/components/schemas/Accepted'}}}}
        "409": {description: The kill switch is on, content: {application/json: {schema: {$ref: '#/components/schemas/Error'}}}}
        default: {$ref: '#/components/responses/Error'}
  /api/repositories:
    get:
      operationId: listRepositories
      summary: Lists repositories by name
      parameters:
        - {name: q, in: query, description: 'Part of the name', schema: {type: string}}
        - $ref: '#/components/parameters/page'
        - $ref: '#/components/parameters/per_page'
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/RepositoryList'}}}}
        default: {$ref: '#/components/responses/Error'}
  /api/repositories/{id}:
    get:
      operationId: readRepository
      summary: One repository
      parameters:
        - $ref: '#/components/parameters/number'
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Repository'}}}}
        default: {$ref: '#/components/responses/Error'}
    patch:
      operationId: setModes
      summary: Sets the modes that the body names, and queues an audit if they allow more than before
      parameters:
        - $ref: '#/components/parameters/number'
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/Modes'}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Repository'}}}}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: deleteRepository
      summary: Deletes a submitted repository and all derived from it (admins)
      parameters:
        - $ref: '#/components/parameters/number'
      responses:
        "204": {description: Done}
        "409": {description: The App is installed on it, content: {application/json: {schema: {$ref: '#/components/schemas/Error'}}}}
        default: {$ref: '#/components/responses/Error'}
  /api/pull-requests:
    get:
      operationId: listPullRequests
      summary: Lists Sentinel's PRs, newest first
      parameters:
        - $ref: '#/components/parameters/repo'
        - {name: state, in: query, schema: {$ref: '#/components/schemas/PRState'}}
        - $ref: '#/components/parameters/page'
        - $ref: '#/components/parameters/per_page'
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/PullRequestList'}}}}
        default: {$ref: '#/components/responses/Error'}
  /api/reviews:
    get:
      operationId: listReviews
      summary: Lists the reviewed pull requests, the most recently changed first
      parameters:
        - $ref: '#/components/parameters/repo'
        - {name: state, in: query, schema: {type: string, enum: [open, closed, merged]}}
        - $ref: '#/components/parameters/page'
        - $ref: '#/components/parameters/per_page'
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/ReviewList'}}}}
        default: {$ref: '#/components/responses/Error'}
  /api/reviews/{id}:
    get:
      operationId: readReview
      summary: One review, with its latest verdict
      parameters:
        - $ref: '#/components/parameters/number'
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Review'}}}}
        default: {$ref: '#/components/responses/Error'}
  /api/search:
    get:
      operationId: search
      summary: Searches audited code by text and by meaning
      parameters:
        - {name: q, in: query, required: true, schema: {type: string, minLength: 1, maxLength: 500}}
        - $ref: '#/components/parameters/repo'
        - $ref: '#/components/parameters/per_page'
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/HitList'}}}}
        default: {$ref: '#/components/responses/Error'}
  /api/findings:
    get:
      operationId: listFindings
      summary: Lists the findings of default branches, surest first and then worst first
      parameters:
        - $ref: '#/components/parameters/repo'
        - {name: state, in: query, schema: {$ref: '#/components/schemas/FindingState'}}
        - {name: severity, in: query, schema: {$ref: '#/components/schemas/Severity'}}
        - {name: confidence, in: query, schema: {$ref: '#/components/schemas/Confidence'}}
        - {name: counted, in: query, description: "Whether they reach their repository's min_confidence", schema: {type: boolean}}
        - {name: analyst, in: query, schema: {$ref: '#/components/schemas/Analyst'}}
        - {name: rule, in: query, schema: {type: string}}
        - {name: advisory, in: query, schema: {type: string}}
        - {name: held, in: query, description: 'Only fixes that await a release', schema: {type: boolean}}
        - {name: q, in: query, description: 'Words that must all be in the title, rule, file:line, symbol, advisory, aliases or package; the total then stops at 10,000', schema: {type: string}}
        - $ref: '#/components/parameters/page'
        - $ref: '#/components/parameters/per_page'
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/FindingList'}}}}
        default: {$ref: '#/components/responses/Error'}
  /api/findings/{id}:
    get:
      operationId: readFinding
      summary: One finding by its number, with its history and those like it
      parameters:
        - $ref: '#/components/parameters/number'
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/FindingDetail'}}}}
        default: {$ref: '#/components/responses/Error'}
  /api/findings/dismiss:
    post:
      operationId: dismiss
      summary: Dismisses findings
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/Dismissal'}}}
      responses:
        "204": {description: Done}
        "409": {description: One is in another state and none was changed, content: {application/json: {schema: {$ref: '#/components/schemas/Error'}}}}
        default: {$ref: '#/components/responses/Error'}
  /api/findings/reopen:
    post:
      operationId: reopen
      summary: Takes dismissals back
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/Selection'}}}
      responses:
        "204": {description: Done}
        "409": {description: One is in another state and none was changed, content: {application/json: {schema: {$ref: '#/components/schemas/Error'}}}}
        default: {$ref: '#/components/responses/Error'}
  /api/findings/release:
    post:
      operationId: release
      summary: Releases held security fixes, and queues the audit that opens their PRs unless the modes forbid any
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/Selection'}}}
      responses:
        "204": {description: Done}
        "409": {description: One is in another state and none was changed, content: {application/json: {schema: {$ref: '#/components/schemas/Error'}}}}
        default: {$ref: '#/components/responses/Error'}
  /api/kill-switch:
    get:
      operationId: readSwitch
      summary: The kill switch
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Switch'}}}}
        default: {$ref: '#/components/responses/Error'}
    put:
      operationId: setSwitch
      summary: Sets the kill switch (admins)
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/Position'}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Switch'}}}}
        default: {$ref: '#/components/responses/Error'}
  /api/kill-switch/events:
    get:
      operationId: switchEvents
      summary: Sends the Switch now and at each change
      responses:
        "101": {description: A WebSocket}
        default: {$ref: '#/components/responses/Error'}
  /api/status:
    get:
      operationId: status
      summary: Workers, queue and spend (admins)
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Status'}}}}
        default: {$ref: '#/components/responses/Error'}
  /api/actions:
    get:
      operationId: listActions
      summary: Lists who changed what, newest first
      parameters:
        - $ref: '#/components/parameters/repo'
        - $ref: '#/components/parameters/page'
        - $ref: '#/components/parameters/per_page'
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/ActionList'}}}}
        default: {$ref: '#/components/responses/Error'}
  /api/app/form:
    post:
      operationId: appForm
      summary: Gives the form with which this browser creates the GitHub App (admins)
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/AppOwner'}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/AppForm'}}}}
        default: {$ref: '#/components/responses/Error'}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
    session: {type: apiKey, in: cookie, name: sentinel_session}
  parameters:
    audit: {name: id, in: path, required: true, schema: {type: string}}
    number: {name: id, in: path, required: true, schema: {type: integer}}
    repo: {name: repo, in: query, description: owner/name or a folder, schema: {type: string}}
    page: {name: page, in: query, schema: {type: integer, minimum: 1, maximum: 1000000}}
    per_page: {name: per_page, in: query, schema: {type: integer, minimum: 1, maximum: 200}}
  responses:
    Error: {description: The cause and the next step, content: {application/json: {schema: {$ref: '#/components/schemas/Error'}}}}
  schemas:
    State: {type: string, enum: [queued, running, done, halted, failed]}
    FindingState: {type: string, enum: [open, dismissed, fixed]}
    PRState: {type: string, enum: [open, merged, refused, withdrawn]}
    Severity: {type: string, enum: [info, low, medium, high, critical]}
    Confidence: {type: string, enum: [low, high, confirmed]}
    Standing:
      type: string
      enum: [silenced, fixed, dismissed, pr-open, pr-closed, pr-merged, disputed, doubted, held, no-fix, suggested, blocked, other-pr,
        patch, archived, paused, report-only, overlaps, shares-hold, capped, auditing, pending]
    Analyst: {type: string, enum: [security, quality, tests]}
    Error:
      type: object
      required: [error]
      properties: {error: {type: string}}
    Target:
      type: object
      required: [repo]
      properties: {repo: {type: string}, branch: {type: string}, read_only: {type: boolean, description: Write nothing to GitHub}}
    Accepted:
      type: object
      required: [id]
      properties: {id: {type: string}}
    Position:
      type: object
      required: [active]
      properties: {active: {type: boolean}}
    Switch:
      type: object
      required: [active, set_by, set_at]
      properties:
        active: {type: boolean}
        set_by: {type: string}
        set_at: {type: string, format: date-time}
    Selection:
      type: object
      required: [numbers]
      properties:
        numbers: {type: array, items: {type: integer}}
    Dismissal:
      type: object
      required: [numbers, reason]
      properties:
        numbers: {type: array, items: {type: integer}}
        reason: {type: string}
    AppOwner:
      type: object
      properties: {organisation: {type: string}, name: {type: string}}
    AppForm:
      type: object
      required: [action, manifest]
      properties: {action: {type: string}, manifest: {type: string}}
    Modes:
      type: object
      properties: {paused: {type: boolean}, report_only: {type: boolean}, disclose: {type: boolean}}
    Audit:
      type: object
      required: [id, repository_id, repo, trigger, requested_by, state, reason, commit, complete, rules_only, cost_usd, finding_count, new, fixed, returned, runs, read_only, failed_tries, not_before, worker, created_at, started_at, ended_at]
      properties:
        id: {type: string}
        repository_id: {type: integer}
        repo: {type: string}
        branch: {type: string}
        trigger: {type: string}
        review_id: {type: integer, description: Set on the run of a review}
        requested_by: {type: string}
        state: {$ref: '#/components/schemas/State'}
        reason: {type: string}
        commit: {type: string}
        complete: {type: boolean}
        rules_only: {type: string}
        cost_usd: {type: number}
        finding_count: {type: integer}
        new: {type: integer}
        fixed: {type: integer}
        returned: {type: integer}
        runs: {type: integer}
        read_only: {type: boolean}
        failed_tries: {type: integer}
        not_before: {type: string, format: date-time, description: When a queued audit is next tried}
        worker: {type: string}
        created_at: {type: string, format: date-time}
        started_at: {type: string, format: date-time, nullable: true}
        ended_at: {type: string, format: date-time, nullable: true}
    AuditReport:
      type: object
      allOf: [{$ref: '#/components/schemas/Audit'}]
      required: [schema, target, model, usage, checks, dependencies, findings, changes, pull_requests]
      properties:
        schema: {type: integer}
        target: {type: string}
        model: {type: string}
        usage: {type: object}
        checks: {type: array, items: {$ref: '#/components/schemas/Check'}}
        dependencies: {type: array, items: {type: object}}
        findings: {type: array, items: {$ref: '#/components/schemas/Reported'}}
        changes: {type: array, items: {type: object}}
        pull_requests: {type: array, items: {type: object}}
    Check:
      type: object
      required: [name, status, reason]
      properties: {name: {type: string}, status: {type: string}, reason: {type: string}}
    Reported:
      type: object
      required: [id, analyst, rule, cwe, file, line, symbol, severity, confidence, tier, evidence, explanation, fix, outcome]
      properties:
        id: {type: string}
        analyst: {$ref: '#/components/schemas/Analyst'}
        rule: {type: string}
        cwe: {type: array, items: {type: integer}}
        file: {type: string}
        line: {type: integer}
        symbol: {type: string}
        severity: {$ref: '#/components/schemas/Severity'}
        confidence: {$ref: '#/components/schemas/Confidence'}
        doubt: {type: string, description: Why the confidence is low}
        witness: {$ref: '#/components/schemas/Witness'}
        tier: {type: string}
        evidence: {type: string}
        explanation: {type: string}
        fix:
          type: object
          nullable: true
          properties:
            change: {type: string}
            title: {type: string}
            diff: {type: string}
            result: {type: string}
            validated: {type: boolean, description: Only when the result is passed}
            suggested: {type: boolean, description: A diff that opens no PR}
        outcome: {type: string, description: "The audit's own words. A finding's standing says how things are now."}
    Witness:
      type: object
      required: [status]
      properties:
        status: {type: string, enum: [shown, harmless, unreached]}
        request: {type: string}
        before: {type: string}
        after: {type: string}
        reason: {type: string}
        test: {type: string}
    Event:
      type: object
      required: [seq, time, kind]
      properties:
        seq: {type: integer}
        time: {type: string, format: date-time}
        kind: {type: string}
        node: {type: string}
        name: {type: string}
        text: {type: string}
        status: {type: string}
        severity: {$ref: '#/components/schemas/Severity'}
        file: {type: string}
        line: {type: integer}
        done: {type: integer, description: Tests that have run}
        left: {type: integer}
        took_ns: {type: integer}
        usage: {type: object}
    Repository:
      type: object
      allOf: [{$ref: '#/components/schemas/Modes'}]
      required: [id, name, local, installation_id, served, private, archived, default_branch, branch, head, created_at]
      properties:
        id: {type: integer}
        name: {type: string}
        local: {type: boolean}
        installation_id: {type: integer}
        served: {type: boolean}
        private: {type: boolean}
        archived: {type: boolean}
        default_branch: {type: string}
        branch: {type: string}
        head: {type: string}
        created_at: {type: string, format: date-time}
    Finding:
      type: object
      required: [number, id, repository_id, repo, state, standing, returned, severity, confidence, counted, doubt, analyst, rule, advisory, title, file, line, symbol, fix, held, pull_request, pull_request_state, dismissed_by, dismissal, released_by, first_seen, changed_at]
      properties:
        number: {type: integer}
        id: {type: string}
        repository_id: {type: integer}
        repo: {type: string}
        state: {$ref: '#/components/schemas/FindingState'}
        standing: {$ref: '#/components/schemas/Standing'}
        returned: {type: boolean}
        confidence: {$ref: '#/components/schemas/Confidence'}
        counted: {type: boolean}
        doubt: {type: string}
        severity: {$ref: '#/components/schemas/Severity'}
        analyst: {$ref: '#/components/schemas/Analyst'}
        rule: {type: string}
        advisory: {type: string}
        title: {type: string}
        file: {type: string}
        line: {type: integer}
        symbol: {type: string}
        fix: {type: string}
        held: {type: boolean}
        pull_request: {type: integer}
        pull_request_state: {type: string}
        dismissed_by: {type: string}
        dismissal: {type: string}
        released_by: {type: string}
        first_seen: {type: string, format: date-time}
        changed_at: {type: string, format: date-time}
    FindingDetail:
      type: object
      allOf: [{$ref: '#/components/schemas/Finding'}]
      required: [finding, change, audit_id, pr, history, similar]
      properties:
        finding: {$ref: '#/components/schemas/Reported'}
        change: {type: object, nullable: true}
        audit_id: {type: string, description: The audit that serves the change's patch}
        pr: {type: object, nullable: true}
        history: {type: array, items: {type: object}}
        similar: {type: array, items: {$ref: '#/components/schemas/Finding'}}
    PullRequest:
      type: object
      required: [repo, number, url, title, branch, head, state, draft, findings, ci, opened_at, closed_at]
      properties:
        repo: {type: string}
        number: {type: integer}
        url: {type: string}
        title: {type: string}
        branch: {type: string}
        head: {type: string}
        state: {$ref: '#/components/schemas/PRState'}
        draft: {type: boolean}
        findings: {type: array, items: {type: string}}
        ci: {type: string}
        opened_at: {type: string, format: date-time}
        closed_at: {type: string, format: date-time, nullable: true}
    Review:
      type: object
      required: [id, repository_id, repo, number, title, url, author, stranger, own, state, base, head, vouched_by, audit_id, audit_state, audit_reason, ruled_on, passes, headline, changed_at]
      properties:
        id: {type: integer}
        repository_id: {type: integer}
        repo: {type: string}
        number: {type: integer}
        title: {type: string}
        url: {type: string}
        author: {type: string}
        stranger: {type: boolean, description: "From a fork, or opened by someone who may not push"}
        own: {type: boolean, description: One of Sentinel's}
        state: {type: string, enum: [open, closed, merged]}
        base: {type: string}
        head: {type: string}
        vouched_by: {type: string, description: Who has asked for a stranger's head to be trusted}
        audit_id: {type: string, description: "Its latest run, which is read, cancelled and run again as an audit is"}
        audit_state: {type: string}
        audit_reason: {type: string}
        ruled_on: {type: string, description: The commit that passes and headline are about; empty while the head has no verdict}
        passes: {type: boolean}
        headline: {type: string}
        changed_at: {type: string, format: date-time}
        ruling:
          type: object
          nullable: true
          description: The latest verdict. Lists leave it out.
          properties:
            commit: {type: string}
            fails_at: {type: string}
            findings: {type: array, items: {$ref: '#/components/schemas/Reported'}}
            dismissed: {type: array, items: {type: object}}
            doubtful: {type: integer}
            since: {type: object}
            checks: {type: array, items: {$ref: '#/components/schemas/Check'}}
            unaccepted: {type: boolean}
            error: {type: string}
    Hit:
      type: object
      required: [repo, file, first_line, last_line, symbol, text, score]
      properties:
        repo: {type: string}
        file: {type: string}
        first_line: {type: integer}
        last_line: {type: integer}
        symbol: {type: string}
        text: {type: string}
        score: {type: number}
    Action:
      type: object
      required: [actor, action, repo, at]
      properties:
        actor: {type: string}
        action: {type: string}
        repo: {type: string}
        at: {type: string, format: date-time}
    Status:
      type: object
      required: [version, model, queued, running, longest_wait_seconds, workers, spent_today_usd, daily_cap_usd]
      properties:
        version: {type: string}
        model: {type: string}
        queued: {type: integer}
        running: {type: integer}
        longest_wait_seconds: {type: number}
        workers: {type: array, items: {type: object}}
        spent_today_usd: {type: number}
        daily_cap_usd: {type: number}
    AuditList:
      type: object
      required: [items, total]
      properties: {items: {type: array, items: {$ref: '#/components/schemas/Audit'}}, total: {type: integer}}
    RepositoryList:
      type: object
      required: [items, total]
      properties: {items: {type: array, items: {$ref: '#/components/schemas/Repository'}}, total: {type: integer}}
    FindingList:
      type: object
      required: [items, total]
      properties: {items: {type: array, items: {$ref: '#/components/schemas/Finding'}}, total: {type: integer}}
    PullRequestList:
      type: object
      required: [items, total]
      properties: {items: {type: array, items: {$ref: '#/components/schemas/PullRequest'}}, total: {type: integer}}
    ReviewList:
      type: object
      required: [items, total]
      properties: {items: {type: array, items: {$ref: '#/components/schemas/Review'}}, total: {type: integer}}
    HitList:
      type: object
      required: [items, total]
      properties: {items: {type: array, items: {$ref: '#/components/schemas/Hit'}}, total: {type: integer}}
    ActionList:
      type: object
      required: [items, total]
      properties: {items: {type: array, items: {$ref: '#/components/schemas/Action'}}, total: {type: integer}}
    TraceList:
      type: object
      required: [items, total]
      properties: {items: {type: array, items: {type: object}}, total: {type: integer}}
    NameList:
      type: object
      required: [items, total]
      properties: {items: {type: array, items: {type: string}}, total: {type: integer}}
