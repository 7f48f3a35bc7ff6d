# Looks for planted text in all that redact can write.
# shellcheck shell=sh

# unpacked FILE FORMAT: its bytes without compression. A .tb must have been written with zlib.
unpacked() {
    gzip -dcf "$1"
    [ "$2" = tb ] || return 0
    # Whatever follows the head of a zlib stream is tried as one.
    LC_ALL=C grep -obUaP '\x78[\x01\x5e\x9c\xda]' "$1" | cut -d : -f 1 | while read -r offset; do
        { printf '\037\213\010\0\0\0\0\0\0\003' && tail -c +$((offset + 3)) "$1"; } |
            gzip -dc 2>/dev/null || :
    done
}

# keeps_secrets INPUT PATTERN OPTION...: a plain .tb of the input shows the pattern, and none of the
# redacted outputs does, in the formats that can hold the input at all.
keeps_secrets() {
    secret_input=$1 pattern=$2
    shift 2
    tbtool convert -qf --codec zlib "$secret_input" -o plain.tb
    unpacked plain.tb tb >bytes
    LC_ALL=C grep -aqP "$pattern" bytes || fail "$pattern is not found even in $secret_input"
    for format in tb perf pprof trace-json perfetto firefox speedscope cpuprofile folded csv svg \
        xml jfr; do
        if ! tbtool redact -qf --codec zlib --to "$format" "$@" "$secret_input" -o shared 2>err; then
            case $format in perf | jfr) continue ;; esac
            fail "$secret_input as $format: $(cat err)"
        fi
        unpacked shared "$format" >bytes
        [ -s bytes ] || fail "$secret_input as $format is empty"
        if LC_ALL=C grep -aqP "$pattern" bytes; then
            fail "$pattern of $secret_input is left in $format"
        fi
    done
}
