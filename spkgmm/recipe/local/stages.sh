# shellcheck shell=bash disable=SC2034  # parse_options.sh and jobs.sh read some variables
# The stages of every recipe. A run.sh sets RECIPE_DIR and LANGUAGE_PAIR, then sources this file.
# Lower-case variables are options. Each step skips work that is finished and still current.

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
common_trials=false
skip_bad=false
allow_commands=false

help_message="Usage: $0 [options]

  --stage N          the first stage to run (default: $stage)
  --stop-stage N     the last stage to run (default: $stop_stage)
  --corpus NAME      one of: $CORPORA (default: synthetic, if there is one)
  --corpus-dir DIR   where the corpus is (default: synthesise or download it)
  --corpus-url URL   a mirror to download the corpus from
  --work-dir DIR     where everything is written (default: $RECIPE_DIR/work/CORPUS)
  --background DATA  a data directory of background speakers (default: the corpus's own)
  --nj N             parallel jobs (default: all cores)
  --full             run every experiment's full sweep
  --common-trials    measure only the trials that every system scored
  --skip-bad         go on without unusable recordings, and list them
  --allow-commands   trust the shell commands in the corpus's own Lhotse manifests

Stages:
  0  get the corpus      WORK_DIR/corpus
  1  Lhotse manifests    WORK_DIR/manifests
  2  data directories    WORK_DIR/data/all
  3  features            stored in the data directories
  4  trials              WORK_DIR/data/FOLD/{background,enroll,test,trials}
  5  training            WORK_DIR/exp/SYSTEM/FOLD/{system,models}
  6  scoring             WORK_DIR/exp/SYSTEM/FOLD/scores
  7  evaluation          WORK_DIR/exp/SYSTEM/FOLD/log/evaluate.log
  8  report              WORK_DIR/exp/results.csv and WORK_DIR/exp/report.html

WORK_DIR/log has each stage's commands, any of which you can copy and run alone."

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
  if [[ $CORPORA == *synthetic* ]]; then corpus=${corpus:-synthetic}; else corpus=${corpus:-$real}; fi
  [[ -f $RECIPE_DIR/local/prepare_$corpus.sh ]] ||
    fail "there is no local/prepare_$corpus.sh; give --corpus one of: $CORPORA"
}

needs() {
  [[ -e $1 ]] || fail "stage $STAGE needs $1; run stage $((STAGE - 1)) first${2-}"
}

get_corpus() {
  if [[ -n $corpus_dir ]]; then
    logged echo "The corpus is in $corpus_dir."
  elif [[ $corpus == synthetic ]]; then
    logged "$STEPS/get_corpus.py" ${nj:+--nj "$nj"} "${LANGUAGE_PAIR:?}" "$CORPUS"
  else
    logged "$STEPS/get_corpus.py" ${corpus_url:+--url "$corpus_url"} "$corpus" "$CORPUS"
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
  logged "$STEPS/import_lhotse.py" "$work_dir/manifests/all" "$DATA/all" "${PREP[@]}"
  if [[ -d $work_dir/manifests/background ]]; then
    logged "$STEPS/import_lhotse.py" "$work_dir/manifests/background" "$DATA/background"
  elif [[ -f $DATA/background/synthetic ]]; then
    rm -rf -- "$DATA/background" # from an earlier run on the synthetic corpus
  fi
}

# Writes the lists that the stages below read, and loops over the papers' sweeps in one process.
experiment() {
  local options=(--rest --lists "$DATA" --name "$corpus") config=$RECIPE_DIR/conf/experiments.toml
  [[ -f $DATA/all/utt2spk ]] || fail "stage $STAGE needs $DATA/all; run stages 0 to $((STAGE - 1)) first"
  if [[ -z $background && -d $DATA/background ]]; then background=$DATA/background; fi
  if [[ -f $config ]]; then options+=(--config "$config"); fi
  if $full; then options+=(--full); fi
  if $common_trials; then options+=(--common-trials); fi
  logged "$STEPS/experiment.py" "$1" "${options[@]}" ${background:+--background "$background"} \
    "${SHARED[@]}" "$DATA/all" "$EXP"
}

make_features() {
  experiment systems
  store_features "$DATA/all" "$EXP/conf/features.all"
  store_features "$background" "$EXP/conf/features.background"
  experiment features
}

store_features() {
  local systems
  mapfile -t systems <"$2"
  if [[ -w $1 && -f $1/wav.scp && -s $2 ]]; then
    logged "$STEPS/make_features.py" "${systems[@]/#/--system=}" "${SHARED[@]}" "$1"
  fi
}

# each_job calls the next four for every system and fold of the main comparison. With --skip-bad
# a system goes on without an utterance that it cannot use, and the report counts that loss.
train() {
  job "$STEPS/train.py" --skip-bad --system "$EXP/conf/$SYSTEM.toml" "$LISTS/background" "$TRAINED"
}

enroll() {
  job "$STEPS/enroll.py" --skip-bad --replace "$TRAINED" "$LISTS/enroll" "$OUT/models"
}

score() {
  job "$STEPS/score.py" --skip-bad "$TRAINED" "$OUT/models" "$LISTS/test" "$LISTS/trials" "$OUT/scores"
}

evaluate() {
  job "$STEPS/evaluate.py" --skip-missing "$LISTS/trials" "$OUT/scores"
}

train_and_enroll() {
  each_job train
  each_job enroll
  experiment train
}

score_trials() {
  each_job score
  experiment score
}

evaluate_scores() {
  experiment evaluate
  each_job evaluate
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
STEPS=$RECIPE_DIR/steps DATA=$work_dir/data EXP=$work_dir/exp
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
# shellcheck source=/dev/null
. "$RECIPE_DIR/local/jobs.sh"

run_stage 0 corpus get_corpus
run_stage 1 manifests make_manifests
run_stage 2 data make_data
run_stage 3 features make_features
run_stage 4 trials experiment trials
run_stage 5 training train_and_enroll
run_stage 6 scoring score_trials
run_stage 7 evaluation evaluate_scores
run_stage 8 report experiment report
