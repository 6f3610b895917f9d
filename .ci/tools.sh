# Source this, as root on Debian 12, to install what `npm run test:services` needs and put it on PATH.
# Whatever is there already is left alone.

TOOLS=/opt/gate-tools

debian=(bubblewrap ccache chromium openssh-server openssl postgresql ripgrep socat util-linux)
if ! dpkg --status "${debian[@]}" >/dev/null 2>&1; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${debian[@]}" >/dev/null
fi

# Only promtool is wanted, so the package is unpacked and no server is installed.
if [ ! -x "$TOOLS/prometheus/usr/bin/promtool" ]; then
  mkdir -p "$TOOLS/prometheus"
  (cd "$TOOLS/prometheus" && apt-get update -qq && apt-get download -qq prometheus && dpkg -x prometheus_*.deb .)
fi

from_conda_forge() {
  local folder=$1 program=$2
  shift 2
  [ -x "$TOOLS/$folder/bin/$program" ] || micromamba create --yes --quiet --prefix "$TOOLS/$folder" --channel conda-forge "$@"
}
from_conda_forge gitea gitea gitea=1.25
from_conda_forge cosign cosign cosign=3
from_conda_forge docker-compose docker-compose docker-compose
from_conda_forge actionlint actionlint actionlint shellcheck
from_conda_forge node24 node nodejs=24

# SQLite is compiled several times over: for each Node, and for each install of the package.
export PATH="/usr/lib/ccache:$PATH" CCACHE_NOHASHDIR=1 JOBS=max

# These are large or slow to build, so they stay out of the project's own dependencies.
from_npm() {
  local folder=$1 manifest=$2
  [ -f "$TOOLS/$folder/package-lock.json" ] && return
  mkdir -p "$TOOLS/$folder"
  echo "$manifest" >"$TOOLS/$folder/package.json"
  (cd "$TOOLS/$folder" && npm install)
}
from_npm sqlite3 '{"dependencies": {"sqlite3": "^6"}, "allowScripts": {"sqlite3": true}}'
from_npm reviewers '{
  "dependencies": {"@anthropic-ai/claude-code": "2.1.358", "@openai/codex": "0.169.0"},
  "allowScripts": {"@anthropic-ai/claude-code": true}
}'
[ -f "$TOOLS/github-openapi/api.github.com.json" ] || node scripts/fetch-github-description.mjs

# Linked one by one, because a conda folder also holds its own git and openssl.
mkdir -p "$TOOLS/bin"
for program in gitea/bin/gitea cosign/bin/cosign docker-compose/bin/docker-compose actionlint/bin/{actionlint,shellcheck} \
  prometheus/usr/bin/promtool reviewers/node_modules/.bin/{claude,codex}; do
  ln -sf "$TOOLS/$program" "$TOOLS/bin/"
done
export PATH="$TOOLS/bin:$PATH" NODE_PATH="$TOOLS/sqlite3/node_modules"
