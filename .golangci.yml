version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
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
