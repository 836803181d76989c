# Bash completion for gf2flow. Commands, options and their choices come from its --help.

_gf2flow() {
    local program=${1/#\~\//$HOME/} word=$2 previous=$3 command=${COMP_WORDS[1]} candidates
    if ((COMP_CWORD == 1)); then
        candidates=$("$program" --help 2>/dev/null |
            awk '/^Examples:/ { exit } /^  / { print $1 } END { print "--help --version" }')
    else
        # Bash cuts --option=value into three words.
        if [[ $previous == = ]]; then
            previous=${COMP_WORDS[COMP_CWORD - 2]}
        elif [[ $word == = ]]; then
            word=
        fi
        candidates=$("$program" "$command" --help 2>/dev/null |
            awk -v previous="$previous" -v word="$word" '
                /^  -/ {
                    if ($1 == previous && gsub(/\|/, " ", $2))
                        print $2
                    else if (word ~ /^-/)
                        print ($1 ~ /,$/ ? $2 : $1)
                }')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$candidates" -- "$word")
}

# Where there is no candidate, file names are offered.
complete -o default -F _gf2flow gf2flow
