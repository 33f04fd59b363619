# Keeps matrices/ true, by a weekly pull request. docs/reference/upkeep.md explains it.
name: Matrices

on:
  schedule:
    - cron: "23 4 * * 1"
  workflow_dispatch:

permissions: {}

concurrency: matrices

defaults:
  run:
    shell: bash

jobs:
  # This job handles other people's files, so it can write nothing.
  read:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
    outputs:
      changed: ${{ steps.change.outputs.changed }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.12"
      - run: pip install --quiet --editable .
      # Status 1 is a finding about one release. It must not hold back the others.
      - name: Refresh and verify
        id: change
        run: |
          mkdir "$RUNNER_TEMP/change"
          findings="$RUNNER_TEMP/change/findings.txt"
          for verb in refresh verify; do
            status=0
            gpuenv matrix "$verb" --write 2>&1 >/dev/null | tee -a "$findings" || status=$?
            if [ "$status" -gt 1 ]; then exit "$status"; fi
            if [ "$status" -eq 1 ]; then echo "unsettled=true" >>"$GITHUB_OUTPUT"; fi
          done
          python scripts/support_table.py >docs/reference/support.md
          git diff >"$RUNNER_TEMP/change/matrices.patch"
          if [ -s "$RUNNER_TEMP/change/matrices.patch" ]; then echo "changed=true" >>"$GITHUB_OUTPUT"; fi
          sed 's/^/    /' "$findings" >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: change
          path: ${{ runner.temp }}/change
          retention-days: 7
      - name: Fail if a release is yanked, gone or unreadable
        if: steps.change.outputs.unsettled == 'true'
        run: exit 1

  propose:
    needs: read
    if: ${{ !cancelled() && needs.read.outputs.changed == 'true' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: change
          path: ${{ runner.temp }}/change
      - name: Open or update the pull request
        env:
          GH_TOKEN: ${{ github.token }}
          BRANCH: update-matrices
          TITLE: Bring the matrices up to date
        run: |
          git apply --index --include='matrices/frameworks/*.yaml' --include=matrices/addon-builds.yaml \
            --include=docs/reference/support.md "$RUNNER_TEMP/change/matrices.patch"
          git -c user.name='github-actions[bot]' -c user.email='41898282+github-actions[bot]@users.noreply.github.com' \
            commit --message "$TITLE"
          git push --force origin "HEAD:refs/heads/$BRANCH"
          body="$RUNNER_TEMP/body.md"
          { printf 'What gpuenv read from the releases:\n\n'; sed 's/^/    /' "$RUNNER_TEMP/change/findings.txt"; } >"$body"
          # GitHub refuses a body of over 65,536 characters. The run's summary has it all.
          truncate --size='<65000' "$body"
          number=$(gh pr list --head "$BRANCH" --json number,isCrossRepository \
            --jq 'map(select(.isCrossRepository | not))[0].number // empty')
          if [ -n "$number" ]; then
            gh pr edit "$number" --body-file "$body"
          else
            gh pr create --base "$GITHUB_REF_NAME" --head "$BRANCH" --title "$TITLE" --body-file "$body"
          fi
