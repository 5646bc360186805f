# A manylinux wheel and a static command.
cpu=x86_64 debian_cpu=amd64 conda_platform=linux-64
source "$root/tools/targets/shared/linux.sh"
