"""Where the API server is and how to prove who we are: from a kubeconfig, or from inside a Pod."""

import math
import os
import ssl
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from basalt.cluster import proxies

REREAD = 120
"""How often credentials are read again. A kubelet replaces a token at least this long before it expires."""
BEFORE_EXPIRY = 30
"""An exec plugin may ask a person to log in, so it is run again only this long before its answer expires."""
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
    fresh_for: float = REREAD
    """After this many seconds they should be read again."""
    reread: Callable[[], "Credentials"] | None = None
    """Reads the same context again, even if the kubeconfig's current one has changed."""


def load(context: str | None = None, earlier: tuple[object, ssl.SSLContext] | None = None) -> Credentials:
    """Read the credentials afresh, which is how a rotated token is picked up. May run an exec plugin.

    The TLS settings of an `earlier` reading are kept while its certificates are the same. Connections are
    pooled by those settings, so new ones would cost a handshake for each.
    """
    from kubernetes import client, config  # Slow to import.
    from yaml import YAMLError

    settings = client.Configuration(proxy="")  # Or it would take one from the environment.
    kubeconfig = os.environ.get("KUBECONFIG") or "~/.kube/config"
    # Unlike pathlib, these bear with a user who has no home, as in a container.
    found = any(os.path.isfile(os.path.expanduser(path)) for path in kubeconfig.split(os.pathsep))
    fresh_for: float = REREAD
    try:
        if found:
            merged = config.kube_config.KubeConfigMerger(kubeconfig).config
            if merged is None:
                raise config.ConfigException("it is empty")
            loader = config.kube_config.KubeConfigLoader(merged, context, config_base_path=None)
            loader.load_and_set(settings)
            context, chosen = loader.current_context["name"], loader.current_context["context"]
            namespace = chosen.get("namespace") or "default"
            user = merged.safe_get("users") and merged["users"].get_with_name(chosen.get("user"), safe=True)
            if user and "exec" in (user.safe_get("user") or ()):
                if not (settings.api_key or settings.cert_file):  # The library only logs the failure.
                    raise config.ConfigException("its exec plugin gave no credentials")
                expiry = loader.expiry.timestamp() if hasattr(loader, "expiry") else math.inf
                fresh_for = expiry - BEFORE_EXPIRY - time.time()
        elif "KUBERNETES_SERVICE_HOST" in os.environ:
            config.load_incluster_config(settings)
            namespace = _POD_NAMESPACE.read_text().strip()
        else:
            raise NoCluster(f"there is no kubeconfig at {kubeconfig}; set KUBECONFIG to point at one")
        files = settings.ssl_ca_cert, settings.cert_file, settings.key_file
        certificates = (settings.verify_ssl, *(Path(each).read_bytes() for each in files if each))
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
    if earlier and earlier[0] == certificates:
        tls = earlier[1]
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
        fresh_for=fresh_for,
        reread=partial(load, context, (certificates, tls)),
    )
