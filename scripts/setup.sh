# Sourced by the other scripts. Installs what a fresh machine lacks, under ./target where it can.

# apt_install PACKAGE...
apt_install() {
    if dpkg -s "$@" >/dev/null 2>&1; then return; fi
    command -v apt-get >/dev/null || { echo "Install these Debian packages' equivalents: $*" >&2; exit 1; }
    local as_root=()
    [[ $EUID == 0 ]] || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@" >&2
}

# python_with PACKAGE... prints the path of a Python that has them.
python_with() {
    python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv
    [[ -x target/tools/bin/pip ]] || python3 -m venv target/tools
    target/tools/bin/pip install --quiet --disable-pip-version-check "$@" >&2
    echo "$PWD/target/tools/bin/python"
}

# conda_prefix NAME PACKAGE... prints a folder that holds those conda-forge packages.
conda_prefix() {
    local prefix=$PWD/target/conda/$1
    command -v micromamba >/dev/null || { echo "This script needs micromamba." >&2; exit 1; }
    [[ -d $prefix ]] || micromamba create --quiet --yes -p "$prefix" -c conda-forge "${@:2}" >&2
    echo "$prefix"
}

# executable test|bench ARGUMENT... builds tests or benchmarks, and prints their paths.
executable() {
    cargo "$@" --locked --no-run --message-format json-render-diagnostics | grep -oP '"executable":"\K[^"]+'
}

# The oldest supported Rust, with the parts that cross builds and ThreadSanitizer need.
oldest_rust() {
    conda_prefix rust rust=1.94.0 rust-src=1.94.0 \
        rust-std-{aarch64-unknown-linux-gnu,wasm32-unknown-unknown}=1.94.0
}

PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
command -v cc >/dev/null || apt_install build-essential
if ! command -v cargo >/dev/null; then
    command -v curl >/dev/null || apt_install curl ca-certificates
    curl --proto '=https' -sSf https://sh.rustup.rs | sh -s -- -y --no-modify-path
fi
