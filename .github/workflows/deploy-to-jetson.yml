# Builds, tests and runs the changed days on your Jetson Nano. docs/jetson.md lists the secrets and variables.
name: Deploy to Jetson

# Never a pull request, which would run a stranger's code on your board.
on:
  push:
    branches: [main]
  workflow_dispatch:
    inputs:
      all:
        description: Every day, changed or not
        type: boolean
      bench:
        description: Also run the benchmarks
        type: boolean
      sanitize:
        description: Also run the tests under the sanitizer
        type: boolean

permissions:
  contents: read

concurrency:
  group: deploy-to-jetson
  cancel-in-progress: false

jobs:
  deploy:
    runs-on: ${{ vars.JETSON_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: 300
    outputs:
      collected: ${{ steps.upload.outcome == 'success' }}
    steps:
      # The branch's tip, since the run before this one may have added results to it.
      - uses: actions/checkout@v7
        with:
          ref: ${{ github.ref }}
          persist-credentials: false
      - id: gate
        run: .ci/jetson.sh gate
        env:
          JETSON_HOST: ${{ secrets.JETSON_HOST }}
          JETSON_SSH_KEY: ${{ secrets.JETSON_SSH_KEY }}
          JETSON_KNOWN_HOSTS: ${{ secrets.JETSON_KNOWN_HOSTS }}
      - if: steps.gate.outputs.configured && runner.environment == 'github-hosted'
        run: rustup toolchain install stable --profile minimal && rustup default stable
      - if: steps.gate.outputs.configured && vars.JETSON_TAILSCALE_TAGS
        uses: tailscale/github-action@v4
        with:
          oauth-client-id: ${{ secrets.TS_OAUTH_CLIENT_ID }}
          oauth-secret: ${{ secrets.TS_OAUTH_SECRET }}
          tags: ${{ vars.JETSON_TAILSCALE_TAGS }}
      - if: steps.gate.outputs.configured
        run: >-
          .ci/jetson.sh deploy
          ${{ inputs.all && '--all' || '' }}
          ${{ inputs.bench && '--bench' || '' }}
          ${{ inputs.sanitize && '--sanitize' || '' }}
        env:
          JETSON_HOST: ${{ secrets.JETSON_HOST }}
          JETSON_SSH_KEY: ${{ secrets.JETSON_SSH_KEY }}
          JETSON_KNOWN_HOSTS: ${{ secrets.JETSON_KNOWN_HOSTS }}
          JETSON_JUMP_HOST: ${{ secrets.JETSON_JUMP_HOST }}
      # The days that passed are kept even when another failed, or the run was cancelled.
      - if: always() && steps.gate.outputs.configured
        run: .ci/jetson.sh collect
      - id: upload
        if: always() && steps.gate.outputs.configured
        uses: actions/upload-artifact@v7
        with:
          name: jetson-results
          path: target/deploy
          overwrite: true

  # The only job that may write, and it has none of the secrets.
  commit:
    needs: deploy
    if: always() && needs.deploy.outputs.collected == 'true' && vars.JETSON_COMMIT_RESULTS == 'true'
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
        with:
          ref: ${{ github.ref }}
          fetch-depth: 0
      - uses: actions/download-artifact@v8
        with:
          name: jetson-results
          path: target/deploy
      - run: .ci/jetson.sh commit
