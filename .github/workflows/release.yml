# See docs/releasing.md. No tag moves until the image is tested, pushed and can be pulled by anyone.
name: Release

on:
  workflow_dispatch:
    inputs:
      version:
        description: Version to release, such as v1.2.3
        required: true

permissions: {}

concurrency:
  group: release

env:
  VERSION: ${{ inputs.version }}

jobs:
  archives:
    name: Test and build the archives
    runs-on: ubuntu-latest
    timeout-minutes: 40
    permissions:
      contents: read
    outputs:
      image: ${{ steps.check.outputs.image }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          fetch-depth: 0
      - name: Check the version and name the image
        id: check
        env:
          REGISTRY: ${{ vars.IMAGE_REGISTRY }}
        run: |
          release/release.sh notes "$VERSION"
          [ -z "$(git tag --list "$VERSION")" ] || { echo "$VERSION is already released"; exit 1; }
          echo "image=${REGISTRY:?set the repository variable IMAGE_REGISTRY}/${GITHUB_REPOSITORY,,}" >>"$GITHUB_OUTPUT"
      - uses: actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0
        with:
          go-version: stable
          cache: false
      - run: go test ./...
      - run: release/release.sh archives "$VERSION" dist
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: archives
          path: dist

  image:
    name: Test and push the image
    needs: archives
    strategy:
      matrix:
        runner: [ubuntu-latest, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 40
    permissions:
      contents: read
      packages: write # the image
    env:
      IMAGE: ${{ needs.archives.outputs.image }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0
        with:
          go-version: stable
          cache: false
      - uses: docker/setup-buildx-action@bb05f3f5519dd87d3ba754cc423b652a5edd6d2c # v4.2.0
        with:
          cache-binary: false
      - uses: docker/login-action@dbcb813823bdd20940b903addbd779551569679f # v4.6.0
        with:
          registry: ${{ vars.IMAGE_REGISTRY }}
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - uses: docker/build-push-action@53b7df96c91f9c12dcc8a07bcb9ccacbed38856a # v7.3.0
        id: push
        with:
          context: .
          build-args: VERSION=${{ inputs.version }}
          labels: org.opencontainers.image.source=${{ github.server_url }}/${{ github.repository }}
          provenance: mode=max
          sbom: true
          outputs: type=image,name=${{ env.IMAGE }},push-by-digest=true,name-canonical=true,push=true
      - name: Test what was pushed
        env:
          DIGEST: ${{ steps.push.outputs.digest }}
        run: |
          docker pull "$IMAGE@$DIGEST"
          docker tag "$IMAGE@$DIGEST" localhost/agent-audit
          [ "$(docker run --rm localhost/agent-audit --version)" = "agent-audit version $VERSION" ]
          image/image.sh size
          image/image.sh test
          echo "$IMAGE@$DIGEST" >"$RUNNER_TEMP/image-$RUNNER_ARCH"
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: image-${{ runner.arch }}
          path: ${{ runner.temp }}/image-${{ runner.arch }}

  publish:
    name: Publish
    needs: [archives, image]
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write # the tags and the release
      packages: write # the image for both processors
      attestations: write # provenance
      id-token: write # its signature
    env:
      IMAGE: ${{ needs.archives.outputs.image }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          fetch-depth: 0
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: "{archives,image-*}"
          merge-multiple: true
          path: dist
      - uses: docker/login-action@dbcb813823bdd20940b903addbd779551569679f # v4.6.0
        with:
          registry: ${{ vars.IMAGE_REGISTRY }}
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - name: Join the images
        id: join
        run: |
          cat dist/image-* | xargs docker buildx imagetools create --tag "$IMAGE:$VERSION"
          digest=$(docker buildx imagetools inspect "$IMAGE:$VERSION" --format '{{json .Manifest}}' | jq --raw-output .digest)
          echo "digest=$digest" >>"$GITHUB_OUTPUT"
          # Users' runners pull with no credentials.
          DOCKER_CONFIG=$(mktemp -d) docker pull "$IMAGE@$digest"
      - uses: actions/attest@1e69f48acb82d1966a394da916b4c1698aa569d6 # v4.2.2
        with:
          subject-name: ${{ env.IMAGE }}
          subject-digest: ${{ steps.join.outputs.digest }}
          push-to-registry: true
      - uses: actions/attest@1e69f48acb82d1966a394da916b4c1698aa569d6 # v4.2.2
        with:
          subject-checksums: dist/checksums.txt
      - name: Tag and release
        env:
          DIGEST: ${{ steps.join.outputs.digest }}
          GH_TOKEN: ${{ github.token }}
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          gh auth setup-git
          release/release.sh tag "$VERSION" "$IMAGE@$DIGEST" >dist/refspecs
          xargs git push --atomic origin <dist/refspecs
          release/release.sh notes "$VERSION" >dist/notes.md
          gh release create "$VERSION" --verify-tag --title "$VERSION" --notes-file dist/notes.md \
            --prerelease="$([[ $VERSION == *-* ]] && echo true || echo false)" dist/*.tar.gz dist/checksums.txt
