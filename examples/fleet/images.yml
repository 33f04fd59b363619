# Copy this to .github/workflows/, and put gpuenv's repository and a commit of it in place of OWNER and COMMIT.
name: Images

on:
  push:
    branches: [main]
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions: {}

jobs:
  fleet:
    uses: OWNER/gpuenv/.github/workflows/fleet.yml@COMMIT
    permissions:
      contents: read
      packages: write
    with:
      fleet: fleet.yaml
      repository: registry.example.org/lab/gpu
      public-key: ${{ vars.GPUENV_PUBLIC_KEY }}
      runner: ubuntu-24.04 # For the jobs that need no GPU. It must reach the registry.
    secrets:
      signing-key: ${{ secrets.GPUENV_SIGNING_KEY }}
      key-password: ${{ secrets.GPUENV_KEY_PASSWORD }} # If the key has one.
      push-login: ${{ secrets.PUSH_LOGIN }}
      pull-login: ${{ secrets.PULL_LOGIN }}

  # As a rule anyone can read a Pages site, even a private repository's. Delete this job to keep the catalog private.
  page:
    needs: fleet
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    environment: github-pages
    permissions:
      pages: write
      id-token: write
    steps:
      - uses: actions/deploy-pages@cd2ce8fcbc39b97be8ca5fce6e763baed58fa128 # v5.0.0
