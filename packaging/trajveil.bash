# Completion for bash. Commands and options come from the program's own help.
_trajveil() {
    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} choices
    if ((COMP_CWORD == 1)); then
        choices="--help --version $("$1" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')"
    else
        choices=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | awk -v word="$word" -v before="$before" '
            /^Options/ { listing = 1 }
            listing && sub(/^  (-., |    )--/, "--") {
                if (word ~ /^-/) print $1
                else if ($1 == before && gsub(/\|/, " ", $2)) print $2
            }')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _trajveil trajveil
