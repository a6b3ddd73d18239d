#!/usr/bin/env bash
# What scripts/check-deployment runs inside its roots and its container.
set -euo pipefail
export DEBIAN_FRONTEND=noninteractive LANG=C.UTF-8

tables="CREATE TABLE quotes AS SELECT * FROM (VALUES ('A', 1, 10), ('A', 3, 30)) q (sym, ts, bid);
  CREATE TABLE trades AS SELECT * FROM (VALUES ('A', 2), ('A', 3), ('B', 3)) t (sym, ts)"
asof_query="SELECT t.sym, t.ts, q.bid
  FROM trades t ASOF JOIN quotes q ON t.sym = q.sym AND t.ts >= q.ts ORDER BY 1, 2"
asof_answer=$'sym,ts,bid\nA,2,10\nA,3,30\nB,3,'

expect() {
  local wanted=$1 found
  found=$("${@:2}")
  [[ $found == "$wanted" ]] && return
  echo "expected \"$wanted\" but got \"$found\" from: ${*:2}" >&2
  exit 1
}

# Starts a command that becomes the server, and sets `server` and PGPORT.
start_server() {
  local log
  log=$(mktemp)
  "$@" > >(tee "$log") 2>&1 &
  server=$!
  until PGPORT=$(grep -Po 'listening on \S+:\K\d+' "$log"); do
    kill -0 "$server"
    sleep 0.2
  done
  export PGPORT
}

stop_server() {
  kill "$server"
  wait "$server"
}

apt_install() {
  apt-get install -qq -y --no-install-recommends "$@" >/dev/null
}

add_user() {
  apt-get update -qq
  apt_install sudo
  useradd --create-home --shell /bin/bash user
  echo 'user ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/user
}

check_readme() {
  cd asofdb
  start_server env ASOFDB_PORT=0 scripts/run
  # The demo has 200,000 trades, and the join keeps each one.
  awk '/^```$/ { exit } on; /^```sql/ { on = 1 }' README.md |
    psql -h 127.0.0.1 -U postgres --no-align --tuples-only | expect 200000 wc -l
  stop_server
  printf 'ts,price\n1,2.5\n2,3.5\n' >ticks.csv
  expect $'count\n2' \
    build/release/asofdb query --format csv -c "SELECT count(*) FROM read_csv('ticks.csv')"
  scripts/package
  ccache --show-stats
}

check_suite() {
  cd asofdb
  scripts/test
}

as_service=(setpriv --reuid asofdb --regid asofdb --init-groups asofdb)

expect_data_kept() {
  expect "$asof_answer" "${as_service[@]}" query --config /etc/asofdb/asofdb.toml --format csv \
    -c "$asof_query"
}

check_package() {
  apt-get update -qq
  apt_install /tmp/asofdb.deb
  # Nothing else is installed yet, so these two show that the dependencies are complete.
  expect $'timezone\n2025-07-01 09:00:00' asofdb query --format csv \
    -c "SELECT timestamptz '2025-07-01 00:00Z' AT TIME ZONE 'Asia/Tokyo'"
  "${as_service[@]}" query --data-dir /var/lib/asofdb -c "$tables" \
    -c "ALTER ROLE postgres PASSWORD 'secret'"
  expect_data_kept
  expect 'asofdb 700' stat --format '%U %a' /var/lib/asofdb

  apt_install systemd postgresql-client
  expect '' sh -c 'systemd-analyze verify asofdb.service 2>&1'
  start_server "${as_service[@]}" serve --config /etc/asofdb/asofdb.toml --port 0
  PGPASSWORD=secret expect "$asof_answer" psql -h 127.0.0.1 -U postgres --csv -c "$asof_query"
  stop_server
  check_package_life_cycle
}

check_package_life_cycle() {
  systemctl enable asofdb
  echo '# edited' >>/etc/asofdb/asofdb.toml
  dpkg --install /tmp/asofdb.deb # runs the scripts of an upgrade
  expect enabled systemctl is-enabled asofdb
  dpkg --remove asofdb
  dpkg --install /tmp/asofdb.deb
  expect '# edited' tail -n 1 /etc/asofdb/asofdb.toml
  expect_data_kept
  dpkg --purge asofdb
  expect '' find /etc /usr -name 'asofdb*'
  dpkg --install /tmp/asofdb.deb
  expect_data_kept
}

check_image() {
  local programs=/usr/libexec/asofdb
  ((EUID != 0))
  ASOFDB_INIT_DIR=$(mktemp -d)
  export ASOFDB_INIT_DIR POSTGRES_USER=app POSTGRES_DB=ticks POSTGRES_PASSWORD=secret
  xz <<<"${tables%;*}" >"$ASOFDB_INIT_DIR/1.sql.xz"
  zstd <<<"${tables#*;}" >"$ASOFDB_INIT_DIR/2.sql.zst"
  for _ in new restarted; do
    start_server "$programs/entrypoint" serve
    "$programs/healthcheck"
    PGPASSWORD=secret expect "$asof_answer" psql -U app -d ticks --csv -c "$asof_query"
    stop_server
    if "$programs/healthcheck"; then exit 1; fi
  done
  "$programs/entrypoint" check
}
