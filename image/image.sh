#!/usr/bin/env bash
# Builds the image and runs it as GitHub's runner does: with Docker if an engine answers, else with buildah.
#
#   image.sh                          build, check the size, test
#   image.sh build | size | test      one of these
#   image.sh run JOB [NAME=VALUE]...  one step, with JOB/{workspace,home,...} mounted below /github
set -euo pipefail
cd "$(dirname "$0")/.."

image=localhost/agent-audit
size_limit=300000000
bundle=/etc/ssl/certs/ca-certificates.crt
state=${AGENT_AUDIT_IMAGE_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/agent-audit-image}

has_docker() { docker info >/dev/null 2>&1; }

buildah() { command buildah --root "$state/storage" --runroot "$state/run" --storage-driver overlay "$@"; }
limits=(--ulimit nofile=4096:4096 --ulimit nproc=4096:4096)
# conda-forge's buildah does not look for its own policy file.
policy=(--signature-policy "$state/policy.json")

# stand_in NAME makes a base image from the Dockerfile on standard input, once. Its context is the second argument.
stand_in() {
  buildah inspect --type image "localhost/$1" >/dev/null 2>&1 ||
    buildah build "${policy[@]}" "${limits[@]}" --isolation chroot --pull=never --quiet --tag "localhost/$1" --file - "$2"
}

# These replace the public base images, so that no image registry is needed.
make_stand_ins() {
  local root=${AGENT_AUDIT_ROOTFS:-$state/rootfs}
  mkdir -p "$state"
  echo '{"default": [{"type": "reject"}], "transports": {"containers-storage": {"": [{"type": "insecureAcceptAnything"}]}}}' >"$state/policy.json"
  [ -d "$root" ] || debootstrap --variant=minbase --include=ca-certificates bookworm "$root"
  stand_in base "$root" <<'END'
FROM scratch AS full
COPY . /
RUN rm -rf /var/cache/apt /var/lib/apt/lists /usr/share/doc /usr/share/info /usr/share/locale /usr/share/man
FROM scratch
COPY --from=full / /
ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
END
  stand_in go "$(go env GOROOT)" <<'END'
FROM localhost/base
COPY . /usr/local/go
ENV PATH=/usr/local/go/bin:$PATH GOPATH=/go GOTOOLCHAIN=local
END
  stand_in rust "$(rustc --print sysroot)" <<'END'
FROM localhost/base
COPY bin /usr/local/bin
COPY lib /usr/local/lib
END
  mkdir -p "$state/micromamba"
  cp "$(command -v micromamba)" "$state/micromamba/"
  stand_in micromamba "$state/micromamba" <<'END'
FROM scratch
COPY micromamba /bin/
END
}

build() {
  local started=$SECONDS common=(--tag "$image" --build-arg "VERSION=${VERSION:-}")
  if has_docker; then
    docker build "${common[@]}" .
  else
    make_stand_ins
    # The host's certificates and Go caches are mounted, so no layer holds them.
    buildah build "${policy[@]}" "${limits[@]}" "${common[@]}" --isolation chroot --pull=never --layers \
      --build-arg BASE_IMAGE=localhost/base --build-arg GO_IMAGE=localhost/go \
      --build-arg RUST_IMAGE=localhost/rust --build-arg MICROMAMBA_IMAGE=localhost/micromamba \
      --volume "$bundle:$bundle:ro" --volume "$(go env GOMODCACHE):/go/pkg/mod" --volume "$(go env GOCACHE):/root/.cache/go-build" .
  fi
  echo "Built in $((SECONDS - started)) s."
}

size() {
  local bytes
  if has_docker; then
    bytes=$(docker save "$image" | gzip | wc -c)
  else
    rm -rf "$state/layers"
    buildah push "${policy[@]}" --quiet --compression-format gzip "$image" "oci:$state/layers"
    bytes=$(du --summarize --bytes "$state/layers" | cut -f1)
    rm -rf "$state/layers"
  fi
  echo "Compressed size: $((bytes / 1000000)) MB, of at most $((size_limit / 1000000))."
  [ "$bytes" -le "$size_limit" ]
}

# The container shares the host's network, where the tests' servers listen on loopback.
run() {
  local job=$1 options=(--network host --env HOME=/github/home) name
  shift
  for name in workspace home workflow file_commands runner_temp; do
    options+=(--volume "$job/$name:/github/$name")
  done
  for name; do
    options+=(--env "$name")
  done
  if has_docker; then
    docker run --rm --workdir /github/workspace "${options[@]}" "$image"
  else
    container=$(buildah from "${policy[@]}" "${limits[@]}" --pull=never "$image")
    trap 'buildah rm "$container" >/dev/null' EXIT
    # Unlike Docker, buildah does not start the entry point by itself.
    buildah run --isolation chroot --workingdir /github/workspace --volume "$bundle:$bundle:ro" "${options[@]}" "$container" -- \
      "$(buildah inspect --format '{{index .OCIv1.Config.Entrypoint 0}}' "$container")"
  fi
}

# The tests give the workspace to another account, as on a runner, which takes root.
run_tests() {
  local as_root=()
  [ "$EUID" = 0 ] || as_root=(-exec "sudo --preserve-env env PATH=$PATH")
  AGENT_AUDIT_IMAGE=1 go test "${as_root[@]}" -count=1 -v ./image "$@"
}

case ${1:-all} in
  all) build; size; run_tests ;;
  build | size | run) "$@" ;;
  test) run_tests "${@:2}" ;;
  *) echo "usage: $0 [build | size | test | run JOB [NAME=VALUE]...]" >&2; exit 2 ;;
esac
