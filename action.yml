name: argoplan
description: Show what a pull request does in Argo CD, or validate and apply its manifests, with annotations and a summary.
branding:
  icon: check-square
  color: orange

inputs:
  command:
    description: validate, test, diff, apply, status or "rbac audit".
    default: diff
  path:
    description: The manifests, as files or directories, one on each line. Without them, argoplan finds the roots.
    default: ""
  base:
    description: >-
      The branch or commit SHA to compare with, for diff and validate. A diff with no path takes the pull request's base
      branch; "none" turns that off.
    default: ""
  fetch:
    description: Whether to download charts, remote bases and other Git repositories.
    default: "false"
  cache:
    description: Whether to keep renderings and downloads between runs. "auto" does so if there is a base, or with fetch.
    default: auto
  args:
    description: More arguments, separated by white space, such as "--prune apps --wait".
    default: ""
  comment:
    description: Whether to post the result on the pull request, as one comment that later runs update. Not for apply.
    default: "false"
  version:
    description: A release to download, such as v0.1.0. Without one, an argoplan on PATH is used, or this action's source is built.
    default: ""
  token:
    description: The GitHub token for the comment and the download.
    default: ${{ github.token }}

outputs:
  exit-code:
    description: argoplan's exit code.
    value: ${{ steps.run.outputs.exit-code }}
  changes:
    description: '"true" if diff found differences, which does not fail the step.'
    value: ${{ steps.run.outputs.changes }}

runs:
  using: composite
  steps:
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action-install"'
      env:
        VERSION: ${{ inputs.version }}
        REPOSITORY: ${{ github.action_repository }}
        GH_TOKEN: ${{ inputs.token }}
    - id: prepare
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action-prepare"'
      env:
        COMMAND: ${{ inputs.command }}
        MANIFESTS: ${{ inputs.path }}
        ARGS: ${{ inputs.args }}
        BASE: ${{ inputs.base }}
        FETCH: ${{ inputs.fetch }}
        CACHE: ${{ inputs.cache }}
    - id: restore
      if: steps.prepare.outputs.cache != ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ steps.prepare.outputs.cache }}
        key: argoplan-${{ runner.os }}-${{ github.sha }}-${{ github.job }}-${{ strategy.job-index }}
        restore-keys: argoplan-${{ runner.os }}-
    - id: run
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action-run"'
      env:
        COMMAND: ${{ inputs.command }}
        MANIFESTS: ${{ inputs.path }}
        ARGS: ${{ inputs.args }}
        BASE: ${{ steps.prepare.outputs.base }}
        FETCH: ${{ inputs.fetch }}
        COMMENT: ${{ inputs.comment }}
        MATRIX: ${{ toJSON(matrix) }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        GH_TOKEN: ${{ inputs.token }}
    # A run that finds an error has renderings worth keeping too.
    - if: ${{ !cancelled() && steps.prepare.outputs.cache != '' && steps.restore.outputs.cache-hit != 'true' }}
      uses: actions/cache/save@v4
      with:
        path: ${{ steps.prepare.outputs.cache }}
        key: ${{ steps.restore.outputs.cache-primary-key }}
