"""A stand-in for the kubelet and the scheduler: the one part of the sandbox that is not real.

It pulls no image and starts no container. A Pod annotated `basalt/sandbox-exec: "true"` has its command run
as a local process. Any other Pod is only marked as completed, so a clean-up job never touches this machine.
"""

NODE = "kubelet-stand-in"
ANNOTATION_PREFIX = "basalt/sandbox-"
