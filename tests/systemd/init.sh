#!/busybox sh
# shellcheck shell=sh
# The initrd's only program. Debian's kernel with V4L2 has its disk drivers as modules.
for module in /modules/*; do
    /busybox insmod "$module"
done
/busybox mount -t devtmpfs dev /dev
/busybox mount -t ext4 /dev/vda /root
exec /busybox switch_root /root /sbin/init
