# shellcheck shell=bash
# Completion for understudy.
_understudy() {
	local i choices=

	case $COMP_CWORD:${COMP_WORDS[1]} in
	1:*) choices='run counters doctor soft --help --version' ;;
	2:doctor) choices=--json ;;
	2:soft) choices='status set-port fail-qp' ;;
	3:soft) [[ $3 != status ]] || choices=--json ;;
	4:soft) [[ ${COMP_WORDS[2]} != set-port ]] || choices='up down' ;;
	*:counters)
		case $3 in
		--format) choices='table json prometheus' ;;
		--output | --load-cache | --node-name-map) compopt -o default ;;
		-C | --Ca) choices=$(command ls /sys/class/infiniband 2>/dev/null) ;;
		-[Ptyo] | --Port | --timeout | --m_key | --outstanding_smps | --interval | --count) ;;
		*) choices='--all --format --output --interval --count --load-cache --node-name-map --skip-sl
			--Ca --Port --timeout --m_key --outstanding_smps --help' ;;
		esac
		;;
	*:run)
		for ((i = 2; i <= COMP_CWORD; i++)); do
			if [[ ${COMP_WORDS[i]} != -* || ${COMP_WORDS[i - 1]} == -- ]]; then
				_command_offset $i
				return
			fi
		done
		choices='--soft --'
		;;
	esac
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$2")
}
complete -F _understudy understudy
