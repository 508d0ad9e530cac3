# The first process of a guest. It runs only there, and if it ends, the guest stops.
. /seed/variables

step() {
    read -r seconds _ </proc/uptime
    echo "sandbox: $1, $seconds s after power-on"
}

step "mounting"
mkdir -p /dev/pts /dev/shm
mount -t devpts devpts /dev/pts
mount -t tmpfs tmpfs /run
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mount --make-rshared /
modprobe --all virtio_net bridge veth overlay

echo "$NODE" >/proc/sys/kernel/hostname
echo "127.0.0.1 localhost $NODE" >/etc/hosts
echo "root:x:0:0::/:/bin/dash" >/etc/passwd
echo "root:x:0:" >/etc/group
: >/etc/resolv.conf
[ -s /etc/machine-id ] || tr -d - </proc/sys/kernel/random/uuid >/etc/machine-id

containerd --config /seed/containerd.toml &

step "setting the network up"
busybox ip link set lo up
busybox ip link set eth0 up
busybox ip address add "$GUEST/24" dev eth0
# In place of kube-proxy, Pods get the Service `kubernetes` and no other.
iptables-legacy-restore <<RULES
*nat
-A PREROUTING --destination 10.96.0.1 --protocol tcp --dport 443 --jump DNAT --to-destination $SERVERS:$API_PORT
-A POSTROUTING --source $PODS --out-interface eth0 --jump MASQUERADE
COMMIT
RULES

step "loading the images"
until [ -S /run/containerd/containerd.sock ]; do sleep 0.5; done
ctr --timeout 5m --connect-timeout 5m --namespace k8s.io images import /seed/stubs.tar
sync
for marker in /var/lib/containerd/*.overlayfs/snapshots/*/fs/.image-*; do
    files=/seed/images/${marker##*-}
    [ ! -d "$files" ] || mount --bind "$files" "${marker%/*}"
done

# The emulated clock starts up to a second late, which would put a Pod's times out of order.
# Redis answers TIME with five lines, of which the third has the seconds and the fifth the microseconds.
{ printf 'TIME\r\n'; sleep 1; } | busybox nc -w 3 "$SERVERS" "$REDIS_PORT" | {
    read -r _ && read -r _ && read -r seconds && read -r _ && read -r micros &&
        date --set "@${seconds%?}.$(printf %06d "${micros%?}")"
} || step "keeping the emulated clock, as Redis did not answer"

step "starting the kubelet"
# With an external provider, the kubelet keeps the addresses that the sandbox has given its Node.
kubelet --config /seed/kubelet.yaml --kubeconfig /seed/kubeconfig --cloud-provider external \
    --housekeeping-interval 60s
