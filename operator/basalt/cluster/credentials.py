"""Where the API server is and how to prove who we are: from a kubeconfig, or from inside a Pod."""

import os
import ssl
from dataclasses import dataclass
from pathlib import Path

from basalt.cluster import proxies

_POD_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")


class NoCluster(Exception):
    """There is no usable kubeconfig, and this is no Pod."""


@dataclass(frozen=True, slots=True)
class Credentials:
    server: str
    tls: ssl.SSLContext
    authorization: str | None
    namespace: str
    """The context's namespace, or the Pod's."""
    server_name: str | None = None
    proxy: str | None = None


def load(context: str | None = None) -> Credentials:
    """Read the credentials afresh, which is how a rotated token is picked up. May run an exec plugin."""
    from kubernetes import client, config  # Slow to import.
    from yaml import YAMLError

    settings = client.Configuration(proxy="")  # Or it would take one from the environment.
    kubeconfig = os.environ.get("KUBECONFIG") or "~/.kube/config"
    # Unlike pathlib, these bear with a user who has no home, as in a container.
    found = any(os.path.isfile(os.path.expanduser(path)) for path in kubeconfig.split(os.pathsep))
    try:
        if found:
            config.load_kube_config(kubeconfig, context, settings, persist_config=False)
            contexts = config.kube_config.KubeConfigMerger(kubeconfig).config
            chosen = contexts["contexts"].get_with_name(context or contexts["current-context"])
            namespace = chosen["context"].safe_get("namespace") or "default"
        elif "KUBERNETES_SERVICE_HOST" in os.environ:
            config.load_incluster_config(settings)
            namespace = _POD_NAMESPACE.read_text().strip()
        else:
            raise NoCluster(f"there is no kubeconfig at {kubeconfig}; set KUBECONFIG to point at one")
        tls = ssl.create_default_context(cafile=settings.ssl_ca_cert)
        # Many clusters' own CAs lack extensions that Python 3.13 demands and kubectl does not.
        tls.verify_flags &= ~ssl.VERIFY_X509_STRICT
        if settings.cert_file:
            tls.load_cert_chain(settings.cert_file, settings.key_file)
    except (config.ConfigException, OSError, YAMLError) as error:
        source = f"the kubeconfig {kubeconfig}" if found else "the Pod's service account"
        raise NoCluster(f"{source} is unusable: {str(error).splitlines()[0]}") from None
    if not settings.verify_ssl:
        tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
    # In a Pod the variables are meant for the world outside, and the API server is always within reach.
    proxy = (settings.proxy or proxies.from_environment(settings.host, os.environ)) if found else None
    if proxy and not proxy.startswith(("http://", "https://")):
        raise NoCluster(
            f"the proxy for {settings.host} is no http:// or https:// one, and Basalt can use no other"
        )
    token = settings.api_key.get("BearerToken")
    return Credentials(
        settings.host.rstrip("/"),
        tls,
        token and token.strip(),
        namespace,
        server_name=settings.tls_server_name,
        proxy=proxy,
    )
