name: Set up gpuenv
description: Installs gpuenv from this action's own commit, and logs in to a registry for the time of the job.

inputs:
  repository:
    description: HOST/NAME. Needed only with a login.
    default: ""
  login:
    description: USER:PASSWORD for that registry. Without it, the runner's own logins are used.
    default: ""

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
      with:
        python-version: "3.12"

    # In an environment of its own, so that it constrains nothing else that the job installs.
    - name: Install gpuenv
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        home=$RUNNER_TEMP/gpuenv
        "$PYTHON" -m venv "$home/venv"
        "$home/venv/bin/pip" install --quiet "$GITHUB_ACTION_PATH/../../.."
        mkdir -p "$home/bin"
        ln -sf "$home/venv/bin/gpuenv" "$home/bin/gpuenv"
        echo "$home/bin" >>"$GITHUB_PATH"

    # The runner empties RUNNER_TEMP after each job, so no login stays on a self-hosted one.
    - name: Log in to the registry
      if: inputs.login != ''
      shell: bash
      env:
        REPOSITORY: ${{ inputs.repository }}
        LOGIN: ${{ inputs.login }}
      run: |
        export DOCKER_CONFIG=$RUNNER_TEMP/gpuenv/logins
        export REGISTRY_AUTH_FILE=$DOCKER_CONFIG/config.json
        mkdir -p "$DOCKER_CONFIG"
        engine=$(command -v docker || command -v podman)
        host=${REPOSITORY%%/*}
        # In USER/NAME, the first part is no host, and must not be sent the password.
        if [[ $host != *[.:]* && $host != localhost ]]; then
          echo "::error::The repository must begin with its registry's host, as in HOST/NAME."
          exit 2
        fi
        "$engine" login --username "${LOGIN%%:*}" --password-stdin "$host" <<<"${LOGIN#*:}"
        printf '%s\n' "DOCKER_CONFIG=$DOCKER_CONFIG" "REGISTRY_AUTH_FILE=$REGISTRY_AUTH_FILE" >>"$GITHUB_ENV"
