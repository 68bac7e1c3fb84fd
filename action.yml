name: argoplan
description: Validate, diff or apply an Argo CD instance's manifests, with annotations and a step summary.
branding:
  icon: check-square
  color: orange

inputs:
  command:
    description: validate, test, diff, apply, status or "rbac audit".
    default: diff
  path:
    description: The manifests, as files or directories, one on each line.
    default: ""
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
    - id: run
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action-run"'
      env:
        COMMAND: ${{ inputs.command }}
        MANIFESTS: ${{ inputs.path }}
        ARGS: ${{ inputs.args }}
        COMMENT: ${{ inputs.comment }}
        MATRIX: ${{ toJSON(matrix) }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        GH_TOKEN: ${{ inputs.token }}
