#!/bin/sh
# Run an evaluation tool only until the answer is known. Start it in an empty folder.
set -eu

# This stands in for your tool, and its results are simulated. It scores one task, and adds a row to a file.
evaluate() {
  number=${2#task-}
  if [ "$1" = old ]; then score=$((number % 5 < 2)); else score=$((number % 10 != 7)); fi
  echo "$2,$score" >>"$1.csv"
}

seq -f "task-%g" 200 >tasks.txt
echo id,score | tee old.csv >new.csv
nightproof plan --manifest tasks.txt --output plan

finished=0
while true; do
  nightproof compare old.csv new.csv --plan plan --json >status.json && break
  [ $? -eq 3 ] || exit 2 # 3 means: go on.
  next=$(python -c 'import json; print(json.load(open("status.json"))["stopping"]["next_look"])')
  [ "$next" -gt "$finished" ] || { echo "Some tasks have no score. See status.json." >&2; exit 2; }
  for task in $(sed -n "$((finished + 1)),${next}p" plan/order.txt); do
    evaluate old "$task"
    evaluate new "$task"
  done
  finished=$next
done

nightproof compare old.csv new.csv --plan plan --require better
