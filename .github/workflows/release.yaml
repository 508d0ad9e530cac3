# Publishes a tag. scripts/release builds every file, and this workflow only moves and signs them.
# CONTRIBUTING.md says how to release.
name: Release

on:
  push:
    tags: ["v*"]

permissions: {}

concurrency: release-${{ github.ref }}

defaults:
  run:
    shell: bash # With pipefail.

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: read
    outputs:
      version: ${{ steps.names.outputs.version }}
      image: ${{ steps.names.outputs.image }}
      charts: ${{ steps.names.outputs.charts }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.11"
      - run: scripts/setup
      - id: names
        env:
          REGISTRY: ${{ vars.REGISTRY }}
        run: |
          : "${REGISTRY:?Set the repository variable REGISTRY. See CONTRIBUTING.md.}"
          version=$(.venv/bin/python scripts/release check "$GITHUB_REF_NAME")
          {
            echo "version=$version"
            echo "image=$REGISTRY/${GITHUB_REPOSITORY,,}"
            echo "charts=$REGISTRY/${GITHUB_REPOSITORY_OWNER,,}/charts"
          } >>"$GITHUB_OUTPUT"

  suite:
    needs: check
    permissions:
      contents: read
    uses: ./.github/workflows/test.yaml

  image:
    needs: check
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 20
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.11"
      - run: sudo apt-get update && sudo apt-get install --yes buildah
      - run: scripts/setup
      - run: .venv/bin/python scripts/release image --source "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" --revision "$GITHUB_SHA"
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: image-${{ matrix.runner }}
          path: dist
          if-no-files-found: error

  bundle:
    needs: [check, image]
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.11"
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: image-*
          merge-multiple: true
          path: dist
      - run: sudo apt-get update && sudo apt-get install --yes buildah
      - run: scripts/setup
      - run: .venv/bin/python scripts/release bundle "$IMAGE"
        env:
          IMAGE: ${{ needs.check.outputs.image }}
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: release
          path: dist
          if-no-files-found: error

  install:
    needs: bundle
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.11"
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: release
          path: dist
      # The tests enter the image through a user namespace, which Ubuntu restricts by default.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: scripts/test --release
        env:
          BASALT_TEST_RELEASE: dist

  # Only this job may write, so it checks nothing out and runs none of the project's dependencies.
  publish:
    needs: [check, suite, install]
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: write # The GitHub release.
      packages: write # The image and the chart.
      id-token: write # The certificate that signs the provenance.
      attestations: write # The provenance.
    env:
      VERSION: ${{ needs.check.outputs.version }}
      IMAGE: ${{ needs.check.outputs.image }}
      CHARTS: ${{ needs.check.outputs.charts }}
      GH_REPO: ${{ github.repository }}
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: release
      - name: Refuse to replace a published version
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          published=$(gh api --paginate "repos/$GH_REPO/releases" --jq '.[] | select(.draft | not) | .tag_name')
          if grep --line-regexp --fixed-strings "$GITHUB_REF_NAME" <<<"$published"; then
            echo "$GITHUB_REF_NAME is published already." >&2
            exit 1
          fi
      # skopeo and actions/attest read Docker's credentials.
      - name: Log in
        env:
          TOKEN: ${{ github.token }}
        run: |
          docker login "${IMAGE%%/*}" --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          helm registry login "${IMAGE%%/*}" --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
      - name: Push the image and the chart
        id: push
        run: |
          sha256sum --check checksums.txt
          skopeo copy --all --preserve-digests --digestfile image.digest \
            "oci-archive:basalt-$VERSION.oci.tar" "docker://$IMAGE:$VERSION"
          helm push "basalt-$VERSION.tgz" "oci://$CHARTS"
          chart=$(skopeo inspect --raw "docker://$CHARTS/basalt:$VERSION" | sha256sum)
          echo "image=$(cat image.digest)" >>"$GITHUB_OUTPUT"
          echo "chart=sha256:${chart%% *}" >>"$GITHUB_OUTPUT"
      - name: Attest the image
        uses: actions/attest@1e69f48acb82d1966a394da916b4c1698aa569d6 # v4.2.2
        with:
          subject-name: ${{ env.IMAGE }}
          subject-digest: ${{ steps.push.outputs.image }}
          push-to-registry: true
          create-storage-record: false
      - name: Attest the chart
        uses: actions/attest@1e69f48acb82d1966a394da916b4c1698aa569d6 # v4.2.2
        with:
          subject-name: ${{ env.CHARTS }}/basalt
          subject-digest: ${{ steps.push.outputs.chart }}
          push-to-registry: true
          create-storage-record: false
      - name: Attest the downloads
        uses: actions/attest@1e69f48acb82d1966a394da916b4c1698aa569d6 # v4.2.2
        with:
          subject-checksums: checksums.txt
      - name: Create the GitHub release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          cat >notes.md <<END
          See the [changelog]($GITHUB_SERVER_URL/$GH_REPO/blob/$GITHUB_REF_NAME/CHANGELOG.md) before you upgrade.

          - Image: \`$IMAGE:$VERSION@$(cat image.digest)\`
          - Chart: \`helm install basalt oci://$CHARTS/basalt --version $VERSION -n basalt-system --create-namespace\`
          - Manifest: \`kubectl apply -f install.yaml\`. Deleting this file's objects deletes the CRDs, and so every Schedule.
          - Provenance: \`gh attestation verify oci://$IMAGE:$VERSION --repo $GH_REPO\`, or the same with a downloaded file.
          END
          mapfile -t downloads < <(awk '{print $2}' checksums.txt)
          gh release create "$GITHUB_REF_NAME" --verify-tag --title "$VERSION" --notes-file notes.md \
            checksums.txt "${downloads[@]}"
