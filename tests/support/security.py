"""A real broker that wants TLS and SASL."""

import subprocess

from support.kafka import Broker
from support.process import free_port

PASSWORD = "c0rrect-horse"
LOGIN = "org.apache.kafka.common.security.{}LoginModule required{};"


def certificate(folder, name):
    key, cert = folder / f"{name}.key", folder / f"{name}.crt"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -days 2"
    request += f" -subj /O={name}/CN=127.0.0.1"  # authorities are looked up by their subjects
    extension = ["-addext", "subjectAltName=IP:127.0.0.1,DNS:127.0.0.1"]
    command = [*request.split(), *extension, "-keyout", key, "-out", cert]
    subprocess.run(command, check=True, capture_output=True)
    (folder / f"{name}.pem").write_text(key.read_text() + cert.read_text())
    return cert


def secure_broker(folder, *more_settings):
    """A broker with a second listener, at `secure_address`, for the user tw with SASL over TLS."""
    plain, controller, sasl = free_port(), free_port(), free_port()
    listeners = f"PLAINTEXT://127.0.0.1:{plain},SASL_SSL://127.0.0.1:{sasl}"
    ca = certificate(folder, "broker")
    settings = [
        f"listeners={listeners},CONTROLLER://127.0.0.1:{controller}",
        f"advertised.listeners={listeners}",
        "ssl.keystore.type=PEM",
        f"ssl.keystore.location={folder}/broker.pem",
        "sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-512",
        "listener.name.sasl_ssl.plain.sasl.jaas.config="
        + LOGIN.format("plain.Plain", f' user_tw="{PASSWORD}"'),
        "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config=" + LOGIN.format("scram.Scram", ""),
    ]
    broker = Broker(folder, *settings, *more_settings, port=plain, controller_port=controller)
    broker.secure_address, broker.ca = f"127.0.0.1:{sasl}", ca
    return broker
