#!/bin/sh
# Installs or refreshes the Plexus plugin of one agent, and holds no secret.
#
#   [PLEXUS_ENROLL_CODE=CODE] sh install.sh [claude-code|codex|other] [--reenroll]
#
# It is all one block, so a download that was cut off runs nothing.
{
  set -eu
  agent='{{.Agent}}'
  gateway='{{.Gateway}}'
  engine='{{.Engine}}'
  expected='{{.Sum}}'
  plugins="$HOME"/'{{.Plugins}}'

  # Only the engine is given the code.
  unset code
  code=${PLEXUS_ENROLL_CODE-}
  unset PLEXUS_ENROLL_CODE

  fail() {
    echo "install.sh: $1 Nothing was installed, and no code was spent." >&2
    exit 1
  }

  # Not in the temporary folder, from which some systems run no program.
  mkdir -p "$plugins" || fail "There is no place for the plugin."
  work=$(mktemp -d "$plugins/.download-XXXXXX") || fail "There is no place for the plugin."
  trap 'rm -rf "$work"' EXIT
  trap 'exit 130' HUP INT TERM
  program=$work/plexus-$agent

  curl -q -fsS --noproxy '*' -o "$program" "$gateway$engine" || fail "The engine could not be fetched. Is Plexus running?"
  if command -v sha256sum >/dev/null; then
    found=$(sha256sum <"$program") || fail "The engine could not be checked."
  else
    found=$(shasum -a 256 <"$program") || fail "The engine could not be checked."
  fi
  [ "${found%% *}" = "$expected" ] || fail "The engine is not the one that this script was made for. Fetch the script again."
  chmod 700 "$program"
  PLEXUS_ENROLL_CODE=$code "$program" --agent "$agent" --url "$gateway" integration install "$@" </dev/null
}
