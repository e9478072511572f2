# shellcheck shell=bash
# Temporary chroots of $DEBIAN_RELEASE (12 by default, or 13), as overlays on a cached minimal tree.
# The script that sources this file re-executes in its own mount namespace, so its mounts end with it
# and are not visible on the host.
if ((EUID)) || ! unshare --mount true; then
	echo "SKIP: chroots need root and mount namespaces" >&2
	exit 77
fi
[[ ${CHROOT_NAMESPACE-} == "$$" ]] || CHROOT_NAMESPACE=$$ exec unshare --mount "$0" "$@"

# shellcheck source=../../support/script.bash
. "$(dirname "${BASH_SOURCE[0]}")/../../support/script.bash"
umask 022
source_directory=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/../../..")
case ${DEBIAN_RELEASE:=12} in
12) suite=bookworm ;;
13) suite=trixie ;;
*) fail "DEBIAN_RELEASE is $DEBIAN_RELEASE, expected 12 or 13" ;;
esac
cache=${XDG_CACHE_HOME:-$HOME/.cache}/understudy-chroots/$suite
root=$temp_directory/root
trap 'unmount_chroot; rm -rf --one-file-system "$temp_directory"' EXIT
mkdir -p "$cache" "$root"

create_base_tree() {
	[[ ! -d $cache/base ]] || return 0
	rm -rf --one-file-system "$cache/base.new"
	mmdebstrap --quiet --variant=minbase --skip=cleanup/apt/lists --dpkgopt=force-unsafe-io \
		--aptopt='APT::Install-Recommends "false"' --aptopt='Acquire::Languages "none"' \
		"$suite" "$cache/base.new"
	printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$cache/base.new/usr/sbin/policy-rc.d"
	mv "$cache/base.new" "$cache/base"
}

# mount_layers UPPER LOWER: UPPER receives the writes. LOWER is a colon-separated list, highest
# layer first.
mount_layers() {
	unmount_chroot
	mkdir -p "$1" "$1.work"
	mount -t overlay -o "lowerdir=$2,upperdir=$1,workdir=$1.work" overlay "$root"
	mount --rbind /dev "$root/dev"
	mount -t tmpfs shm "$root/dev/shm"
	mount --rbind /sys "$root/sys"
	mount --mkdir --bind -o ro "$source_directory" "$root/checkout"
	# The host's build directory has programs that were unpacked for another release.
	[[ ! -d $root/checkout/build ]] || mount -t tmpfs -o ro build "$root/checkout/build"
	cp /etc/resolv.conf /etc/hosts "$root/etc"
}

unmount_chroot() {
	! mountpoint -q "$root" || umount --lazy "$root"
}

# run_in_chroot COMMAND...: runs COMMAND as root in the chroot, in a PID namespace, so that its
# background processes exit with it. /proc/sys is read-only, because installing Debian 13's procps
# writes to the kernel's parameters.
run_in_chroot() {
	# shellcheck disable=SC2016 # for the namespace's shell
	unshare --pid --fork --kill-child --mount-proc="$root/proc" sh -ec \
		'mount --bind -o ro "$0/proc/sys" "$0/proc/sys"; exec chroot "$0" "$@"' "$root" \
		env -i HOME=/root PATH=/usr/sbin:/usr/bin LC_ALL=C.UTF-8 \
		DEBIAN_FRONTEND=noninteractive "$@"
}

# run_in_guest COMMAND...: runs COMMAND in the chroot, in a QEMU guest that has an RDMA device.
run_in_guest() {
	# shellcheck disable=SC2016 # for the guest's shell
	RDMA_VM_TIMEOUT=1800 "$source_directory/tests/harness/rdma-vm" -- sh -ec '
		for directory in dev proc sys; do mount --rbind /$directory "$0/$directory"; done
		PATH=/usr/sbin:/usr/bin exec chroot "$0" "$@"' "$root" "$@"
}

# run_quietly COMMAND...: shows the output only on failure.
run_quietly() {
	"$@" >"$temp_directory/output" 2>&1 || fail "$* failed: $(tail -n 40 "$temp_directory/output" | cut -c-300)"
}

# mount_chroot [ARG...]: mounts a new chroot at $root. With arguments, it includes a cached layer
# with the result of "apt-get ARG...". The project is mounted read-only at /checkout.
mount_chroot() {
	local lower=$cache/base key=$* layer overlay_directory
	[[ ${1-} != build-dep ]] || key+=$(sed '/^$/q' "$source_directory/debian/control")
	{ flock 9; create_base_tree; } 9>"$cache/lock"
	if (($#)); then
		layer=$cache/layer-$(cksum <<<"$key" | cut -d' ' -f1)
		{ flock 9; create_layer "$layer" "$@"; } 9>"$layer.lock"
		lower=$layer:$lower
	fi
	overlay_directory=$(mktemp -d -p "$temp_directory")
	mount_layers "$overlay_directory/upper" "$lower"
}

create_layer() {
	[[ ! -d $1 ]] || return 0
	rm -rf --one-file-system "$1.new"
	mount_layers "$1.new" "$cache/base"
	run_quietly run_in_chroot apt-get update
	run_quietly run_in_chroot apt-get -y "${@:2}"
	run_in_chroot apt-get clean
	unmount_chroot
	mv "$1.new" "$1"
}

# copy_project DIRECTORY: copies the tracked and unignored files of the working tree.
copy_project() {
	mkdir -p "$1"
	git -C "$source_directory" ls-files -z --cached --others --exclude-standard |
		tar -C "$source_directory" --null -T - --ignore-failed-read -c | tar -C "$1" -x
}

# mount_host_toolchain: adds the host's GCC and CMake to the chroot's PATH. Debian's are too old.
mount_host_toolchain() {
	local cc1_path prefix
	cc1_path=$(realpath "$(gcc -print-prog-name=cc1)")
	for prefix in "${cc1_path%/lib*/gcc/*}" "$(realpath "$(command -v cmake)")"; do
		prefix=${prefix%/bin/cmake}
		[[ $prefix != /usr ]] || fail "the toolchain prefix is /usr, which cannot be mounted over the chroot's"
		mount --mkdir --bind -o ro "$prefix" "$root$prefix"
	done
	for program in cc c++ gcc g++ cmake ctest; do
		cp -d "$(command -v $program)" "$root/usr/local/bin"
	done
}

# copy_packages DIRECTORY: copies the output of build-packages to /debs.
copy_packages() {
	cp -r "$1" "$root/debs"
	chmod -R a+rX "$root/debs"
}

# print_deb_paths PACKAGE...: prints the path of each package's .deb file in the chroot.
print_deb_paths() {
	local package
	for package; do
		(cd "$root" && printf '/%s\n' debs/"$package"_*.deb)
	done
}
