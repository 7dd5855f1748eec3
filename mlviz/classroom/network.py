"""The addresses at which students may reach this machine, found without sending anything."""

import re
import socket

import psutil

LOCAL = ("127.0.0.1", "localhost", "::1")
PROXIED = "MLVIZ_CLASS_PROXIED"  # set if students come through a proxy on this machine
VIRTUAL_NAME = re.compile(
    r"^(docker|br-|bridge|virbr|veth|lxc|lxd|tun|tap|utun|wg|zt)"
    r"|vmnet|vmware|vbox|virtualbox|hyper-v|wsl|vpn|tailscale|zerotier|bluetooth",
    re.IGNORECASE,
)
# Windows may call a virtual adapter just "Ethernet 2". Its hardware address still tells its maker.
VIRTUAL_HARDWARE = (
    "0a:00:27",  # VirtualBox
    "08:00:27",
    "00:50:56:c0",  # VMware
    "00:1c:42:00",  # Parallels
)


def own_addresses() -> list[str]:
    """Those of real adapters come first. Without any, this machine's name."""
    states, found = psutil.net_if_stats(), []
    for name, entries in psutil.net_if_addrs().items():
        if name not in states or not states[name].isup:
            continue
        virtual = bool(VIRTUAL_NAME.search(name)) or any(
            entry.address.lower().replace("-", ":").startswith(VIRTUAL_HARDWARE)
            for entry in entries
            if entry.family == psutil.AF_LINK
        )
        found += [
            (virtual, entry.address)
            for entry in entries
            if entry.family == socket.AF_INET and not entry.address.startswith(("127.", "169.254."))
        ]
    found.sort(key=lambda pair: pair[0])
    return [address for _, address in found] or [socket.gethostname()]
