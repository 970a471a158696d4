# bash completion for framestat and framestatd. Commands, options and statistics are read from --help.

# The first words of the lines under a heading, in the help of the command that follows it.
_framestat_listed() {
    "${@:2}" --help 2>/dev/null | sed -n "/^$1:/,/^\$/s/^  \([^ ]*\).*/\1/p"
}

_framestat() {
    local current=$2 previous=$3 command=("$1") words prefix='' word
    if [[ $1 != *framestatd ]]; then
        for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
            case $word in
            send | record | fetch | forget | tune | learn | snapshot | watch | status | top | formats | bench)
                command=("$1" "$word") && break
                ;;
            esac
        done
    fi
    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}

    COMPREPLY=()
    case $previous in
    --socket | --config | --file | --output | -o | --cafile | --cert | --key) return ;;
    --backend) words='auto cuda cpu' ;;
    --transport) words='shm copy mjpeg' ;;
    --compression) words='bslz4' ;;
    --lift) words='all' ;;
    --channels) words='luma each' ;;
    --bayer) words='rggb bggr grbg gbrg' ;;
    --filter) words='correct median3 subsample subtract_row_mean' ;;
    --keep) words='mean variance sum min max' ;;
    --clip) words='false' ;;
    --format) words=$("$1" formats | awk 'NR > 1 && !/refused/ { print $1 }' | sort -u) ;;
    --stats) words=$(_framestat_listed Statistics "${command[@]}") ;;
    --types) words='frame error end alarm' ;;
    *)
        if [[ $current == -* ]]; then
            words=$("${command[@]}" --help 2>/dev/null | grep -o -- '--[a-z][a-z-]*' | sort -u)
        elif [[ ${#command[@]} == 1 ]]; then
            words=$(_framestat_listed Commands "$1")
        fi
        ;;
    esac
    if [[ $previous == --stats || $previous == --types ]]; then
        prefix=${current%"${current##*,}"}
        current=${current##*,}
    fi
    mapfile -t COMPREPLY < <(compgen -P "$prefix" -W "${words-}" -- "$current")
}

complete -o default -F _framestat framestat framestatd
