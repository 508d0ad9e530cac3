"""PostgreSQL URLs as applications, ORMs, cloud consoles and database operators store them."""

import pytest
from click.testing import CliRunner

from basalt.api.actions.url_parameters import BadUrl
from basalt.api.finders.postgres_url import read_url
from basalt.cli import main
from rig.postgres import PASSWORD

ONE = "select 1 as id"


@pytest.fixture
def answer(sweeper, db):
    """The first id that a query gives, or the run's error."""

    async def run(url, query=ONE, **fields):
        sweeper.look_in("postgres", url, query=query, **fields)
        return (await sweeper.run()).result.error or sweeper.ids[-1]

    return run


@pytest.mark.parametrize(
    "url",
    [
        "postgresql+psycopg://{login}@{address}/postgres",
        "postgresql+asyncpg://{login}@{address}/postgres?ssl=require&prepared_statement_cache_size=0",
        "postgis://{login}@{address}/postgres?conn_max_age=600",
        "ecto://{login}@{address}/postgres?pool_size=10",
        "jdbc:postgresql://{address}/postgres?password={password}&user=postgres&prepareThreshold=0",
        "postgresql://{login}@{address}/postgres?schema=public&pgbouncer=true&connection_limit=1",
        "postgresql://{login}@{address}/postgres?serverVersion=16&charset=utf8",
        "postgres://{login}@{address}/postgres?sslmode=require&supa=base-pooler.x",
        "postgres://{login}@{address}/postgres?sslmode=no-verify&encoding=utf8&pool=5&timeout=5000",
        "postgresql://{login}@{address}/postgres?sslmode=require&channel_binding=require",
        "postgresql://{login}@{address}?target_session_attrs=read-write&gssencmode=disable&keepalives_idle=9",
        "postgresql:///postgres?host=127.0.0.1&port={port}&user=postgres&password={password}",
    ],
)
async def test_a_url_that_an_application_uses_works(db, answer, url):
    address = f"127.0.0.1:{db.port}"
    url = url.format(login=f"postgres:{PASSWORD}", address=address, port=db.port, password=PASSWORD)
    assert await answer(url) == "1"


@pytest.mark.parametrize(
    ("url", "password"),
    [
        ("postgresql://db/x?user=u&password=a+b", "a+b"),
        ("postgresql://db?user=u@server&password=a%20b%26#c", "a b&#c"),
        ("postgresql://u:a+b#c?d@e[f@db/x", "a+b#c?d@e[f"),
        ("postgresql://u:100%@[fd00::1]:6432", "100%"),
        ("jdbc:postgresql://db/x?user=u&password=a+b%2Bc", "a b+c"),
    ],
)
def test_a_password_is_read_as_its_own_driver_reads_it(url, password):
    assert read_url(url, has_ca=False).password == password


@pytest.mark.parametrize(
    "parameters",
    [
        "sslrootcert=system",
        "sslmode=require&sslrootcert=/etc/ssl/cert.pem",
        "ssl=true",
        "sslaccept=strict",
        "sslmode=require&sslfactory=org.postgresql.ssl.DefaultJavaSSLFactory",
    ],
)
async def test_a_request_to_check_the_certificate_is_honoured(sweeper, db, answer, parameters):
    assert "not trusted" in await answer(f"{db.url()}?{parameters}")
    assert await answer(f"{db.url()}?{parameters}", caFrom=sweeper.source("ca", db.ca)) == "1"


async def test_ca_from_stands_in_for_the_file_that_sslrootcert_names(sweeper, db, answer):
    url = f"{db.url()}?sslmode=verify-full&sslrootcert=/certs/rds.pem"
    assert "set caFrom" in await answer(url)
    assert await answer(url, caFrom=sweeper.source("ca", db.ca)) == "1"


@pytest.mark.parametrize(
    ("parameters", "value"),
    [
        ("schema=Shop", "Shop UTC"),
        ("currentSchema=none,shop&TimeZone=Asia/Tokyo", "shop Asia/Tokyo"),
        ("options=-c+search_path%3Dshop", "shop UTC"),
        ("options=-c%20search_path%3Dshop%20-c%20TimeZone%3DEtc/GMT+3", "shop Etc/GMT+3"),
    ],
)
async def test_the_schema_and_the_time_zone_are_the_applications(db, answer, parameters, value):
    await db.execute('create schema if not exists shop; create schema if not exists "Shop"')
    await db.execute("alter database postgres set timezone = 'UTC'")
    query = "select current_schema() || ' ' || current_setting('timezone') as id"
    assert await answer(f"{db.url()}?{parameters}", query) == value


async def test_behind_a_pooler_the_schema_holds_and_channel_binding_is_not_waived(db, answer):
    with db.pgbouncer() as port:
        url = db.url(port=port)
        assert await answer(f"{url}?schema=pg_catalog", "select current_schema() as id") == "pg_catalog"
        assert "offers no TLS" in await answer(f"{url}?channel_binding=require")


async def test_a_poolers_refusal_names_its_cause(db, answer):
    with db.pgbouncer() as port:
        for login in {"password": "wrong"}, {"user": "stranger"}:
            assert "the user name or the password in the URL is wrong" in await answer(
                db.url(port=port, **login)
            )
        assert "the database in the URL does not exist" in await answer(db.url("absent", port=port))
        assert "refuses a setting" in await answer(f"{db.url(port=port)}?options=-c%20work_mem%3D1MB")


async def test_a_server_in_the_wrong_role_is_not_read(db, answer):
    assert "target_session_attrs=standby" in await answer(f"{db.url()}?target_session_attrs=standby")
    assert await answer(f"{db.url()}?target_session_attrs=prefer-standby") == "1"


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("postgresql://u@db/x?passfile=/p", "the parameter passfile"),
        ("postgresql://u@db/x?require_auth=gss", "the parameter require_auth"),
        ("postgresql://u@db/x?sslcert=a.pem", "sslcert, but client certificates"),
        ("postgresql://u@db/x?gssencmode=require", "sets gssencmode"),
        ("postgresql://u@db/x?sslmode=required", "sets sslmode"),
        ("postgresql://u@db/x?sslmode=disable&channel_binding=require", "though channel_binding"),
        ("postgresql://u@db/x?host=/cloudsql/a:b:c", "the parameter host"),
        ("postgresql://u@a:5432,b:5432/x", "several hosts"),
        ("postgresql://u@db:99999/x", "has a port"),
        ("postgresql://db/x", "no user name"),
    ],
)
def test_validate_names_what_would_stall_an_inline_url(tmp_path, url, words):
    (tmp_path / "r.yaml").write_text(
        "{apiVersion: basalt.dev/v1, kind: Reconciler, metadata: {name: r}, spec: {every: 5m,"
        f" find: {{postgres: {{url: '{url}', query: {ONE}}}}}, redispatch: {{http: {{url: 'http://a/'}}}}}}}}"
    )
    result = CliRunner().invoke(main, ["validate", "-f", str(tmp_path / "r.yaml")])
    assert result.exit_code == 1 and words in result.output


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://u@db/x?password=open&sesame",
        "postgresql://u:123/open?sesame=1@db/x",
        "postgresql://u:open?sesame=1@db/x",
    ],
)
def test_a_piece_of_a_password_is_not_quoted_as_a_parameter(url):
    with pytest.raises(BadUrl) as refused:
        read_url(url, has_ca=False)
    assert "sesame" not in str(refused.value)
