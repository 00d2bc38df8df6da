#!/usr/bin/env bash
# Creates the user and the database on the first start, from the official image's variables.
set -euo pipefail

if [[ ! -f $PGDATA/PG_VERSION ]]; then
	initdb --username "${POSTGRES_USER:?}" --pwfile <(echo "${POSTGRES_PASSWORD:?}")
	echo 'host all all all scram-sha-256' >>"$PGDATA/pg_hba.conf"
	postgres --single postgres <<<"CREATE DATABASE \"${POSTGRES_DB:?}\""
fi
exec postgres -c 'listen_addresses=*'
