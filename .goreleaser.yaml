version: 2
project_name: tarry

builds:
  - main: ./cmd/tarry
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath, -buildvcs=true] # the version comes from git
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - files: [LICENSE, internal/lang/langid/LICENSE, internal/plural/cldr/LICENSE, README.md, docs/*, deploy/kubernetes.yaml, deploy/tarry.service]
    format_overrides:
      - {goos: windows, formats: [zip]}

release:
  github: {owner: tarry, name: tarry}
