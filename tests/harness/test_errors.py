import socket

import pytest

from halver.harness.errors import without_passwords


@pytest.mark.parametrize(
    ("address", "message", "shown"),
    [
        ("http://ann:kumquat@host", "to http://ann:kumquat@host/api failed", "to http://ann:***@host/api failed"),
        ("mysql://ann:kum%40quat@host/db", "bad password kum@quat", "bad password ***"),
        ("http://ann:Kum/qu@t7@host", "port 'kum' of /qu@t7@host", "port '***' of /***@***@host"),
        ("ann:kumquat@host", "unsupported URI 'ann:kumquat@host'", "unsupported URI 'ann:***@host'"),
        ("https://kumquat@host", "https://kumquat@host", "https://***@host"),
        ("postgresql://host/db?password=kumquat&a=b", "db?password=kumquat&a=b", "db?password=***&a=b"),
        ("", "no scheduler at tls://ann:kumquat@host:1", "no scheduler at tls://ann:***@host:1"),
        ("sqlite:////home/ann@work/mlflow.db", "/home/ann@work is locked", "/home/ann@work is locked"),
    ],
)
def test_a_password_is_hidden_in_any_form(address, message, shown, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
    assert without_passwords(message) == shown


@pytest.mark.parametrize("scheme", ["http", "no-such-scheme", "postgresql+nodriver"])
@pytest.mark.parametrize("command", [("rerun", "0123"), ("ui",)])
def test_no_command_prints_the_tracking_password(command, scheme, lab, monkeypatch):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))  # Ours, and never listening.
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"{scheme}://ann:kumquat@127.0.0.1:{silent.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        output = lab.halver(*command, status=2)
    assert "MLflow" in output or "MLFLOW" in output
    assert "kumquat" not in output
