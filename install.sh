#!/bin/sh
# Builds argoplan and installs it with its shell completions.
#
#   ./install.sh            from the checkout that holds this script
#   ./install.sh GIT_URL    from a Git repository
#
# PREFIX is where to install (default: ~/.local).
set -eu

fail() {
  echo "install.sh: $1" >&2
  exit 1
}

case ${1:-} in
  -h | --help) sed -n '2,7s/^# \{0,1\}//p' "$0"; exit 0 ;;
  -*) fail "unknown option $1; see --help" ;;
esac
[ $# -le 1 ] || fail "too many arguments; see --help"
command -v cargo >/dev/null 2>&1 ||
  fail "cargo is missing. Install Rust 1.95 or later from https://rustup.rs, open a new shell, and run this again."

prefix=${PREFIX:-$HOME/.local}
completions="share/bash-completion/completions share/zsh/site-functions share/fish/vendor_completions.d"
for folder in bin $completions; do
  { mkdir -p "$prefix/$folder" && [ -w "$prefix/$folder" ]; } ||
    fail "cannot write to $prefix/$folder; set PREFIX to a folder of yours."
done

if [ $# -eq 1 ]; then
  set -- --git "$1" argoplan
else
  checkout=$(dirname "$0")
  [ -f "$checkout/Cargo.toml" ] || fail "this script is not in a checkout of argoplan; give it a Git URL."
  set -- --path "$checkout"
fi

# Built aside, so that a failed build leaves an installed argoplan as it is.
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
PATH="$PATH:$stage/bin" cargo install --locked --root "$stage" "$@"
cp "$stage/bin/argoplan" "$prefix/bin/.argoplan.new"
mv -f "$prefix/bin/.argoplan.new" "$prefix/bin/argoplan"

"$prefix/bin/argoplan" completions bash >"$prefix/share/bash-completion/completions/argoplan"
"$prefix/bin/argoplan" completions zsh >"$prefix/share/zsh/site-functions/_argoplan"
"$prefix/bin/argoplan" completions fish >"$prefix/share/fish/vendor_completions.d/argoplan.fish"

echo "Installed $("$prefix/bin/argoplan" --version) as $prefix/bin/argoplan, with completions under $prefix/share."
case :$PATH: in
  *:"$prefix/bin":*) ;;
  *) echo "Add it to your PATH: export PATH=\"$prefix/bin:\$PATH\"" ;;
esac
