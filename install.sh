#!/bin/sh
# Installs Bea from this folder, or from BEA_SOURCE (a git+ URL), into an environment of her own. Then runs `bea setup`,
# which gets this script's arguments. BEA_EXTRAS narrows the skills, as in BEA_EXTRAS=memory,telegram.
set -eu

place=${BEA_INSTALL_DIR:-$HOME/.local/opt/bea}
programs=${BEA_BIN_DIR:-$HOME/.local/bin}
extras=${BEA_EXTRAS:-all}
here=$(cd "$(dirname "$0")" && pwd)

fail() {
    echo "Error: $1" >&2
    exit 1
}

if [ -n "${BEA_SOURCE:-}" ]; then
    requirement="bea[$extras] @ $BEA_SOURCE"
elif [ -d "$here/core/src/bea" ]; then
    requirement="${here}[$extras]"
else
    fail "Run this from a clone of Bea, or set BEA_SOURCE to her git+ URL."
fi

python=
for candidate in python3 python3.13 python3.12 python3.11; do
    if "$candidate" -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))' 2>/dev/null; then
        python=$candidate
        break
    fi
done
[ -n "$python" ] || fail "Bea needs Python 3.11, 3.12 or 3.13. Install one, and run this again."

echo "Installing Bea in ${place}…"
[ -x "$place/bin/pip" ] || "$python" -m venv "$place" || fail "Python's venv is missing. On Debian: apt install python3-venv"
"$place/bin/pip" install "$requirement" || fail "The install failed. The lines above say why."

mkdir -p "$programs"
ln -sf "$place/bin/bea" "$programs/bea"
case ":$PATH:" in
*":$programs:"*) ;;
*) echo "Add $programs to your PATH, to run her as: bea" ;;
esac

exec "$place/bin/bea" setup "$@"
