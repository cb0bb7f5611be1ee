version: v2
clean: true
plugins:
  - local: .tools/bin/protoc-gen-go
    out: gen
    opt: paths=source_relative
  - local: .tools/bin/protoc-gen-go-grpc
    out: gen
    opt: paths=source_relative
