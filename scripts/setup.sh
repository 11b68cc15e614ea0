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

# make_venv FOLDER
make_venv() {
    [[ ! -x $1/bin/pip ]] || return 0
    python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv
    python3 -m venv "$1"
}

need_java() {
    command -v javac >/dev/null || apt_install default-jdk-headless
}

# python_with PACKAGE... prints the path of a Python that has them.
python_with() {
    make_venv target/tools
    target/tools/bin/pip install --quiet --disable-pip-version-check "$@" >&2
    echo "$PWD/target/tools/bin/python"
}

# conda_prefix NAME PACKAGE... prints a folder that holds those conda-forge packages.
conda_prefix() {
    local prefix=$PWD/target/conda/$1
    command -v micromamba >/dev/null || { echo "This script needs micromamba." >&2; exit 1; }
    [[ -d $prefix ]] || micromamba create --quiet --yes -p "$prefix" -c conda-forge "${@:2}" >&2 || exit
    echo "$prefix"
}

# executable test|bench ARGUMENT... builds tests or benchmarks, and prints their paths.
executable() {
    cargo "$@" --locked --no-run --message-format json-render-diagnostics | grep -oP '"executable":"\K[^"]+'
}

# oldest_rust TARGET... prints a folder whose bin holds the oldest supported Rust, with the standard
# library of those targets. The word `src` in place of a target asks for the library's source.
oldest_rust() {
    local version part conda=() rustup=()
    version=$(grep -m1 -oP '^rust-version = "\K[0-9.]+' Cargo.toml).0
    for part; do
        case $part in
        src) conda+=("rust-src=$version") rustup+=(--component rust-src) ;;
        *) conda+=("rust-std-$part=$version") rustup+=(--target "$part") ;;
        esac
    done
    if command -v micromamba >/dev/null; then
        conda_prefix "rust-$version-$(cksum <<<"$*" | cut -d' ' -f1)" "rust=$version" "${conda[@]}"
    else
        rustup toolchain install "$version" --profile minimal "${rustup[@]}" >&2
        rustup run "$version" rustc --print sysroot
    fi
}

PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
command -v cc >/dev/null || apt_install build-essential
if ! command -v cargo >/dev/null; then
    command -v curl >/dev/null || apt_install curl ca-certificates
    curl --proto '=https' -sSf https://sh.rustup.rs | sh -s -- -y --no-modify-path
fi
