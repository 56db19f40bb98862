#!/usr/bin/env bash
# Trains on two hosts, which are network namespaces joined by one link. They must match one worker;
# with the link cut or a rank killed, the job must end in time and then resume. Needs root,
# iproute2 and Open MPI, and the programs on the path. Status 77: namespaces are not allowed here.
#
#   two_hosts.sh DATA [FAULT...]   The faults are cut and killed. By default, both are tried.
set -euo pipefail

data=$(realpath "$1")
faults=("${@:2}")
((${#faults[@]})) || faults=(cut killed)
work=$(mktemp -d)
hosts=("onmt-$$-a" "onmt-$$-b")
timeout=6

clean_up() {
  for host in "${hosts[@]}"; do
    ip netns pids "$host" 2>/dev/null | xargs -r kill -KILL 2>/dev/null || true
    ip netns delete "$host" 2>/dev/null || true
  done
  rm -rf "$work"
}
trap clean_up EXIT
cd "$work"

ip netns add "${hosts[0]}" && ip netns add "${hosts[1]}" || exit 77
ip link add wire netns "${hosts[0]}" type veth peer name wire netns "${hosts[1]}" || exit 77
for i in 0 1; do
  ip -n "${hosts[i]}" address add "10.77.0.$((i + 1))/24" dev wire
  ip -n "${hosts[i]}" link set lo up
  ip -n "${hosts[i]}" link set wire up
done

# Stands in for ssh.
cat >enter <<END
#!/bin/sh
shift
exec ip netns exec ${hosts[1]} unshare --uts sh -c "hostname second; \$*"
END
cat >rank <<'END'
#!/bin/sh
echo $$ >pid$OMPI_COMM_WORLD_RANK
exec "$@"
END
chmod +x enter rank

train=("$(command -v onmt-train)" -data "$data" -threads 1 -layers 1 -rnn_size 16 -word_vec_size 16
  -max_batch_size 8 -learning_rate 0.1 -decay_method none -save_every 5 -keep_checkpoint 1 -auto_resume)

on_both() {
  ASAN_OPTIONS=detect_leaks=0 ip netns exec "${hosts[0]}" timeout $((timeout + 60)) \
    mpirun --allow-run-as-root --bind-to none --host 10.77.0.1,10.77.0.2 \
    --mca plm_rsh_agent "$work/enter" --mca pml ob1 --mca btl self,tcp \
    --mca oob_tcp_if_include wire --mca btl_tcp_if_include wire \
    ./rank "${train[@]}" -worker_timeout $timeout "$@" </dev/null
}

updates_of() { sed -n 's/.*Continuing.*after \([0-9]*\) updates/\1/p'; }
last_perplexity() { grep -o 'Validation perplexity.*' | tail -n 1; }

# survives NAME MESSAGE COMMAND...: after COMMAND, the job must fail with MESSAGE, and then resume.
survives() {
  local name=$1 message=$2 status=0 job start
  on_both -save_model "$name" -end_epoch 0 >"$name.log" 2>&1 &
  job=$!
  until [[ -e ${name}_checkpoint.safetensors ]]; do
    kill -0 $job
    sleep 0.05
  done
  start=$SECONDS
  "${@:3}"
  wait $job || status=$?
  echo "$name: status $status after $((SECONDS - start)) s"
  grep -E -m 1 "$message" "$name.log"
  ((status != 0 && status != 124))
  ip -n "${hosts[1]}" link set wire up

  local steps=$(($("${train[@]}" -save_model "$name" -dry_run 2>&1 | updates_of) + 10))
  local two one
  two=$(on_both -save_model "$name" -train_steps $steps 2>&1 | last_perplexity)
  one=$("${train[@]}" -save_model "one_$name" -train_steps $steps -accum_count 2 2>&1 | last_perplexity)
  echo "$name, resumed to $steps updates. Two hosts: $two. One worker: $one"
  awk -v a="${two##* }" -v b="${one##* }" 'BEGIN { exit !(a > b * 0.999 && a < b * 1.001) }'
}

kill_rank_1() { kill -KILL "$(cat pid1)"; }
fault_cut() { survives cut 'rank 1 does not answer' ip -n "${hosts[1]}" link set wire down; }
fault_killed() { survives killed 'rank 1 ' kill_rank_1; }

for fault in "${faults[@]}"; do "fault_$fault"; done
