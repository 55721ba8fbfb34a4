"""What rclone is told for each URL and Spark setting. A stand-in records it, so no credential is ever looked for."""
import pytest
from buckets import write_conf
from conftest import sparkwatch

PREFIX = "RCLONE_CONFIG_SPARKWATCH_"
ABFS = "abfss://logs@acct.dfs.core.windows.net/events"
AMAZON = {"TYPE": "s3", "PROVIDER": "AWS", "FORCE_PATH_STYLE": "false"}
OTHER = {"TYPE": "s3", "PROVIDER": "Other", "FORCE_PATH_STYLE": "true", "ENV_AUTH": "true"}
OAUTH = "org.apache.hadoop.fs.azurebfs.oauth2."
AZURE = {"TYPE": "azureblob", "ACCOUNT": "acct"}


@pytest.fixture
def told(tmp_path):
    stand_in = tmp_path / "rclone"
    stand_in.write_text(f'#!/bin/sh\n/usr/bin/env >{tmp_path}/environment\necho "$@" >{tmp_path}/arguments\n'
                        'echo "2027/01/01 12:00:00 out of order" >&2\n')
    stand_in.chmod(0o755)

    def told(url, hadoop, environment):
        done = sparkwatch("analyze", url, "--spark-conf", write_conf(tmp_path / "conf", hadoop), status=3,
                          env=environment | {"PATH": str(tmp_path)})
        assert done.stderr.endswith(": rclone did not start: out of order\n")
        return dict(line.split("=", 1) for line in (tmp_path / "environment").read_text().splitlines())
    return told


@pytest.mark.parametrize("url, hadoop, environment, options", [
    ("s3://logs", {}, {}, AMAZON | {"ENV_AUTH": "true"}),
    ("s3a://logs", {"fs.s3a.endpoint": "s3.amazonaws.com"}, {}, AMAZON | {"ENV_AUTH": "true"}),
    ("s3a://logs", {}, {"AWS_REGION": "eu-west-1"}, AMAZON | {"ENV_AUTH": "true", "REGION": "eu-west-1"}),
    ("s3a://logs", {}, {"AWS_ENDPOINT_URL": "http://minio:9000"}, OTHER | {"ENDPOINT": "http://minio:9000"}),
    ("s3a://logs", {"fs.s3a.endpoint": "10.0.0.1:9000", "fs.s3a.connection.ssl.enabled": "False"}, {},
     OTHER | {"ENDPOINT": "http://10.0.0.1:9000"}),
    ("s3a://logs", {"fs.s3a.endpoint": "oss.example.com"}, {},
     OTHER | {"ENDPOINT": "https://oss.example.com", "FORCE_PATH_STYLE": "false"}),
    ("s3a://logs", {"fs.s3a.endpoint": "s3.us-gov-west-1.amazonaws.com", "fs.s3a.requester.pays.enabled": "true",
                    "fs.s3a.aws.credentials.provider": "org.apache.hadoop.fs.s3a.AnonymousAWSCredentialsProvider"}, {},
     AMAZON | {"ENDPOINT": "https://s3.us-gov-west-1.amazonaws.com", "REGION": "us-gov-west-1",
               "REQUESTER_PAYS": "true"}),
    ("s3a://logs", {"fs.s3a.access.key": "all", "fs.s3a.bucket.logs.access.key": "one",
                    "fs.s3a.bucket.other.secret.key": "${env.UNSET}", "fs.s3a.secret.key": "a${env.KEY}c",
                    "fs.s3a.session.token": "${env.UNSET:-token}"}, {"KEY": "b"},
     AMAZON | {"ACCESS_KEY_ID": "one", "SECRET_ACCESS_KEY": "abc", "SESSION_TOKEN": "token"}),
    ("s3a://logs", {"fs.s3a.aws.credentials.provider": "org.apache.hadoop.fs.s3a.auth.AssumedRoleCredentialProvider",
                    "fs.s3a.assumed.role.arn": "arn:role"}, {}, AMAZON | {"ENV_AUTH": "true", "ROLE_ARN": "arn:role"}),
    ("gs://logs/events", {}, {}, {"TYPE": "gcs", "ENV_AUTH": "true"}),
    ("gs://logs", {"fs.gs.auth.type": "UNAUTHENTICATED"}, {}, {"TYPE": "gcs", "ANONYMOUS": "true"}),
    ("gs://logs", {"fs.gs.auth.type": "APPLICATION_DEFAULT", "fs.gs.auth.service.account.json.keyfile": "/unused",
                   "fs.gs.auth.impersonation.service.account": ""}, {}, {"TYPE": "gcs", "ENV_AUTH": "true"}),
    ("s3a://logs", {"fs.s3a.aws.credentials.provider": "com.amazonaws.auth.WebIdentityTokenCredentialsProvider",
                    "fs.s3a.access.key": "unused", "fs.s3a.secret.key": "unused"}, {}, AMAZON | {"ENV_AUTH": "true"}),
    (ABFS, {"fs.azure.account.auth.type": "SharedKey", "fs.azure.account.key": "a2V5",
            "fs.azure.sas.fixed.token": "unused"}, {}, AZURE | {"KEY": "a2V5"}),
    (ABFS, {}, {}, AZURE | {"ENV_AUTH": "true"}),
    (ABFS, {"fs.azure.account.key.acct.dfs.core.windows.net": "a2V5==", "fs.azure.account.key": "other"}, {},
     AZURE | {"KEY": "a2V5=="}),
    ("wasbs://logs@acct.blob.core.windows.net", {"fs.azure.sas.logs.acct.blob.core.windows.net": "?sv=1&sig=x"}, {},
     {"TYPE": "azureblob", "SAS_URL": "https://acct.blob.core.windows.net/logs?sv=1&sig=x"}),
    (ABFS, {"fs.azure.account.auth.type": "OAuth", "fs.azure.account.key": "unused",
            "fs.azure.account.oauth2.client.id": "me", "fs.azure.account.oauth2.client.secret": "hush",
            "fs.azure.account.oauth2.client.endpoint": "https://login.microsoftonline.com/ours/oauth2/token"}, {},
     AZURE | {"TENANT": "ours", "CLIENT_ID": "me", "CLIENT_SECRET": "hush"}),
    (ABFS, {"fs.azure.account.oauth.provider.type": "org.apache.hadoop.fs.azurebfs.oauth2.MsiTokenProvider",
            "fs.azure.account.oauth2.client.id": "me"}, {}, AZURE | {"USE_MSI": "true", "MSI_CLIENT_ID": "me"}),
    ("abfs://logs@acct.dfs.core.chinacloudapi.cn", {"fs.azure.account.key": "a2V5"}, {},
     AZURE | {"KEY": "a2V5", "ENDPOINT": "https://acct.blob.core.chinacloudapi.cn"}),
])
def test_options(told, url, hadoop, environment, options):
    given = told(url, hadoop, environment)
    assert {name.removeprefix(PREFIX): value for name, value in given.items() if name.startswith(PREFIX)} == options


