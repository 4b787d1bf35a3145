#!/bin/bash
# fetch.sh FOLDER: download and unpack the test stack, unless it is there. It needs Debian 12, apt
# and micromamba but not root, and installs nothing on the system.
#   rocm/     conda-forge: HIP, ROCr and comgr 6.3.3; with Debian 13's amd-dbgapi beside them
#   dbgapi/   Debian 13: amd-dbgapi 0.70.1 as packaged, with its header
#   include/  Debian 13: the kernel's headers for the debug interface
#   cc/       Debian 12: clang 19, which knows gfx942
set -euo pipefail
stack=$1 scratch=$1/download
[ ! -e "$stack/complete" ] || exit 0
command -v micromamba >/dev/null || { echo "gpusim: micromamba is not on PATH" >&2; exit 1; }
rm -rf "$stack"
mkdir -p "$scratch/lists/partial" "$scratch/cache/archives/partial"

# Whichever archive serves this machine's Debian 12 serves Debian 13 too.
# shellcheck disable=SC2016
archive=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' \
	'Created-By: Packages' 'Release: bookworm' 'Component: main' | sed -n 1p)
[ -n "$archive" ] || { echo "gpusim: apt has no source for bookworm main" >&2; exit 1; }
for suite in bookworm trixie; do
	echo "deb [arch=amd64 signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $archive $suite main"
done >"$scratch/sources.list"
: >"$scratch/status"

private_apt() {
	apt-get -qq -o Dir::Etc::SourceList="$scratch/sources.list" -o Dir::Etc::SourceParts=/dev/null \
		-o Dir::State::Lists="$scratch/lists" -o Dir::State::status="$scratch/status" \
		-o Dir::Cache="$scratch/cache" -o Acquire::Languages=none \
		-o APT::Sandbox::User="$(id -un)" "$@"
}
unpack() { # DESTINATION PACKAGE/SUITE...
	local destination=$1 package
	shift
	(cd "$scratch" && private_apt download "$@")
	mkdir -p "$destination"
	for package in "$scratch"/*.deb; do
		dpkg-deb -x "$package" "$destination"
		rm "$package"
	done
}

# The machine's apt hooks would refresh or clean the system's caches.
printf '#clear APT::Update::%s;\n' Pre-Invoke Post-Invoke Post-Invoke-Success >"$scratch/no-hooks.conf"
private_apt -c "$scratch/no-hooks.conf" --error-on=any update

unpack "$stack/dbgapi" {librocm-dbgapi0,amd-dbgapi-dev}/trixie
unpack "$stack/cc" {clang-19,lld-19,clang-tools-19,libclang-cpp19,libllvm19}/bookworm \
	{libz3-4,libedit2,libxml2,libicu72,libbsd0}/bookworm
unpack "$scratch/parts" linux-libc-dev/trixie {llvm-19,patchelf}/bookworm
cp "$scratch/parts/usr/lib/llvm-19/bin/llvm-objcopy" "$stack/cc/usr/lib/llvm-19/bin/"
for header in linux/kfd_ioctl.h drm/{drm,drm_mode}.h; do
	install -D -m 644 "$scratch/parts/usr/include/$header" "$stack/include/$header"
done

# A private home keeps micromamba's caches and its list of environments out of the real one.
for settings in .condarc .mambarc; do
	[ ! -e ~/$settings ] || ln -s ~/$settings "$scratch/$settings"
done
HOME=$scratch MAMBA_ROOT_PREFIX=$scratch/mamba CONDA_PKGS_DIRS=$scratch/mamba/pkgs \
	XDG_CACHE_HOME=$scratch/cache micromamba create -q -y -p "$stack/rocm" --override-channels \
	-c conda-forge hip-runtime-amd=6.3.3 rocr-runtime=6.3.3

# As in an installed ROCm, amd-dbgapi lies beside ROCr and finds its own libraries there.
# shellcheck disable=SC2016
"$scratch/parts/usr/bin/patchelf" --set-rpath '$ORIGIN' --output "$stack/rocm/lib/librocm-dbgapi.so.0" \
	"$stack"/dbgapi/usr/lib/x86_64-linux-gnu/librocm-dbgapi.so.0
rm -rf "$scratch"
touch "$stack/complete"
