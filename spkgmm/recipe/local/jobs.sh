# shellcheck shell=bash disable=SC2154,SC2153,SC2034  # the variables are shared with stages.sh
# How stages.sh runs its steps: logged, several at once, and never outliving the run.

# One cluster serves every step, and is released when this shell ends.
if [[ ${SPKGMM_SCHEDULER-} =~ ^[a-z]+( |$) ]]; then
  read -r SPKGMM_SCHEDULER < <(exec spkgmm cluster) || exit 1
fi

# Steps inherit the lock, so a new run waits a moment for those of a killed one to end.
mkdir -p -- "$work_dir"
exec 9>"$work_dir/.run.lock"
flock -w 5 9 || fail "another run is using $work_dir; wait for it, or give another --work-dir"

# No trap sees kill -9, so the kernel ends a step with this shell (from util-linux 2.33 on).
TIED=(setpriv --pdeathsig TERM)
"${TIED[@]}" true 2>/dev/null || TIED=(env)
PIDS=() LOGS=()
trap 'kill "${PIDS[@]}" 2>/dev/null || true' EXIT

command_line() {
  printf '# %s\n%q' "$(date)" "$1"
  printf ' %q' "${@:2}"
  echo
}

# Shows a command's two streams as they come, and adds both to the stage's log.
logged() {
  command_line "$@" >>"$LOG"
  "${TIED[@]}" "$@" 2> >(tee -a "$LOG" 3>&1 >&2) | tee -a "$LOG" ||
    fail "stage $STAGE failed; its log is $LOG"
}

# Calls the function $1 for each line of exp/conf/jobs, with SYSTEM, LISTS, OUT and TRAINED set.
each_job() {
  local list=$EXP/conf/jobs cores=${nj:-$(nproc)} fold built_in
  needs "$list"
  # One system can take most of the training time, so there only folds run side by side.
  SLOTS=$(wc -l <"$list")
  if [[ $1 == train ]]; then SLOTS=$(cut -d' ' -f2 "$list" | sort -u | wc -l); fi
  # Unless --nj forbids it, one job more than cores keeps three folds from idling one of two.
  local most=${nj:-$((cores + (cores > 1)))}
  SLOTS=$((SLOTS < most ? SLOTS : most))
  while read -r SYSTEM fold built_in; do
    if [[ $1 == train && -n $built_in ]]; then continue; fi
    while ((${#PIDS[@]} >= SLOTS)); do finish_job; done
    echo "$1: $SYSTEM, $fold"
    LISTS=$DATA/$fold OUT=$EXP/$SYSTEM/$fold JOB_CORES=$((cores > SLOTS ? cores / SLOTS : 1))
    TRAINED=${built_in:-$OUT/system}
    "$1"
  done <"$list"
  while ((${#PIDS[@]})); do finish_job; done
}

# Starts a step in the background, with a log of its own.
job() {
  local log command=("$1" --nj "$JOB_CORES" "${@:2}")
  log=$OUT/log/$(basename -- "$1" .py).log
  mkdir -p -- "$OUT/log"
  command_line "${command[@]}" | tee -a "$LOG" >"$log"
  "${TIED[@]}" "${command[@]}" >>"$log" 2>&1 </dev/null &
  PIDS+=("$!") LOGS+=("$log")
}

finish_job() {
  local pid=${PIDS[0]} log=${LOGS[0]} status=0
  wait "$pid" || status=$?
  PIDS=("${PIDS[@]:1}") LOGS=("${LOGS[@]:1}")
  if ((status)); then
    tail -n +3 -- "$log" >&2
    fail "stage $STAGE failed; its log is $log"
  fi
}
