# shellcheck shell=bash
# The stages of every recipe. A run.sh sets RECIPE_DIR and LANGUAGE_PAIR, then sources this file.
# Lower-case variables are options. Each command skips work that is finished and still current.

CORPORA=
for SCRIPT in "$RECIPE_DIR"/local/prepare_*.sh; do
  CORPORA+=${CORPORA:+ }$(basename -- "${SCRIPT##*/prepare_}" .sh)
done

stage=0
stop_stage=8
corpus=
corpus_dir=
corpus_url=
work_dir=
background=
nj=
full=false
skip_bad=false
allow_commands=false

# shellcheck disable=SC2034  # parse_options.sh reads it
help_message="Usage: $0 [options]

  --stage N          the first stage to run (default: $stage)
  --stop-stage N     the last stage to run (default: $stop_stage)
  --corpus NAME      one of: $CORPORA (default: synthetic)
  --corpus-dir DIR   where the corpus is (default: synthesise or download it)
  --corpus-url URL   a mirror to download the corpus from
  --work-dir DIR     where everything is written (default: $RECIPE_DIR/work/CORPUS)
  --background DATA  a data directory of background speakers (default: the corpus's own)
  --nj N             parallel jobs (default: all cores)
  --full             run every experiment's full sweep
  --skip-bad         go on without unusable recordings, and list them
  --allow-commands   trust the shell commands in the corpus's own Lhotse manifests

Stages:
  0  get the corpus      WORK_DIR/corpus
  1  Lhotse manifests    WORK_DIR/manifests
  2  data directories    WORK_DIR/data
  3  features
  4  trials
  5  training
  6  scoring
  7  evaluation
  8  report              WORK_DIR/exp/results.csv and WORK_DIR/exp/report.html

Each stage keeps a log in WORK_DIR/log."

fail() {
  echo "$0: $*" >&2
  exit 1
}

absolute() {
  case $1 in
    "" | /*) echo "$1" ;;
    \~/*) echo "$HOME/${1#*/}" ;; # the shell leaves the ~ of --name=~/path alone
    *) echo "$PWD/$1" ;;
  esac
}

