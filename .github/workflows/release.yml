name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2025]
        optional: [false]
        include:
          # Node.js does not support single executables on Intel macOS.
          - { runner: macos-15-intel, optional: true }
    runs-on: ${{ matrix.runner }}
    continue-on-error: ${{ matrix.optional }}
    timeout-minutes: 30
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: npm ci
      - run: npm run release
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false
      - name: Apply and destroy with the zip
        run: npx tsx scripts/test-release.ts
      - uses: actions/upload-artifact@v4
        with:
          name: zip-${{ matrix.runner }}
          path: |
            release/*.zip
            release/*.cdx.json
          if-no-files-found: error

  assemble:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - name: Check that the tag is the package's version
        if: github.ref_type == 'tag'
        run: test "$GITHUB_REF_NAME" = "v$(jq -r .version package.json)"
      - run: npm ci
      - uses: actions/download-artifact@v5
        with:
          pattern: zip-*
          path: release
          merge-multiple: true
      - run: npm pack --pack-destination release
      - name: Write the checksums and the mirror, and sign if there is a key
        env:
          GPG_PRIVATE_KEY: ${{ secrets.GPG_PRIVATE_KEY }}
          GPG_PASSPHRASE: ${{ secrets.GPG_PASSPHRASE }}
        run: |
          signing=()
          if [ -n "$GPG_PRIVATE_KEY" ]; then
            gpg --batch --import <<< "$GPG_PRIVATE_KEY"
            signing=(--key "$(gpg --list-secret-keys --with-colons | awk -F: '$1 == "fpr" { print $10; exit }')")
          fi
          npm run release -- --no-build "${signing[@]}"
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: release
      - name: Draft the GitHub release
        if: github.ref_type == 'tag'
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes release/terraform-provider-eks* release/THIRD-PARTY-NOTICES.txt
