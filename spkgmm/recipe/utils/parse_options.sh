# shellcheck shell=bash
# Source this after giving each option a default, as in Kaldi. `--stop-stage 3` or
# `--stop-stage=3` then sets $stop_stage, and an option whose default is true or false may also
# stand alone. --help prints $help_message. The arguments after the options stay in "$@".

_refuse_option() {
  echo "$0: $1; see $0 --help" >&2
  exit 2
}

while [[ ${1-} == -?* ]]; do
  _option=$1
  shift
  case $_option in
    --) break ;;
    -h | --help)
      echo "${help_message-No help for $0.}"
      exit 0
      ;;
    --*=*)
      set -- "${_option#*=}" "$@"
      _option=${_option%%=*} _attached=true
      ;;
    *) _attached=false ;;
  esac

  _name=${_option#--}
  _name=${_name//-/_}
  if [[ ! $_name =~ ^[[:lower:]][[:alnum:]_]*$ || -z ${!_name+defined} ]]; then
    _refuse_option "unknown option $_option"
  fi
  if [[ ${!_name} =~ ^(true|false)$ && ! ${1-} =~ ^(true|false)$ ]]; then
    if $_attached; then _refuse_option "$_option takes true or false"; fi
    set -- true "$@"
  fi
  if [[ $# == 0 || ($1 == --* && $_attached == false) ]]; then
    _refuse_option "$_option needs a value"
  fi
  printf -v "$_name" %s "$1"
  shift
done
