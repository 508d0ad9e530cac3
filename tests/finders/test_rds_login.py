"""The RDS IAM login, against botocore's own and on a real PostgreSQL that takes it as a password."""

from datetime import datetime

import boto3
import pytest
from pydantic import ValidationError

from basalt.api.finders.find import Find, Postgres
from basalt.egress.aws import AwsKeys, signer
from basalt.finders import finder_for, rows_of, verify
from basalt.finders.finder import Unreachable
from rig.identities import WithIdentities
from rig.launches import new_owner
from rig.webhook import Answer, always, webhook_receiver

KEYS = AwsKeys("ASIAEXAMPLE", "se/cr+et", "ses+sion/to==")
SOURCE = {"query": "select 7 as id", "identity": {"serviceAccountName": "billing"}}
EXCHANGED = (
    f"<R><Credentials><AccessKeyId>{KEYS.access_key}</AccessKeyId><Expiration>2999-01-01T00:00:00Z</Expiration>"
    f"<SecretAccessKey>{KEYS.secret_key}</SecretAccessKey><SessionToken>{KEYS.session_token}</SessionToken>"
    "</Credentials></R>"
)


@pytest.fixture
def botocores(monkeypatch):
    """Both sign at one instant. Making the token sends nothing."""
    monkeypatch.setattr(
        "botocore.auth.get_current_datetime", lambda: datetime.fromisoformat("2027-01-15T08:00")
    )
    keys = {"aws_access_key_id": KEYS.access_key, "aws_secret_access_key": KEYS.secret_key}
    client = boto3.client(
        "rds", "us-east-1", endpoint_url="http://127.0.0.1:1", aws_session_token=KEYS.session_token, **keys
    )
    return client.generate_db_auth_token


def source(url, **fields):
    return Postgres.model_validate({"url": url, **SOURCE, **fields})


@pytest.mark.parametrize(
    ("host", "port", "user", "region"),
    [
        ("shop.c9akciq32.eu-west-1.rds.amazonaws.com", 5432, "basalt", "eu-west-1"),
        ("shop.cluster-ro-c9ak.us-gov-west-1.rds.amazonaws.com", 443, "jane doe+é@x", "us-gov-west-1"),
        ("shop.proxy-c9ak.ap-southeast-2.rds.amazonaws.com", 6432, "a&b=c", "ap-southeast-2"),
        ("shop.c9ak.rds.cn-north-1.amazonaws.com.cn", 5432, "basalt", "cn-north-1"),
        ("shop.c9ak.cn-northwest-1.rds.amazonaws.com.cn", 5432, "basalt", "cn-northwest-1"),
    ],
)
async def test_the_login_is_botocores_own(botocores, host, port, user, region):
    assert source(f"postgresql://me@{host}/shop").aws_region == region
    assert (await signer()).rds_login(KEYS, region, host, port, user) == botocores(host, port, user, region)


async def test_a_reconciler_and_for_each_log_in_with_it(db, botocores):
    login = botocores("127.0.0.1", db.port, "iam")
    await db.execute(f"create role iam login password '{login}'; create role plain login password 'other'")
    with webhook_receiver() as sts:
        always(sts, Answer(body=EXCHANGED.encode()))
        outside, owner = WithIdentities(sts.url), new_owner()
        ca = outside.secret("rds", ca=db.ca)

        def find(user, **fields):
            return Find(postgres=source(f"postgresql://{user}@127.0.0.1:{db.port}/postgres", **fields))

        async def ids(find):
            finder = await finder_for(find, owner, outside.egress)
            try:
                return [item.id for item in (await finder.page(None, 10)).items]
            except Unreachable as fault:
                return str(fault)
            finally:
                await finder.close()

        try:
            assert await verify(find("iam", caFrom=ca), owner, outside.egress) is None
            assert await ids(find("iam", caFrom=ca)) == ["7"]
            rows = await rows_of(find("iam", caFrom=ca), owner, outside.egress)
            async with rows.transaction() as connection:
                assert await connection.fetchval("select current_user") == "iam"
            await rows.close()
            assert "certificate is not trusted" in await ids(find("iam"))
            refused = await ids(find("plain", caFrom=ca))
            assert "rds-db:connect" in refused and "X-Amz" not in refused
            assert len(sts.requests) == 1
        finally:
            await outside.egress.close()


@pytest.mark.parametrize(
    ("query", "mode"),
    [("", "verify-full"), ("?sslmode=prefer", "verify-full"), ("?sslmode=require", "require")],
)
def test_the_login_goes_only_over_tls(query, mode):
    spec = source(f"postgresql://me@db/shop{query}")
    assert spec.read_url(spec.url).sslmode == mode


@pytest.mark.parametrize(
    ("url", "fields", "words"),
    [
        ("postgresql://me@db/shop?sslmode=disable", {}, "though identity is set"),
        ("postgresql://me@db/shop?ssl=false", {}, "though identity is set"),
        ("postgresql://me:secret@db/shop", {}, "has a password"),
        ("postgresql://me@db/shop?channel_binding=require", {}, "channel_binding"),
        (None, {"urlFrom": {"name": "s", "key": "k"}}, "not urlFrom"),
    ],
)
def test_a_url_that_does_not_suit_an_identity_is_refused(url, fields, words):
    with pytest.raises(ValidationError, match=words):
        source(url, **fields)
