#!/bin/sh
# Runs in the guest's root before it boots: installs the packages and the stand-ins, and enables the checks.
set -eu
cd /checks

dpkg-divert --local --no-rename --divert /usr/bin/framestatd.real /usr/bin/framestatd
dpkg --install ./*.deb
depmod "$(ls /lib/modules)"
for name in framestatd nvidia-smi nvidia-modprobe load-nvidia; do
    ln -s /checks/stand-in.sh "/usr/bin/$name"
done
mkdir -p /etc/modprobe.d
echo 'install nvidia_uvm /usr/bin/load-nvidia' >/etc/modprobe.d/nvidia.conf
echo 'c /dev/forbidden 0666 - - - 401:0' >/etc/tmpfiles.d/forbidden.conf

cat >/etc/systemd/system/checks.service <<END
[Unit]
SuccessAction=poweroff-immediate
FailureAction=poweroff-immediate

[Service]
ExecStart=/checks/checks.sh
StandardOutput=file:/dev/ttyS1

[Install]
WantedBy=multi-user.target
END
systemctl enable checks.service framestat@0.service
systemctl mask getty.target mosquitto.service
# None is needed here, and each daemon-reload would run them all.
rm /lib/systemd/system-generators/*
