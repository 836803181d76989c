# Turns --version, --help and each command's --help into roff. Options that commands share are
# described once, at the end.

function roff(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    gsub(/\^/, "\\(ha", text)
    gsub(/~/, "\\(ti", text)
    return "\\&" text
}

# A line of the form "  TERM  meaning".
function definition(line) {
    sub(/^ +/, "", line)
    match(line, /  +/)
    return ".TP 12\n\\fB" roff(substr(line, 1, RSTART - 1)) "\\fR\n" \
           roff(substr(line, RSTART + RLENGTH)) "\n"
}

function share(group, line) {
    if (!(line in described))
        shared[group] = shared[group] definition(line)
    described[line] = 1
}

NR == 1 {
    printf ".TH GF2FLOW 1 \"\" \"%s\" \"User Commands\"\n.nr HY 0\n.nh\n.ad l\n", $0
    print ".SH NAME\ngf2flow \\- exact computation over GF(2)"
    next
}

/^Usage: / {
    usage = roff(substr($0, length("Usage: ") + 1))
    if (!pages++) {
        print ".SH SYNOPSIS\n" usage "\n.SH DESCRIPTION"
    } else {
        if (pages == 2)
            print ".SH COMMANDS"
        print ".SS \"" usage "\""
    }
    block = ""
    next
}

/^$/ {
    if (block == "Options:")
        print ".PP\nOptions:" roff(options)
    block = ""
    next
}

/^[A-Z].*:$/ {
    block = /^An input/ ? "input" : $0
    options = ""
    if (block == "input")
        input_heading = roff($0)
    else if (block != "Options:" && block != "Parameters:")
        print ".PP\n" roff($0)
    next
}

block == "Examples:" { print ".EX\n" roff($0) "\n.EE"; next }
block == "input" { share("input", $0); next }
block == "Options:" {
    share("options", $0)
    options = options " " ($1 ~ /,$/ ? $2 : $1)
    next
}
block { printf "%s", definition($0); next }

pages == 1 && (sub(/^Exit codes: /, "") || status) { status = status roff($0) "\n"; next }

{ print roff($0) }

END {
    printf ".SH OPTIONS\n%s", shared["options"]
    printf ".SH INPUTS\n%s\n%s", input_heading, shared["input"]
    printf ".SH \"EXIT STATUS\"\n%s", status
    print ".SH FILES\n.TP\n.IB PREFIX /share/doc/gf2flow"
    print "The full manual, example jobs and Slurm scripts."
    print ".SH \"SEE ALSO\"\n.BR mpirun (1),\n.BR h5dump (1)"
}
