# A manylinux wheel and a static command. On another processor, they are checked under qemu.
cpu=aarch64 debian_cpu=arm64 conda_platform=linux-aarch64
source "$root/tools/targets/shared/linux.sh"
