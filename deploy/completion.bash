#!/usr/bin/env bash
# Completion for bash. The build puts the tables that stages/cli/manual/bash.c writes before this.

_tracewarden_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$current")
}

_tracewarden_offer_value() {
    case $1 in
    file) compopt -o default 2>/dev/null ;;
    topic) _tracewarden_offer "${_tracewarden_topics-}" ;;
    =*) _tracewarden_offer "${1#=}" ;;
    esac
}

_tracewarden() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} arguments=
    local -A options=([--config]=file [--help]=flag [--version]=flag)
    COMPREPLY=()
    if [[ $COMP_CWORD == 1 || ($COMP_CWORD == 2 && $previous == help) ]]; then
        _tracewarden_offer "${_tracewarden_commands-} --help --version"
        return
    fi
    _tracewarden_describe "${COMP_WORDS[1]}"

    # Bash makes three words of --name=value.
    if [[ $current == = ]]; then
        current=
    elif [[ $previous == = ]]; then
        previous=${COMP_WORDS[COMP_CWORD - 2]}
    fi

    if [[ ${options[$previous]:-flag} != flag ]]; then
        _tracewarden_offer_value "${options[$previous]}"
    elif [[ $current == -* ]]; then
        _tracewarden_offer "${!options[*]}"
    elif [[ $arguments == TOPIC ]]; then
        _tracewarden_offer_value topic
    elif [[ $arguments == [[:lower:]]* ]]; then
        _tracewarden_offer "$arguments"
    elif [[ $arguments ]]; then
        _tracewarden_offer_value file
    fi
}

complete -F _tracewarden tracewarden
