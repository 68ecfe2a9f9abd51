"""Only the enrolled get in, and each only to their own record."""

import signal
import ssl
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from bench.serving import Client, wait_until

GUARDED = [
    "POST /v1/nearby",
    "POST /v1/positions",
    "GET /v1/partners",
    "DELETE /v1/me",
    "POST /v1/renew",
    "GET /metrics",
]
CURVE = ["ec", "-pkeyopt", "ec_paramgen_curve:P-256"]


def statuses(client):
    return {client.call(*call.split()).status for call in GUARDED}


def openssl_request(folder, *options, key=CURVE, name="anyone"):
    """Writes key.pem, and gives a certificate request, or with -x509 a certificate."""
    folder.mkdir(exist_ok=True)
    command = [
        "openssl",
        "req",
        "-nodes",
        "-newkey",
        *key,
        "-keyout",
        folder / "key.pem",
        "-subj",
        f"/CN={name}",
    ]
    return subprocess.run([*command, *options], check=True, capture_output=True, text=True).stdout


def subject_of(certificate):
    command = ["openssl", "x509", "-in", certificate, "-noout", "-subject", "-nameopt", "RFC2253"]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip().split("CN=")[1]


def test_no_certificate(gateway):
    stranger = gateway.connect()
    assert statuses(stranger) == {401}
    assert stranger.expect("GET", "/healthz") and stranger.expect("GET", "/openapi.json")


def test_another_gateways_certificate(gateway, serve, world):
    other = serve("--places", world.path, folder="other")
    other.enroll("ann")
    gateway.enroll("ann")
    assert statuses(gateway.connect(other.folder / "ann")) == {401}


def test_a_home_made_certificate_with_a_real_pseudonym(gateway, tmp_path):
    gateway.enroll("ann")
    pseudonym = subject_of(tmp_path / "ann/cert.pem")
    assert "ann" not in pseudonym
    (tmp_path / "copy/cert.pem").write_text(openssl_request(tmp_path / "copy", "-x509", name=pseudonym))
    assert statuses(gateway.connect("copy")) == {401}


def test_a_certificate_expires_on_open_and_new_connections(gateway):
    client = gateway.enroll("ann", "--valid", "4s")
    client.standing()
    wait_until(lambda: client.call("GET", "/v1/partners").status != 200)
    assert statuses(client) == statuses(gateway.connect("ann")) == {401}


def test_revoking_takes_effect_within_a_second(gateway, town):
    ann, bob = gateway.enroll("ann"), gateway.enroll("bob")
    ann.report(*town)
    gateway.run("revoke", "ann")
    time.sleep(1)
    assert statuses(ann) == statuses(gateway.connect("ann")) == {403}
    wait_until(lambda: bob.metric("people") == 0)


def test_revoking_stops_a_call_whose_body_is_still_to_come(gateway):
    ann = gateway.enroll("ann")

    def late_body():
        yield b'{"lat": 0, "lon": 0, '
        gateway.run("revoke", "ann")
        wait_until(lambda: gateway.connect("ann").call("GET", "/v1/partners").status == 403)
        yield b'"nearest": 1}'

    assert ann.call("POST", "/v1/nearby", late_body()).status == 403


def test_a_name_enrolled_anew_does_not_revive_its_old_certificate(gateway, serve, world, tmp_path):
    gateway.enroll("ann")
    gateway.stop()
    gateway.run("revoke", "ann")
    gateway.run("enroll", "ann", "-o", tmp_path / "new")
    gateway = serve("--places", world.path)
    assert statuses(gateway.connect("ann")) == {403}
    assert gateway.connect("new").standing()
    assert gateway.run("enroll", "--list") == "ann\tperson\trevoked\nann\tperson\tenrolled\n"


@pytest.mark.parametrize("key", [CURVE, ["rsa:2048"], ["ed25519"]])
def test_a_token_works_once(gateway, tmp_path, key):
    token = gateway.run("enroll", "phone", "--token").strip()
    assert not any(token.encode() in path.read_bytes() for path in gateway.state.iterdir())
    application = {"token": token, "csr": openssl_request(tmp_path / "phone", key=key)}
    with ThreadPoolExecutor(6) as pool:
        replies = list(
            pool.map(lambda _: gateway.connect().call("POST", "/v1/enroll", application), range(6))
        )
    replies.sort(key=lambda reply: reply.status)
    assert [reply.status for reply in replies] == [200] + 5 * [403]
    (tmp_path / "phone/cert.pem").write_text(replies[0].json["certificate"])
    assert gateway.connect("phone").standing()
    assert subject_of(tmp_path / "phone/cert.pem") != "anyone"


def test_bad_applications_do_not_spend_the_token(gateway, tmp_path):
    token, stranger = gateway.run("enroll", "phone", "--token").strip(), gateway.connect()
    good = openssl_request(tmp_path / "phone")
    lines = good.splitlines()
    lines[-3] = lines[-3][:-8] + lines[-3][-8:].swapcase()[::-1]
    for request in ["", "junk", "\n".join(lines), openssl_request(tmp_path / "weak", key=["rsa:1024"])]:
        assert stranger.call("POST", "/v1/enroll", {"token": token, "csr": request}).status == 400
    assert stranger.call("POST", "/v1/enroll", {"token": token[:-1], "csr": good}).status == 403
    assert stranger.expect("POST", "/v1/enroll", {"token": token, "csr": good})


