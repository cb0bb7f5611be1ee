module github.com/tarry/tarry/tools/buf

go 1.26.8