check_options() {
  [[ $# == 0 ]] || fail "unexpected argument $1; see $0 --help"
  [[ $stage =~ ^[0-8]$ && $stop_stage =~ ^(0|[1-9][0-9]*)$ ]] || fail "stages run from 0 to 8"
  ((stage <= stop_stage)) || fail "--stage $stage is after --stop-stage $stop_stage"
  [[ $nj =~ ^([1-9][0-9]*)?$ ]] || fail "--nj is $nj; give 1 or more"
  [[ -z $corpus_dir || -d $corpus_dir ]] || fail "--corpus-dir $corpus_dir is not a folder"
  [[ -z $background || -f $background/utt2spk ]] ||
    fail "--background $background has no utt2spk; make a data directory with \`spkgmm prepare\`"
}

# A folder with no --corpus holds the recipe's real corpus, if it has just one.
choose_corpus() {
  local real
  read -r real <<<"${CORPORA/synthetic/}"
  if [[ -z $corpus && -n $corpus_dir ]]; then
    [[ $real != *" "* ]] || fail "say with --corpus what $corpus_dir holds: one of $real"
    corpus=$real
  fi
  corpus=${corpus:-synthetic}
  [[ -f $RECIPE_DIR/local/prepare_$corpus.sh ]] ||
    fail "there is no local/prepare_$corpus.sh; give --corpus one of: $CORPORA"
}

# Shows a command's two streams as they come, and adds both to the stage's log.
logged() {
  echo "# $(date):$(printf ' %q' "$@")" >>"$LOG"
  { "$@" 2>&1 >&3 | tee -a "$LOG" >&2; } 3>&1 | tee -a "$LOG" ||
    fail "stage $STAGE failed; its log is $LOG"
}

needs() {
  [[ -e $1 ]] || fail "stage $STAGE needs $1; run stage $((STAGE - 1)) first${2-}"
}

get_corpus() {
  if [[ -n $corpus_dir ]]; then
    logged echo "The corpus is in $corpus_dir."
  elif [[ $corpus == synthetic ]]; then
    logged spkgmm get-corpus ${nj:+--nj "$nj"} "${LANGUAGE_PAIR:?}" "$CORPUS"
  else
    logged spkgmm get-corpus ${corpus_url:+--url "$corpus_url"} "$corpus" "$CORPUS"
  fi
}

# Only the synthetic corpus has background speakers of its own, in a second folder.
make_manifests() {
  local prepare=(bash "$RECIPE_DIR/local/prepare_$corpus.sh") part
  needs "$CORPUS" ", or give --corpus-dir"
  if [[ $corpus == synthetic ]]; then
    for part in all background; do
      logged "${prepare[@]}" "$CORPUS/$part" "$work_dir/manifests/$part" "${PREP[@]}"
    done
  else
    logged "${prepare[@]}" "$CORPUS" "$work_dir/manifests/all" "${PREP[@]}"
    rm -rf -- "$work_dir/manifests/background"
  fi
}

make_data() {
  needs "$work_dir/manifests/all"
  logged spkgmm import-lhotse "$work_dir/manifests/all" "$work_dir/data/all" "${PREP[@]}"
  if [[ -d $work_dir/manifests/background ]]; then
    logged spkgmm import-lhotse "$work_dir/manifests/background" "$work_dir/data/background"
  elif [[ -f $work_dir/data/background/synthetic ]]; then
    rm -rf -- "$work_dir/data/background" # from an earlier run on the synthetic corpus
  fi
}

experiment() {
  local command=(spkgmm experiment "$1") config=$RECIPE_DIR/conf/experiments.toml
  [[ -f $work_dir/data/all/utt2spk ]] ||
    fail "stage $STAGE needs $work_dir/data/all; run stages 0 to $((STAGE - 1)) first"
  if [[ -z $background && -d $work_dir/data/background ]]; then
    background=$work_dir/data/background
  fi
  if [[ -f $config ]]; then command+=(--config "$config"); fi
  if $full; then command+=(--full); fi
  logged "${command[@]}" ${background:+--background "$background"} "${SHARED[@]}" \
    "$work_dir/data/all" "$work_dir/exp"
}

run_stage() {
  STAGE=$1
  LOG=$work_dir/log/$1_$2.log
  if ((stage <= STAGE && STAGE <= stop_stage)); then
    echo "== Stage $STAGE: $2"
    mkdir -p -- "$work_dir/log"
    "${@:3}"
  fi
}

# shellcheck source=/dev/null
. "$RECIPE_DIR/utils/parse_options.sh"
corpus_dir=$(absolute "$corpus_dir")
background=$(absolute "$background")
check_options "$@"
choose_corpus
work_dir=$(absolute "${work_dir:-$RECIPE_DIR/work/$corpus}")
CORPUS=${corpus_dir:-$work_dir/corpus/$corpus}
SHARED=(${nj:+--nj "$nj"})
if $skip_bad; then SHARED+=(--skip-bad); fi
PREP=("${SHARED[@]}")
if $allow_commands; then PREP+=(--allow-commands); fi

if [[ -f $RECIPE_DIR/utils/setup.sh ]]; then "$RECIPE_DIR/utils/setup.sh"; fi
# shellcheck source=/dev/null
. "$RECIPE_DIR/path.sh"
# shellcheck source=/dev/null
. "$RECIPE_DIR/cmd.sh"
command -v spkgmm >/dev/null || fail "spkgmm is not on the PATH; correct $RECIPE_DIR/path.sh"

run_stage 0 corpus get_corpus
run_stage 1 manifests make_manifests
run_stage 2 data make_data
run_stage 3 features experiment features
run_stage 4 trials experiment trials
run_stage 5 training experiment train
run_stage 6 scoring experiment score
run_stage 7 evaluation experiment evaluate
run_stage 8 report experiment report
