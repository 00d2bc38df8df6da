#!/usr/bin/env bash
# Lets root in without a password, and creates the database that the official image's variable names.
set -euo pipefail

cat >/tmp/init.sql <<SQL
CREATE DATABASE IF NOT EXISTS \`${MARIADB_DATABASE:?}\`;
CREATE USER IF NOT EXISTS root@'%';
GRANT ALL ON *.* TO root@'%';
SQL
exec mariadbd --bind-address=0.0.0.0 --skip-name-resolve --init-file=/tmp/init.sql