def test_revoking_voids_a_token(gateway, tmp_path):
    token = gateway.run("enroll", "phone", "--token").strip()
    gateway.run("revoke", "phone")
    application = {"token": token, "csr": openssl_request(tmp_path / "phone")}
    assert gateway.connect().call("POST", "/v1/enroll", application).status == 403


def test_renewing_keeps_the_person(gateway, tmp_path, town):
    ann, path = gateway.enroll("ann"), tmp_path / "ann/cert.pem"
    ann.report(*town)
    renewed = ann.expect("POST", "/v1/renew")["certificate"]
    assert renewed != path.read_text()
    path.write_text(renewed)
    gateway.run("enroll", "ann", "--renew", "-o", tmp_path / "second")
    assert gateway.connect("ann").standing() == gateway.connect("second").standing() == ann.standing()
    assert ann.standing()["last_position_time"]


def test_one_client_cannot_read_or_erase_another(gateway, tmp_path, town):
    ann, bob = gateway.enroll("ann"), gateway.enroll("bob")
    shop, rival = gateway.enroll("shop", "--service"), gateway.enroll("rival", "--service")
    ann.report(*town)
    shop.report(*town, user="cy")
    for name in ("ann", "cy", subject_of(tmp_path / "ann/cert.pem")):
        assert bob.call("GET", f"/v1/partners?user={name}").status == 403
        assert bob.call("DELETE", "/v1/me", {"user": name}).status == 403
        assert rival.standing(user=name)["last_position_time"] is None
        assert rival.call("DELETE", f"/v1/me?user={name}").status == 204
    assert bob.call("DELETE", "/v1/me").status == 204
    assert shop.call("DELETE", "/v1/me").status == 403
    assert shop.call("DELETE", "/v1/me?user=cy%00x").status == 400
    assert ann.standing()["last_position_time"] and shop.standing(user="cy")["last_position_time"]


def test_a_web_page_cannot_borrow_a_browsers_certificate(gateway):
    assert gateway.enroll("ann").call("DELETE", "/v1/me", Origin="null").status == 403


def test_enroll_never_silently_shares_or_replaces(trajveil, tmp_path):
    trajveil("enroll", "ann", "-o", "ann")
    key = (tmp_path / "ann/key.pem").read_bytes()
    assert "--renew" in trajveil("enroll", "ann", "-o", "other", code=1).stderr
    assert "--force" in trajveil("enroll", "bob", "-o", "ann", code=1).stderr
    assert "not enrolled" in trajveil("revoke", "bob", code=1).stderr
    trajveil("enroll", "bob", code=2)
    assert (tmp_path / "ann/key.pem").read_bytes() == key
    assert not any(
        path.stat().st_mode & 0o077 for path in [tmp_path / "ann/key.pem", *trajveil.state.iterdir()]
    )


def test_the_operators_own_certificate_is_reloaded(serve, world, tmp_path, trajveil):
    own = tmp_path / "own"

    def make_certificate():
        (own / "cert.pem").write_text(openssl_request(own, "-x509", "-addext", "subjectAltName=IP:127.0.0.1"))

    make_certificate()
    gateway = serve("--places", world.path, "--cert", own / "cert.pem", "--key", own / "key.pem")
    gateway.run("enroll", "ann", "-o", tmp_path / "ann")
    before = Client(gateway.port, own / "cert.pem", tmp_path / "ann")

    openssl_request(own)
    gateway.process.send_signal(signal.SIGHUP)
    wait_until(lambda: "do not match" in gateway.log.read_text())
    assert Client(gateway.port, own / "cert.pem", None).expect("GET", "/healthz")

    make_certificate()
    gateway.process.send_signal(signal.SIGHUP)
    wait_until(lambda: "renewed" in gateway.log.read_text())
    assert Client(gateway.port, own / "cert.pem", tmp_path / "ann").standing() == before.standing()


def test_the_operators_own_authority(serve, world, tmp_path):
    state = tmp_path / "state"
    usage = ["-addext", "keyUsage=critical,keyCertSign"]
    (state / "ca.pem").write_text(own := openssl_request(state, "-x509", *usage, key=["rsa:2048"]))
    (state / "key.pem").rename(state / "ca.key")
    assert serve("--places", world.path).enroll("ann").standing()
    assert (tmp_path / "ann/ca.pem").read_text() == own


def test_the_certificate_names_the_hosts(serve, world):
    client = serve("--places", world.path, "--host", "gateway.example.org").connect()
    names = {name for _, name in client.connection.sock.getpeercert()["subjectAltName"]}
    assert {"localhost", "127.0.0.1", "gateway.example.org"} <= names


def test_tls_1_2_works_too(gateway, tmp_path):
    client = gateway.enroll("ann")
    client.connection.close()
    client.tls.maximum_version = ssl.TLSVersion.TLSv1_2
    client.connection.connect()
    assert client.standing() and client.connection.sock.version() == "TLSv1.2"
