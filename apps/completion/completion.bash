# Bash completion, installed under each program's name. The program lists its own options.

_onmt() {
  local word=${COMP_WORDS[COMP_CWORD]} last=${COMP_WORDS[COMP_CWORD - 1]}
  local command=() offers=() flag values takes_files=true
  ((COMP_CWORD > 1)) && [[ ${COMP_WORDS[1]} == [a-z]* ]] && command=("${COMP_WORDS[1]}")

  while IFS=: read -r flag values _; do
    if [[ $word == --* ]]; then
      offers+=("${flag:+-$flag}")
    elif [[ $word == -* ]]; then
      offers+=("$flag")
    elif [[ $flag && ($last == "$flag" || $last == "-$flag") || (! $flag && $COMP_CWORD == 1) ]]; then
      [[ $values == \** ]] || takes_files=false
      read -ra offers <<<"${values#\*}"
    fi
  done < <(ONMT_HELP_FORM=words "${1/#\~/$HOME}" "${command[@]}" -h 2>/dev/null)

  COMPREPLY=()
  for values in "${offers[@]}"; do
    [[ $values == "$word"* ]] && COMPREPLY+=("$values")
  done
  if [[ $word != -* ]] && $takes_files; then
    compopt -o filenames 2>/dev/null
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$word")
  fi
}

complete -F _onmt "${BASH_SOURCE[0]##*/}"
