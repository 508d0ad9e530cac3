"""The proxy for the API server is the one that kubectl would use. Nothing is sent."""

import pytest
import yaml

from basalt.cluster import credentials

PROXY = "http://proxy.invalid:3128"
NAMED, NUMBERED = "https://api.corp.invalid:6443", "https://192.0.2.7"


@pytest.fixture
def proxy_for(tmp_path, monkeypatch):
    def proxy_for(server, cluster=None, **variables):
        config = {
            "clusters": [{"name": "one", "cluster": {"server": server, **(cluster or {})}}],
            "contexts": [{"name": "one", "context": {"cluster": "one"}}],
            "current-context": "one",
        }
        (tmp_path / "kubeconfig").write_text(yaml.safe_dump(config))
        for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
            monkeypatch.delenv(name.upper(), raising=False)
        for name, value in {"KUBECONFIG": str(tmp_path / "kubeconfig"), **variables}.items():
            monkeypatch.setenv(name, value)
        return credentials.load().proxy

    return proxy_for


@pytest.mark.parametrize(
    ("server", "no_proxy"),
    [
        (NAMED, "api.corp.invalid"),
        (NAMED, "other, CORP.invalid ,"),
        (NAMED, ".corp.invalid"),
        (NAMED, "*.corp.invalid"),
        (NAMED, "api.corp.invalid:6443"),
        (NAMED, "other,*"),
        (NUMBERED, "192.0.2.7"),
        (NUMBERED, "192.0.2.7:443"),
        (NUMBERED, "example.invalid,192.0.2.1/24"),
        ("https://[2001:db8::1]:6443", "2001:db8::/32"),
        ("https://[2001:db8::1]:6443", "2001:db8:0::1"),
        ("https://[2001:db8::1]:6443", "[2001:db8::1]:6443"),
        ("https://127.0.0.2:6443", ""),
        ("https://[::1]:6443", ""),
        ("https://localhost:6443", ""),
    ],
)
def test_an_exempt_server_is_reached_directly(proxy_for, server, no_proxy):
    assert proxy_for(server, HTTPS_PROXY=PROXY, NO_PROXY=no_proxy) is None


@pytest.mark.parametrize(
    ("server", "no_proxy"),
    [
        (NAMED, ""),
        (NAMED, "orp.invalid"),
        (NAMED, ".api.corp.invalid"),
        (NAMED, "api.corp.invalid:443"),
        (NUMBERED, "192.0.3.0/24,2001:db8::/32,2.7"),
    ],
)
def test_any_other_is_reached_through_the_proxy(proxy_for, server, no_proxy):
    assert proxy_for(server, HTTPS_PROXY=PROXY, NO_PROXY=no_proxy) == PROXY


def test_the_variables_are_chosen_and_read_as_go_does(proxy_for):
    assert proxy_for(NAMED, HTTPS_PROXY=PROXY, https_proxy="http://other.invalid") == PROXY
    assert proxy_for(NAMED, https_proxy="proxy.invalid:3128") == PROXY
    assert proxy_for(NAMED, https_proxy=PROXY, no_proxy="corp.invalid") is None
    assert proxy_for(NAMED, HTTP_PROXY=PROXY, ALL_PROXY=PROXY) is None


def test_the_kubeconfigs_own_proxy_goes_before_the_environment(proxy_for):
    assert proxy_for(NAMED, {"proxy-url": PROXY}, HTTPS_PROXY="http://other.invalid", NO_PROXY="*") == PROXY


def test_a_socks_proxy_is_refused_without_its_password(proxy_for):
    with pytest.raises(credentials.NoCluster, match="proxy") as refusal:
        proxy_for(NAMED, HTTPS_PROXY="socks5://me:hunter2@proxy.invalid")
    assert "hunter2" not in str(refusal.value)
