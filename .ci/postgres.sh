# A throwaway PostgreSQL cluster on loopback, for the tests of exported SQL. Source this file.

# PostgreSQL refuses to run as root.
run_postgres_tool() {
  local tool="$postgres_bin/$1"
  shift
  if [ "$(id -u)" = 0 ]; then
    (cd / && runuser -u postgres -- "$tool" "$@")
  else
    "$tool" "$@"
  fi
}

find_postgres_bin() {
  { compgen -G '/usr/lib/postgresql/*/bin/initdb' || command -v initdb || true; } |
    sort -V | tail -n 1 | xargs -r dirname
}

# Sets PATMINE_TEST_POSTGRES_URL, unless it is set already.
start_postgres() {
  [ -z "${PATMINE_TEST_POSTGRES_URL:-}" ] || return 0
  if [ -z "$(find_postgres_bin)" ] && command -v apt-get >/dev/null && [ "$(id -u)" = 0 ]; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq -y postgresql >/dev/null
  fi
  postgres_bin=$(find_postgres_bin)
  if [ -z "$postgres_bin" ]; then
    echo "PostgreSQL is not installed, so its tests will be skipped" >&2
    return 0
  fi
  local port password
  port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
  password=$(python3 -c 'import secrets; print(secrets.token_hex())')
  postgres_directory=$(mktemp -d /tmp/patmine-postgres.XXXXXX)
  echo "$password" >"$postgres_directory/password"
  [ "$(id -u)" != 0 ] || chown -R postgres "$postgres_directory"
  run_postgres_tool initdb --pgdata "$postgres_directory/data" --username patmine --no-sync \
    --auth scram-sha-256 --pwfile "$postgres_directory/password" --encoding UTF8 --locale C >/dev/null
  run_postgres_tool pg_ctl start --wait --silent --pgdata "$postgres_directory/data" \
    --log "$postgres_directory/log" \
    --options "-p $port -c listen_addresses=127.0.0.1 -c unix_socket_directories='' -c fsync=off"
  export PATMINE_TEST_POSTGRES_URL="postgresql://patmine:$password@127.0.0.1:$port/postgres"
}

stop_postgres() {
  [ -n "${postgres_directory:-}" ] || return 0
  run_postgres_tool pg_ctl stop --silent --mode immediate --pgdata "$postgres_directory/data" || true
  rm -rf "$postgres_directory"
}