@pytest.mark.parametrize("url, hadoop, variables", [
    ("gs://logs", {"fs.gs.proxy.address": "proxy:3128", "fs.gs.proxy.username": "me", "fs.gs.proxy.password": "a@b"},
     {"HTTPS_PROXY": "http://me:a%40b@proxy:3128", "HTTP_PROXY": None}),
    ("s3a://logs", {"fs.s3a.bucket.logs.proxy.host": "proxy", "fs.s3a.proxy.port": "8", "fs.s3a.endpoint": "http://s3"},
     {"HTTP_PROXY": "http://proxy:8"}),
    (ABFS, {"fs.azure.account.oauth.provider.type": OAUTH + "WorkloadIdentityTokenProvider",
            "fs.azure.account.oauth2.client.id": "me", "fs.azure.account.oauth2.msi.tenant": "ours"},
     {"AZURE_CLIENT_ID": "me", "AZURE_TENANT_ID": "ours"}),
])
def test_proxies_and_workload_identities_are_passed_on(told, url, hadoop, variables):
    given = told(url, hadoop, {})
    assert {name: given.get(name) for name in variables} == variables


@pytest.mark.parametrize("url, message", [
    ("s3a:///logs", "must name a bucket"), ("gs://a b/logs", "must name a bucket"),
    ("abfss://acct.dfs.core.windows.net/logs", "CONTAINER@ACCOUNT"), ("hdfs://host:port/logs", "HOST:PORT"),
    ("webhdfs://host:99999/logs", "HOST:PORT")])
def test_check_config_refuses_the_urls_that_watch_refuses(tmp_path, url, message):
    (tmp_path / "config.yaml").write_text(f"directories:\n  - hdfs:///needs-settings\n  - {url}\n")
    complaint = sparkwatch("check-config", tmp_path / "config.yaml", status=2).stderr
    assert message in complaint and "config.yaml:3" in complaint


