version: "2"
run:
  allow-parallel-runners: true
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, gochecknoinits, misspell, nolintlint, revive, unconvert, unparam]
  settings:
    depguard:
      rules:
        # Imports run one way: cmd, web, service, queue and graph, the parts, internal, audit.
        audit:
          files: ["${config-path}/audit/**", "!$test"]
          allow: [$gostd]
        internal:
          files: ["${config-path}/internal/**", "!$test"]
          deny:
            - pkg: sentinel/analysts
            - pkg: sentinel/fixer
            - pkg: sentinel/validate
            - pkg: sentinel/ghpr
            - pkg: sentinel/overseer
            - pkg: sentinel/guard
        below-graph:
          files: ["!${config-path}/{cmd,bench,web,service,graph}/**", "!$test"]
          deny:
            - pkg: sentinel/graph
        queue:
          files: ["${config-path}/queue/**", "!$test"]
          allow: [$gostd, github.com/hibiken/asynq, github.com/redis/go-redis]
        below-service:
          files: ["!${config-path}/{cmd,bench,web,service}/**", "!$test"]
          deny:
            - pkg: sentinel/service
            - pkg: sentinel/queue
        below-web:
          files: ["!${config-path}/{cmd,bench,web}/**", "!$test"]
          deny:
            - pkg: sentinel/web
        # The analysis runs one way too: syntax, index, semantic, routes and flow, rule, the rules, the detector.
        semantic:
          files: ["${config-path}/internal/python/semantic/**", "!$test"]
          allow: [$gostd, sentinel/internal/python/syntax, sentinel/internal/python/index, sentinel/internal/python/naming]
        routes:
          files: ["${config-path}/internal/python/routes/**", "!$test"]
          deny:
            - pkg: sentinel/internal/python/flow
        rule:
          files: ["${config-path}/analysts/security/rule/**", "!$test"]
          allow: [$gostd, sentinel/audit, sentinel/internal]
        rules:
          files: ["${config-path}/analysts/security/rules/*/*.go", "!$test"]
          allow: [$gostd, sentinel/audit, sentinel/internal, sentinel/analysts/security/rule$]
        asynq:
          files: ["!${config-path}/queue/**"]
          deny:
            - pkg: github.com/hibiken/asynq
              desc: only queue knows asynq
        sql:
          files: ["!${config-path}/internal/{store,servers}/**", "!$test"]
          deny:
            - pkg: github.com/jackc/pgx
              desc: only store speaks SQL
            - pkg: database/sql
              desc: only store speaks SQL
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
