version: "2"
run:
  build-tags: [llama]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errname
    - errorlint
    - gocognit
    - gocritic
    - godot
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - thelper
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    # The layers of docs/architecture.md. Tests may import anything.
    depguard:
      rules:
        base:
          files: ["${base-path}/gen/**", "${base-path}/scheduler/**", "${base-path}/client/**", "!$test"]
          deny:
            - {pkg: github.com/tarry/tarry/internal, desc: the lowest layer imports only generated code}
            - {pkg: github.com/tarry/tarry/worker, desc: the lowest layer imports only generated code}
            - {pkg: github.com/tarry/tarry/server, desc: the lowest layer imports only generated code}
        libraries:
          files: ["${base-path}/internal/**", "!$test"]
          deny:
            - {pkg: github.com/tarry/tarry/worker, desc: internal/ is below the pool}
            - {pkg: github.com/tarry/tarry/server, desc: internal/ is below the server}
        engines:
          files: ["${base-path}/worker/**", "!$test"]
          deny:
            - {pkg: github.com/tarry/tarry/server, desc: worker/ is below the server}
            - {pkg: github.com/tarry/tarry/client, desc: worker/ is no client of the server}
        pool:
          files: ["${base-path}/worker/*.go", "${base-path}/server/**", "!$test"]
          deny:
            - {pkg: github.com/tarry/tarry/worker/, desc: the pool and the server know engines only by their interfaces}
            - {pkg: github.com/nats-io, desc: only the fleet uses the broker}
        server:
          files: ["${base-path}/server/*.go", "${base-path}/server/internal/**", "!$test"]
          deny:
            - {pkg: github.com/tarry/tarry/server/web, desc: the HTTP port is above the server}
        web:
          files: ["${base-path}/server/web/**", "!$test"]
          deny:
            - {pkg: github.com/tarry/tarry/server$, desc: the HTTP port is only a gRPC client of the server}
            - {pkg: github.com/tarry/tarry/server/internal, desc: the HTTP port is only a gRPC client of the server}
            - {pkg: github.com/tarry/tarry/worker, desc: the HTTP port is only a gRPC client of the server}
            - {pkg: github.com/tarry/tarry/scheduler, desc: the HTTP port is only a gRPC client of the server}
    gocognit:
      min-complexity: 25
    misspell:
      ignore-rules: [ist, sie, alle, tage]
    nolintlint:
      require-explanation: true
      require-specific: true
    thelper:
      test:
        begin: false
  exclusions:
    presets: [std-error-handling]
    rules:
      # avo is meant to be imported so, which lets a generator read like assembly.
      - source: '\. "github.com/mmcloughlin/avo/'
        linters: [revive, staticcheck]
formatters:
  enable: [gofumpt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/tarry/tarry]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