def test_hadoops_own_files_count_too_but_spark_conf_wins(told, tmp_path):
    (tmp_path / "core-site.xml").write_text('<configuration><property name="fs.s3a.access.key" value="who"/>'
                                            '<property name="fs.s3a.secret.key" value="old"/></configuration>')
    given = told("s3a://logs", {"fs.s3a.secret.key": "new"}, {"HADOOP_CONF_DIR": str(tmp_path)})
    assert (given[PREFIX + "ACCESS_KEY_ID"], given[PREFIX + "SECRET_ACCESS_KEY"]) == ("who", "new")


def test_no_secret_is_on_the_command_line_and_nothing_inherited_opens_the_server(told, tmp_path):
    inherited = {"RCLONE_RC_NO_AUTH": "true", "RCLONE_RC_PASS": "weak", "AWS_PROFILE": "ours", "AWS_CA_BUNDLE": "/ca"}
    first, second = (told("s3a://logs", {"fs.s3a.access.key": "who", "fs.s3a.secret.key": "hush"}, inherited)
                     for _ in range(2))
    assert first["RCLONE_RC_PASS"] != second["RCLONE_RC_PASS"] and len(second["RCLONE_RC_PASS"]) == 32
    assert first.keys() & inherited.keys() == {"RCLONE_RC_PASS", "AWS_PROFILE"} and first["RCLONE_CA_CERT"] == "/ca"
    arguments = (tmp_path / "arguments").read_text()
    assert "--rc-addr=127.0.0.1:0" in arguments and "hush" not in arguments
    assert second["RCLONE_RC_PASS"] not in arguments


@pytest.mark.parametrize("url, hadoop, message", [
    ("s3a://who:hush@logs/events", {}, "must not hold a key"),
    ("s3a://who:12/hush@logs/events", {}, "must name a bucket"),
    ("s3a://who:x/hush@logs/events", {}, "must not hold a key"),
    (ABFS + "?sig=hush", {}, "must not hold a key"),
    ("https://logs.example.com/?sig=hush", {}, "cannot read https:// locations; the schemes are s3a, s3, gs,"),
    ("s3a:///logs", {}, "must name a bucket"),
    ("abfss://acct.dfs.core.windows.net/logs", {}, "abfss://CONTAINER@ACCOUNT.dfs.core.windows.net/PATH"),
    ("s3a://logs", {"fs.s3a.secret.key": "hush"}, "only one of"),
    ("s3a://logs", {"fs.s3a.access.key": "${env.UNSET}"}, "refers to ${env.UNSET}"),
    (ABFS, {"fs.azure.account.oauth2.client.secret": "hush"}, "needs client.id and client.endpoint"),
    *((url, {key: value}, key) for url, key, value in [
        ("gs://logs", "fs.gs.auth.impersonation.service.account", "reader@example.com"),
        ("gs://logs", "fs.gs.auth.impersonation.service.account.for.group.etl", "reader@example.com"),
        ("gs://logs", "google.cloud.auth.service.account.keyfile", "/key.p12"),
        ("gs://logs", "fs.gs.auth.type", "USER_CREDENTIALS"),
        ("gs://logs", "fs.gs.auth.service.account.private.key", "hush"),
        ("gs://logs", "fs.gs.proxy.address", "me:hush@proxy:1"),
        ("s3a://logs", "hadoop.security.credential.provider.path", "jceks://file/keys"),
        ("s3a://logs", "fs.s3a.encryption.algorithm", "SSE-C"),
        (ABFS, "fs.azure.account.auth.type", "Custom"),
        (ABFS, "fs.azure.account.oauth.provider.type", OAUTH + "UserPasswordTokenProvider")]),
    ("s3a://logs", {"fs.s3a.aws.credentials.provider": "com.amazonaws.auth.A, com.example.Vault"}, "com.example.Vault"),
])
@pytest.mark.parametrize("command", ["analyze", "watch"])
def test_what_cannot_work_is_refused_at_once(tmp_path, command, url, hadoop, message):
    done = sparkwatch(command, url, "--spark-conf", write_conf(tmp_path / "conf", hadoop), status=2,
                      env={"PATH": str(tmp_path)})
    assert message in done.stderr and "hush" not in done.stderr
