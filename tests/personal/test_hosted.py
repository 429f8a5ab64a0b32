"""`tipoff broker`."""

import psutil
import pytest
import trustme

from tests.needs import TIPOFF, cli, mosquitto
from tests.personal.cast import Broker, Onlooker, Person, befriend, links, tipoff, until
from tipoff_broker.private import free_port


@pytest.fixture
def folder(tmp_path):
    mosquitto()
    return tmp_path / "the broker"


def hosted(folder, *options):
    port = free_port()
    return Broker(f"127.0.0.1:{port}", [*TIPOFF, "broker", "--home", folder, "--port", port, *options])


def test_it_is_on_loopback_and_keeps_tips_through_sigkill(folder, tmp_path):
    with hosted(folder) as broker:
        sockets = psutil.Process(broker.process.pid).net_connections()
        assert [each.laddr.ip for each in sockets if each.status == "LISTEN"] == ["127.0.0.1"]
        ann, bo = (Person(tmp_path / name, name, broker.url) for name in ("ann", "bo"))
        befriend(ann, bo)
        ann.share_all(links(20))
        ann.sync()
        with broker.killed():
            assert {path.stat().st_mode & 0o077 for path in (folder, *folder.iterdir())} == {0}
        bo.sync()
        assert bo.urls() == links(20)
        assert "already running" in cli("broker", "--home", folder, "--port", free_port()).stderr
        assert (
            "cannot listen" in cli("broker", "--home", tmp_path / "b", "--port", broker.address.port).stderr
        )


def test_the_first_account_closes_it_for_good(folder, tmp_path):
    with hosted(folder) as broker:
        ann, anonymous = Person(tmp_path / "ann", "ann", broker.url), Onlooker(broker)
        login = tipoff("broker", "--home", folder, "add", "ann").strip()
        until(lambda: not anonymous.client.is_connected())
        anonymous.close()
        assert "Not authorized; give the right password" in ann("sync", code=2)
        ann("set-broker", f"{login}@{broker.url}")
        ann.sync()
        assert login.partition(":")[2] not in (folder / "passwords").read_text()
        assert tipoff("broker", "--home", folder, "accounts") == "ann\n"
        member = Onlooker(Broker(f"{login}@{broker.url}", []))
        tipoff("broker", "--home", folder, "remove", "ann")
        until(lambda: not member.client.is_connected())
        member.close()
        with broker.killed():
            ann("set-broker", broker.url)
        assert "Not authorized; give the right password" in ann("sync", code=2)


def test_tls(folder, tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(
        pem := tmp_path / "server.pem"
    )
    login = tipoff("broker", "--home", folder, "add", "ann").strip()
    with hosted(folder, "--cert", pem, "--key", pem) as broker:
        ann = Person(tmp_path / "ann", "ann", f"mqtts://{login}@{broker.url}")
        assert "CERTIFICATE_VERIFY_FAILED" in ann("sync", code=2)
        ann("set-broker", f"mqtts://{login}@{broker.url}?ca={tmp_path / 'ca.pem'}")
        assert ann.sync()["tips"] == 0
    assert (
        "as a certificate"
        in cli(
            "broker", "--home", folder, "--port", free_port(), "--cert", pem, "--key", tmp_path / "ca.pem"
        ).stderr
    )


def test_beyond_loopback_it_demands_accounts_and_tls(folder):
    everywhere = ("broker", "--home", folder, "--host", "0.0.0.0", "--port", free_port())
    assert "needs accounts" in cli(*everywhere, timeout=60).stderr
    tipoff("broker", "--home", folder, "add", "ann")
    assert "needs TLS" in cli(*everywhere, timeout=60).stderr
    assert "letters, digits" in tipoff("broker", "--home", folder, "add", "bo:x\nroot", code=2)
