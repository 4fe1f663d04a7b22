#!/usr/bin/env bash
# Usage: guest.sh NAME IMAGE FOLDER [OPTION OF systemd-nspawn]...
# Boots IMAGE, with FOLDER/files laid over it, in a network namespace called NAME, until standard input
# closes. So the guest, its namespace and its cgroups also go when the tests are killed.
set -euo pipefail
name=$1 image=$2
cd "$3"
shift 3

# systemd takes over the cgroup that it finds itself in. An older machine has two hierarchies for it.
cgroups=()
while IFS=: read -r _ controller path; do
  case $controller in
    "") hierarchy=$(findmnt --noheadings --first-only --types cgroup2 --output TARGET) ;;
    name=systemd) hierarchy=/sys/fs/cgroup/systemd ;;
    *) continue ;;
  esac
  cgroups+=("$hierarchy${path%/}/$name")
done </proc/self/cgroup

clean_up() {
  set +e
  trap '' PIPE
  for cgroup in "${cgroups[@]}"; do
    for _ in {1..100}; do
      [[ -d $cgroup ]] || break
      find "$cgroup" -name cgroup.procs -exec cat {} + | xargs --no-run-if-empty kill -KILL 2>/dev/null
      find "$cgroup" -depth -type d -delete 2>/dev/null || sleep 0.1
    done
  done
  ip netns delete "$name"
}
trap clean_up EXIT

ip netns add "$name"
ip -n "$name" link set lo up
mkdir "${cgroups[@]}" layers
ln -s "$image" image

# Every mount, nspawn's own under /run too, lives in this mount namespace and ends with it.
boot() {
  mount -t tmpfs tmpfs layers
  mkdir -p layers/{upper,work,root} /run/systemd/nspawn
  mount -t tmpfs tmpfs /run/systemd/nspawn
  mount -t overlay overlay -o lowerdir=files:image,upperdir=layers/upper,workdir=layers/work layers/root
  SYSTEMD_NSPAWN_UNIFIED_HIERARCHY=1 exec systemd-nspawn --directory=layers/root --boot --register=no \
    --keep-unit --resolv-conf=off --timezone=off --link-journal=no --console=read-only "$@"
}
export -f boot
(
  for cgroup in "${cgroups[@]}"; do echo "$BASHPID" >"$cgroup/cgroup.procs"; done
  exec unshare --mount bash -euc 'boot "$@"' boot --machine="$name" --network-namespace-path="/run/netns/$name" "$@"
) </dev/null >&2 &
nspawn=$!
echo "nspawn $nspawn"

while kill -0 "$nspawn"; do
  # A status above 128 is the timeout, and any other the end of the input.
  read -r -t 1 || (($? > 128)) || exit 0
done
exit 1
