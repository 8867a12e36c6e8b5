ARG GO_IMAGE=golang:1.26-bookworm
ARG BASE_IMAGE=debian:bookworm-slim

FROM ${GO_IMAGE} AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY main.go ./
COPY internal internal
RUN CGO_ENABLED=0 go build -trimpath -ldflags=-s -o /agent-audit .

FROM ${BASE_IMAGE}
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /agent-audit /usr/local/bin/
# No USER: only root can write the runner's files. No shell: it would drop inputs with a hyphen.
ENTRYPOINT ["/usr/local/bin/agent-audit"]
