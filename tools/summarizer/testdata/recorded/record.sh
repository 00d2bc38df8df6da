#!/usr/bin/env bash
# Records this folder's files anew, with the k6 on PATH. Several cases make k6 fail.
set -u
cd "$(dirname "$0")" || exit
export K6_NO_USAGE_REPORT=true ADDRESS=127.0.0.1:16565

for name in groups seconds dropped aborted iteration-throws setup-throws; do
	streams=()
	[[ $name != seconds ]] || streams=(--out "json=$name.stream.json" --out "csv=$name.stream.csv")
	CASE=$name k6 run --quiet --address "$ADDRESS" --summary-export "$name.export.json" "${streams[@]}" cases.js
done
