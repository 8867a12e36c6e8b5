ARG BASE_IMAGE=debian:bookworm-slim
ARG GO_IMAGE=golang:1.27.5-alpine
ARG RUST_IMAGE=rust:1.100.1-slim-bookworm
ARG MICROMAMBA_IMAGE=mambaorg/micromamba:2.9.0

FROM ${MICROMAMBA_IMAGE} AS micromamba
FROM ${GO_IMAGE} AS go

FROM ${BASE_IMAGE} AS installer
COPY --from=micromamba /bin/micromamba /usr/local/bin/
COPY --from=go /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
ENV MAMBA_ROOT_PREFIX=/tmp/mamba SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt PATH=/opt/tools/bin:$PATH

FROM installer AS tools
COPY image/requirements.txt /tmp/
# This Node.js brings npm 11.19.1. Git only reads local objects, so it needs no Perl and no transport.
RUN micromamba create -y -q -p /opt/tools -c conda-forge \
        nodejs=26.10.0 python=3.15.1 pip cargo-audit=0.22.1 git=2.56.0 \
    && PIP_CERT=$SSL_CERT_FILE python3 -m pip install --quiet --no-cache-dir --only-binary :all: --no-deps -r /tmp/requirements.txt \
    && cd /opt/tools \
    && find bin ! -type d ! -name node ! -name npm ! -name 'python3*' ! -name python ! -name pip-audit \
        ! -name uv ! -name cargo-audit ! -name git -delete \
    && find share -mindepth 1 -maxdepth 1 ! -name licenses -exec rm -rf {} + \
    && rm -rf /tmp/mamba include libexec man sbin ./*-conda-linux-gnu \
    && cd lib \
    && rm -rf ./*.a perl5 cmake pkgconfig terminfo krb5 tcl* tk* itcl* tdbc* thread* sqlite3* libtcl* libtk* libpython* \
        libcurl* libssh2* libkrb5* libgss* libkadm* libkdb* libgomp* node_modules/npm/docs node_modules/npm/man \
    && cd python3.15 && rm -rf config-* ensurepip idlelib pydoc_data test tkinter turtledemo

# To write a lockfile, cargo asks rustc for its version and nothing else. A script repeats the real
# answer, so the image holds no compiler that a build script or macro could be run with.
FROM ${RUST_IMAGE} AS cargo
RUN mkdir /out && cp "$(rustc --print sysroot)/bin/cargo" /out/ \
    && version=$(rustc -vV) \
    && printf '#!/bin/sh\n[ "$*" = -vV ] || { echo "this rustc only tells its version" >&2; exit 1; }\necho "%s"\n' "$version" >/out/rustc \
    && chmod 755 /out/rustc

# govulncheck type-checks what `go list` names, which asks three of Go's tools for their versions.
FROM go AS govulncheck
RUN CGO_ENABLED=0 GOBIN=/out/bin go install -trimpath -ldflags=-s golang.org/x/vuln/cmd/govulncheck@v1.11.0 \
    && cp -r /usr/local/go /out/go && cd /out/go \
    && rm -rf api doc lib misc test src/cmd bin/gofmt \
    && find pkg/tool -type f ! -name compile ! -name asm ! -name link -delete \
    && find src \( -name testdata -o -name '*_test.go' \) -prune -exec rm -rf {} +

FROM ${BASE_IMAGE} AS runtime
RUN useradd --system --uid 900 --user-group --no-create-home --home-dir /nonexistent --shell /usr/sbin/nologin agent-audit
COPY --from=tools /opt/tools /opt/tools
COPY --from=tools /opt/tools/ssl/cacert.pem /etc/ssl/certs/ca-certificates.crt
COPY --from=cargo /out/ /opt/tools/bin/
COPY --from=govulncheck /out/ /usr/local/
ENV PATH=/opt/tools/bin:/usr/local/go/bin:/usr/local/bin:/usr/bin:/bin SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt

FROM go AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY main.go ./
COPY internal internal
ARG VERSION
RUN CGO_ENABLED=0 go build -trimpath -ldflags="-s -X github.com/org/agent-audit/internal/cli.release=${VERSION}" -o /agent-audit .

FROM runtime
COPY --from=build /agent-audit /usr/local/bin/
# No USER: only root can write the runner's files. No shell: it would drop inputs with a hyphen.
ENTRYPOINT ["/usr/local/bin/agent-audit"]
