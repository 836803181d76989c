#!/bin/sh
# Usage: manual.sh PROGRAM PAGE
# Makes the manual page from the program's --help, and that of each of its commands.
set -eu
program=$1
page=$2

help=$(
    "$program" --version
    "$program" --help
    for command in $("$program" --help | awk '/^Examples:/ { exit } /^  / { print $1 }'); do
        "$program" "$command" --help
    done
)
printf '%s\n' "$help" | awk -f "$(dirname "$0")/manual.awk" >"$page"
