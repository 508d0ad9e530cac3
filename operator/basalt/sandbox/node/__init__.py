"""Real nodes for the sandbox. Start from `cluster.NodeSandbox`.

A kubelet needs a kernel of its own, so each node is a guest under qemu. The guest is x86_64 on every machine,
because conda-forge builds the kubelet for nothing else. It has two disks. `root` makes the first from
Debian's packages. `seed` makes the second, which is read-only and holds the node's settings and its images.
"""

NODES = ("node-1", "node-2")
BUSYBOX = "busybox:1.37"
PAUSE = "sandbox.invalid/pause:1"

# These addresses exist only inside a guest. qemu relays two ports of SERVERS to the sandbox's loopback ports.
GUEST = "10.0.2.15"
SERVERS = "10.0.2.100"
API_PORT = 6443
REDIS_PORT = 6379
