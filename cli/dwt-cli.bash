# Bash completion for dwt-cli. Commands, options and their values are read from its --help.
# shellcheck shell=bash

_dwt_cli() {
    local program=${1/#\~\//$HOME/} word=$2 option=$3 command=${COMP_WORDS[1]} choices='' listed=''
    # Bash splits --name=value into three words.
    if [[ ${COMP_WORDS[COMP_CWORD]} == = ]]; then
        word=
        option=${COMP_WORDS[COMP_CWORD - 1]}
    elif [[ ${COMP_WORDS[COMP_CWORD - 1]} == = ]]; then
        option=${COMP_WORDS[COMP_CWORD - 2]}
    fi

    if ((COMP_CWORD == 1)) || [[ $command == help ]]; then
        choices="$("$program" --help | awk '/^  [a-z]+  / { print $1 }') --help --version"
    else
        local help value=''
        help=$("$program" "$command" --help 2>/dev/null)
        [[ $option == --* ]] && value=$(awk -v name="$option" 'index($0, "  " name " ") == 1 {
            sub(/^  [^ ]+ /, ""); sub(/ .*/, ""); print }' <<<"$help")
        case $value in
        '')
            if [[ $word != -* ]]; then
                compopt -o default 2>/dev/null
                return 0
            fi
            choices=$(awk '/^  --/ { print $1 }' <<<"$help")
            ;;
        DIR) compopt -o dirnames 2>/dev/null ;;
        FILE) compopt -o default 2>/dev/null ;;
        [a-z]*,*[a-z])
            listed=${word%"${word##*,}"}
            choices=${value//,/ }
            ;;
        *) choices=$(tr '|' '\n' <<<"${value%%[*}" | grep -Ex '[a-z][a-z0-9-]+|[0-9]+|[CLPR]{4}') ;;
        esac
    fi
    mapfile -t COMPREPLY < <(compgen -P "$listed" -W "$choices" -- "${word#"$listed"}")
}

complete -F _dwt_cli dwt-cli
