#!/bin/sh
# Usage: manual.sh PROGRAM OUTPUT. Writes the man page from the program's own help.
set -eu
program=$1

escaped() { sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e "s/^[.']/\\\\\\&&/"; }

describe() {
    help=$("$program" "$1" --help)
    echo ".SS $1"
    printf '%s\n' "$help" | escaped | awk '
        /^Example:/ { print ".EX"; example = 1; next }
        example && /^$/ { print ".EE"; example = 0 }
        /^$/ { print ".PP"; next }
        /^Options/ { options = 1 }
        options && /^  (\\-., |    )\\-\\-/ {
            sub(/^ +/, "")
            match($0, /^(\\-., )?[^ ]+( [^ ]+)?/)
            print ".TP\n\\fB" substr($0, 1, RLENGTH) "\\fR"
            $0 = substr($0, RLENGTH + 1)
        }
        { sub(/^ +/, ""); if ($0 != "") print "\\&" $0 }'
}

{
    cat <<HEAD
.TH TRAJVEIL 1 "" "$("$program" --version)"
.SH NAME
trajveil \\- share and use GPS trajectories without exposing anyone
.SH SYNOPSIS
.B trajveil
.IR COMMAND " [" options ]
.SH COMMANDS
HEAD
    for command in $("$program" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'); do
        describe "$command"
    done
    cat <<'TAIL'
.SH EXIT STATUS
0: done. 1: bad input or a failure. 2: bad usage.
3: a privacy verdict, such as a spent budget, too few people or a leak.
.SH ENVIRONMENT
.TP
.B TRAJVEIL_STATE
The folder of the ledger and keys; else $XDG_STATE_HOME/trajveil. Keep it private, and back it up.
.TP
.B NO_COLOR
Turns colour off.
.SH SEE ALSO
The manual, in share/doc/trajveil.
TAIL
} >"$2"
