# This image has Tarry and its default model, on the native backend. Build it from the root of a clone:
#
#     docker build -f deploy/Dockerfile -t tarry .

FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /tarry ./cmd/tarry

# Tarry needs only CA certificates from the base image, to download the model.
# The shell lets you reload API keys with "kill -HUP 1".
FROM alpine:3.22
COPY --from=build /tarry /usr/local/bin/tarry
ENV TARRY_CACHE_DIR=/opt/tarry
RUN tarry models fetch && install -d -o 65532 -g 65532 -m 700 /var/lib/tarry

ENV TARRY_OFFLINE=true \
    TARRY_STATE_DIR=/var/lib/tarry \
    TARRY_LISTEN=:50051 \
    TARRY_HTTP=:5050
# The user is numeric so that Kubernetes can verify that it is not root.
USER 65532:65532
EXPOSE 50051 5050
ENTRYPOINT ["tarry"]
CMD ["serve"]
