# Completes corelane's command line from the program's own --help.

# The subcommands, tables or views in a help text: the rows under any heading but those of arguments.
_corelane_names() {
    awk '/^[^ ].*:$/ { listed = $0 != "Positionals:"; next } /^[^ ]/ { listed = 0 } listed && /^  [a-z]/ { print $1 }'
}

_corelane() {
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} help choices='' index
    COMPREPLY=()
    for ((index = 1; index < COMP_CWORD; index++)); do
        [[ ${COMP_WORDS[index]} == -- ]] || continue
        ((index + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$word")
        return
    done
    local program=${1/#\~/$HOME}
    help=$("$program" --help 2>/dev/null)
    if ((COMP_CWORD > 1)) && _corelane_names <<<"$help" | grep -qxF -- "${COMP_WORDS[1]}"; then
        help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null)
        ((COMP_CWORD > 2)) || choices=$(_corelane_names <<<"$help")
    elif ((COMP_CWORD == 1)); then
        choices=$(_corelane_names <<<"$help")
    fi

    if [[ $word == -* ]]; then
        choices=$(awk '/^  -/ { print $1 }' <<<"$help" | grep -oE -- '--[a-z][a-z0-9-]*')
    elif [[ $previous == -* ]]; then
        # An option's values stand after it as a|b|c or as {a,b,c}.
        choices=$(awk -v option="$previous" '/^  -/ && index("," $1 ",", "," option ",") && $2 ~ /[|{]/ {
            sub(/.*\{/, "", $2); gsub(/[|,}]/, " ", $2); print $2 }' <<<"$help")
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _corelane corelane
