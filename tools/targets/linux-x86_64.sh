# A manylinux wheel and a static command.
cpu=x86_64 debian_cpu=amd64
source "$root/tools/targets/shared/linux.sh"
