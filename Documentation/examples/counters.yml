# SPDX-License-Identifier: GPL-2.0
# Fails a pull request whose benchmark takes over 1% more instructions than its base.
# Copy this to .github/workflows/, and set the variable LAZYPMU_URL to lazypmu's git URL.
name: counters
on: pull_request
jobs:
  count:
    runs-on: ubuntu-latest
    container:
      image: debian:13
      # lazypmu-vm makes namespaces and mounts, which a plain container forbids.
      options: --privileged
    env:
      LAZYPMU_CACHE: /tmp/lazypmu-cache
      LAZYPMU_URL: ${{ vars.LAZYPMU_URL }}
      BASE: ${{ github.event.pull_request.base.sha }}
    steps:
      - run: apt-get update && apt-get install -y build-essential git zstd
      - id: lazypmu
        run: |
          git clone "$LAZYPMU_URL" /tmp/lazypmu
          make -C /tmp/lazypmu install-vm
          echo "commit=$(git -C /tmp/lazypmu rev-parse HEAD)" >>"$GITHUB_OUTPUT"
      - uses: actions/cache@v4
        with:
          path: /tmp/lazypmu-cache
          key: lazypmu-${{ steps.lazypmu.outputs.commit }}
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - name: Count the base, and then the change
        run: |
          git config --global --add safe.directory "$PWD"
          git checkout -q "$BASE"
          make bench
          lazypmu-vm -- lazypmu count --save base.json -- ./bench
          git checkout -q "$GITHUB_SHA"
          make bench
          lazypmu-vm -- lazypmu count --against base.json --limit 1% -- ./bench
