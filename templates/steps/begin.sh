# Each step of the Dockerfile reads this first, so that its layer is the same bytes on any day and any machine.
umask 022
export SOURCE_DATE_EPOCH={{ epoch }} PYTHONHASHSEED=0 PYTHONDONTWRITEBYTECODE=1
# uv would note in each package when its wheel reached the engine.
export UV_NO_INSTALLER_METADATA=1

# Gives a fixed time to all that the step wrote. The files of packages keep their own, which is fixed too.
settle_times() {
  command -v find >/dev/null || return 0
  find / -xdev \( -path /dev -o -path /mnt -o -path /proc -o -path /sys \) -prune \
    -o -newer /dev/step-began -exec touch -h -d "@$SOURCE_DATE_EPOCH" {} +
}

# Logs and caches that hold times. They are not removed, since Docker dates the removal of a lower layer's file.
empty_dated_files() {
  for file in /var/log/*.log /var/log/apt/* /var/cache/ldconfig/aux-cache /var/lib/dpkg/*-old; do
    if [ -s "$file" ]; then : >"$file"; fi
  done
}

# A file's time moves in ticks, and what the step writes must fall in a later one.
: >/dev/step-began
sleep 0.02
trap 'status=$?; settle_times; exit $status' EXIT
