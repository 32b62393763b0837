# Sourced by the other scripts, to find a Python and install the project with it.

cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Whether the Python $1 runs, can make an environment, and has a version for which the expression $2 holds.
python_fits() {
  "$1" -c "import sys, ensurepip; version = sys.version_info[:2]; sys.exit(not ($2))" 2>/dev/null
}

# Prints the Python that users have: $PYTHON, or the one in .python-version, or any from 3.12 on.
latest_python() {
  local candidate
  for candidate in ${PYTHON:-"python$(cat .python-version)" python3 python}; do
    python_fits "$candidate" "version >= (3, 12)" && echo "$candidate" && return
  done
  echo "Python 3.12 or later is needed, with its venv module (Debian: apt-get install python3-venv)." >&2
  return 1
}

# Prints a Python 3.12, the version that Slicer embeds, if there is one already.
find_slicer_python() {
  local candidate
  for candidate in "${SLICER_PYTHON:-python3.12}" "$PWD/build/python3.12/bin/python" \
    "$(pyenv prefix 3.12 2>/dev/null)/bin/python" "$(uv python find --no-project 3.12 2>/dev/null)"; do
    python_fits "$candidate" "version == (3, 12)" && echo "$candidate" && return
  done
  return 1
}

# The same, but installs one if it can: by the quickest tool first.
slicer_python() {
  find_slicer_python && return
  if command -v uv >/dev/null; then
    uv python install 3.12 >&2 && find_slicer_python && return
  fi
  if command -v micromamba >/dev/null; then
    micromamba create -q -y -p "$PWD/build/python3.12" -c conda-forge python=3.12 >&2 && find_slicer_python && return
  fi
  command -v pyenv >/dev/null && pyenv install --skip-existing 3.12 >&2 && find_slicer_python
}

# `install_project FOLDER PYTHON TARGET` makes the environment FOLDER, and installs again when pyproject.toml changes.
install_project() {
  local folder=$1 python=$2 target=$3
  local stamp="$folder/installed$target"
  if [ "$("$folder/bin/python" --version 2>/dev/null)" != "$("$python" --version)" ]; then
    "$python" -m venv --clear "$folder"
  fi
  if ! cmp -s pyproject.toml "$stamp"; then
    echo "Installing into $folder ..." >&2
    "$folder/bin/python" -m pip install --quiet --disable-pip-version-check --no-compile \
      --upgrade --upgrade-strategy eager --editable "$target"
    cp pyproject.toml "$stamp"
  fi
}
