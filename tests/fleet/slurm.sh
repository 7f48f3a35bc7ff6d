# A Slurm of one node, whose configuration, key and state are in the test's home.
# shellcheck shell=sh disable=SC2154

slurm=$test_home/slurm

start_slurm() {
    mkdir -p "$slurm/state" "$slurm/spool"
    # munged insists that everyone can reach its socket.
    chmod 755 "$test_home" "$slurm"
    mungekey --create --keyfile "$slurm/munge.key"
    munged --foreground --key-file "$slurm/munge.key" --socket "$slurm/munge.socket" \
        --pid-file "$slurm/munge.pid" --seed-file "$slurm/munge.seed" 2>"$slurm/munged.log" &
    daemons=$!
    eventually munge --no-input --socket "$slurm/munge.socket"

    export SLURM_CONF="$slurm/slurm.conf"
    cat >"$SLURM_CONF" <<END
ClusterName=check
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$slurm/munge.socket
StateSaveLocation=$slurm/state
SlurmdSpoolDir=$slurm/spool
SlurmctldPidFile=$slurm/slurmctld.pid
SlurmdPidFile=$slurm/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=localhost Default=YES State=UP
END
    slurmctld -D >"$slurm/slurmctld.log" 2>&1 &
    daemons="$! $daemons"
    slurmd -D >"$slurm/slurmd.log" 2>&1 &
    daemons="$! $daemons"
    (eventually node_is_idle) || fail "Slurm did not start: $(tail "$slurm"/*.log)"
}

node_is_idle() {
    [ "$(sinfo --noheader --format %T)" = idle ]
}

stop_slurm() {
    for daemon in $daemons; do
        kill "$daemon"
        wait "$daemon" || :
    done
}
