# The workflow to call: docs/reference/fleets.md shows how. It calls fleet-image.yml for each image, which calls
# fleet-card.yml for each GPU. GitHub waits for a whole matrix, so with one flat matrix a missing runner would hold back
# every card.
name: Fleet

on:
  workflow_call:
    inputs:
      fleet:
        description: The fleet file's path in your repository.
        type: string
        default: fleet.yaml
      repository:
        description: Where to publish, as HOST/NAME.
        type: string
        required: true
      public-key:
        description: The text of the public key.
        type: string
        required: true
      runner:
        description: The label of the runners that need no GPU.
        type: string
        default: ubuntu-24.04
    secrets:
      signing-key:
        description: The text of the private key.
        required: true
      key-password:
        description: Its password, if it has one.
      push-login:
        description: USER:PASSWORD that may write to the repository. No GPU runner gets it.
      pull-login:
        description: USER:PASSWORD that may read it, unless it is public.

permissions: {}

jobs:
  plan:
    runs-on: ${{ inputs.runner }}
    permissions:
      contents: read
      packages: read
    outputs:
      matrix: ${{ steps.plan.outputs.matrix }}
      count: ${{ steps.plan.outputs.count }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: $/.github/actions/setup
        with:
          repository: ${{ inputs.repository }}
          login: ${{ secrets.pull-login }}
      - id: plan
        env:
          FLEET: ${{ inputs.fleet }}
          REPOSITORY: ${{ inputs.repository }}
          GPUENV_PUBLIC_KEY: ${{ inputs.public-key }}
        run: gpuenv plan "$FLEET" --repository "$REPOSITORY" --lock --github
      # An image that cannot be locked fails this job, and the others go on.
      - if: ${{ !cancelled() && steps.plan.outputs.count > 0 }}
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: gpuenv-locks
          path: ${{ steps.plan.outputs.locks }}
          include-hidden-files: true
          overwrite: true

  image:
    name: ${{ matrix.name }}
    needs: plan
    if: ${{ !cancelled() && needs.plan.outputs.count > 0 }}
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    permissions:
      packages: write
    uses: ./.github/workflows/fleet-image.yml
    with:
      name: ${{ matrix.name }}
      tag: ${{ matrix.tag }}
      lock: ${{ matrix.lock }}
      reference: ${{ matrix.reference }}
      cards: ${{ toJSON(matrix.cards) }}
      repository: ${{ inputs.repository }}
      runner: ${{ inputs.runner }}
    secrets:
      signing-key: ${{ secrets.signing-key }}
      key-password: ${{ secrets.key-password }}
      push-login: ${{ secrets.push-login }}
      pull-login: ${{ secrets.pull-login }}

  catalog:
    needs: image
    if: ${{ !cancelled() }}
    runs-on: ${{ inputs.runner }}
    permissions:
      packages: read
    steps:
      - uses: $/.github/actions/setup
        with:
          repository: ${{ inputs.repository }}
          login: ${{ secrets.pull-login }}
      - env:
          REPOSITORY: ${{ inputs.repository }}
          GPUENV_PUBLIC_KEY: ${{ inputs.public-key }}
        run: gpuenv catalog "$REPOSITORY" --html "$RUNNER_TEMP/site"
      - uses: actions/upload-pages-artifact@fc324d3547104276b827a68afc52ff2a11cc49c9 # v5.0.0
        with:
          path: ${{ runner.temp }}/site
