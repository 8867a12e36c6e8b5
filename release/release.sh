#!/usr/bin/env bash
# The steps of a release that need no runner. Each works on the checkout that it is started in.
#
#   release.sh notes VERSION                       prints the version's section of CHANGELOG.md
#   release.sh archives VERSION DIR [OS/ARCH]...   writes the archives and checksums.txt to DIR
#   release.sh tag VERSION IMAGE@DIGEST            tags a commit whose action.yml pulls that image; prints the refspecs to push
set -euo pipefail

fail() { echo "release.sh: $*" >&2; exit 1; }

notes() {
  local text
  text=$(awk -v version="$version" '$1 == "##" { inside = ($2 == version); next } inside' CHANGELOG.md)
  [ -n "${text//[[:space:]]/}" ] || fail "CHANGELOG.md has no section '## $version'"
  echo "$text"
}

archives() {
  local out=$1 target targets=("${@:2}") names=() time
  [ ${#targets[@]} -gt 0 ] || targets=(linux/amd64 linux/arm64 darwin/amd64 darwin/arm64)
  time=$(git log -1 --format=%ct)
  stage=$(mktemp -d)
  trap 'rm -rf "$stage"' EXIT
  cp LICENSE README.md CHANGELOG.md "$stage"
  mkdir -p "$out"
  for target in "${targets[@]}"; do
    CGO_ENABLED=0 GOOS=${target%/*} GOARCH=${target#*/} go build -trimpath \
      -ldflags="-s -X github.com/org/agent-audit/internal/cli.release=$version" -o "$stage/agent-audit" .
    names+=("agent-audit_${version#v}_${target/\//_}.tar.gz")
    # With no owner, umask or clock in it, anyone can build the same bytes.
    tar --create --directory "$stage" --owner=0 --group=0 --numeric-owner --mode=u=rwX,go=rX --mtime="@$time" \
      agent-audit LICENSE README.md CHANGELOG.md | gzip --no-name >"$out/${names[-1]}"
  done
  (cd "$out" && sha256sum "${names[@]}" >checksums.txt)
}

# The commit stays off the branch, so that the branch, and every fork of it, builds from the Dockerfile.
tag() {
  local image=$1 major=${version%%.*} blob commit newest
  [[ $image =~ ^[a-z0-9./:_-]+@sha256:[0-9a-f]{64}$ ]] || fail "'$image' does not name an image by digest"
  git grep --quiet '^  image: Dockerfile$' HEAD -- action.yml || fail "action.yml does not build from the Dockerfile"
  blob=$(git show HEAD:action.yml | sed "s|^  image: Dockerfile$|  image: docker://$image|" | git hash-object -w --stdin)
  commit=$(git ls-tree HEAD | sed -E "s/[0-9a-f]+(\taction\.yml)$/$blob\1/" | git mktree | xargs git commit-tree -p HEAD -m "Release $version")
  git tag "$version" "$commit"
  echo "refs/tags/$version"
  # Neither a pre-release nor a fix to an older line moves what workflows follow.
  newest=$(git tag --list "$major.*" --sort=version:refname | awk '!/-/ { last = $0 } END { print last }')
  if [ "$newest" = "$version" ]; then
    git tag --force "$major" "$commit" >/dev/null
    echo "+refs/tags/$major"
  fi
}

version=${2:-}
[[ $version =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.]+)?$ ]] || fail "'$version' is not a version such as v1.2.3"
case $1 in
  notes | archives | tag) "$1" "${@:3}" ;;
  *) fail "'$1' is not one of notes, archives and tag" ;;
esac
