import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from faceveil.server import guard
from faceveil.server.guard import Access

ROUTES = [("POST", "/v1/hide"), ("POST", "/v1/detect"), ("GET", "/v1/health"), ("GET", "/")]


def first_line(client, head):
    """The answer to a request of which only `head` is ever sent."""
    with socket.create_connection((client.base_url.host, client.base_url.port), 10) as line:
        token = f"Authorization: {client.headers['authorization']}"
        line.sendall(f"POST /v1/hide HTTP/1.1\r\nHost: localhost\r\n{token}\r\n{head}".encode())
        return line.makefile().readline()


def test_every_route_needs_the_token(serve):
    client = serve()
    token = client.access.token
    for method, path in [*ROUTES, ("GET", "/openapi.json"), ("GET", "/nowhere")]:
        for wrong in ("", "Bearer", f"Bearer {token}x", f"Basic {token}", b"Bearer \xff"):
            answer = client.request(method, path, headers={"Authorization": wrong})
            assert (answer.status_code, answer.headers["www-authenticate"]) == (401, "Bearer")
    in_query = client.get("/v1/health", params={"token": token}, headers={"Authorization": ""})
    assert in_query.status_code == 401
    assert client.get("/v1/health", headers={"Authorization": f"bearer {token}"}).is_success


def test_other_hosts_and_origins_are_refused(serve):
    client = serve(allow_host="Faces.example, other.example")

    def status(**headers):
        return client.get("/v1/health", headers=headers).status_code

    for host in ("rebound.example", "localhost.rebound.example", "192.0.2.1", "[", ""):
        assert status(host=host) == 403
    for host in ("localhost:9", "[::1]:9", "faces.example", "OTHER.example:443"):
        assert status(host=host) == 200
    for origin in ("http://site.example", "null", "http://127.0.0.1:1"):
        assert status(origin=origin) == 403
    assert status(origin=str(client.base_url)) == 200
    assert status(host="faces.example", origin="https://faces.example") == 200


def test_a_public_server_answers_to_addresses_but_not_to_any_name():
    assert Access(is_public=True).knows_host("192.0.2.1:8000")
    assert not Access(is_public=True).knows_host("rebound.example:8000")


def test_an_oversized_body_is_refused_before_it_arrives(serve):
    client = serve(max_upload=1)
    assert " 413 " in first_line(client, f"Content-Length: {2**40}\r\n\r\n")
    assert client.post("/v1/hide", content=(bytes(2**18) for _ in range(5))).status_code == 413
    assert client.post("/v1/hide", content=bytes(2**20)).status_code == 422


def test_a_stalled_body_gives_up_its_place(serve, monkeypatch):
    monkeypatch.setattr(guard, "SILENT_SECONDS", 0.1)
    client = serve(workers=1, queue=0)
    assert " 408 " in first_line(client, "Content-Length: 100\r\n\r\nhalf")
    monkeypatch.undo()
    assert client.post("/v1/hide", content=b"").status_code == 422


def test_overload_is_refused_while_health_is_still_answered(serve):
    entered, release = threading.Semaphore(0), threading.Event()

    def slow():
        entered.release()
        release.wait(30)

    client = serve(workers=1, queue=1, extend=lambda app, _: app.post("/slow")(slow))
    with ThreadPoolExecutor() as threads:
        held = [threads.submit(client.post, "/slow") for _ in range(2)]
        assert all(entered.acquire(timeout=30) for _ in held)
        busy, health = client.post("/v1/hide", content=b""), client.get("/v1/health")
        release.set()
    assert (busy.status_code, busy.headers["retry-after"], health.status_code) == (429, "1", 200)
    assert client.post("/v1/hide", content=b"").status_code == 422


@pytest.mark.parametrize("token", ["two words", "clé"])
def test_a_token_that_no_client_could_send_is_refused(cli, monkeypatch, token):
    monkeypatch.setenv("FACEVEIL_TOKEN", token)
    done = cli("serve", "--port", 0)
    assert (done.code, "FACEVEIL_TOKEN" in done.err) == (2, True)


def test_a_taken_port_is_refused(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = cli("serve", "--port", taken.getsockname()[1])
    assert (done.code, "--port" in done.err) == (2, True)


def test_the_command_prints_a_token_serves_a_gallery_and_ends_cleanly(tmp_path, monkeypatch):
    monkeypatch.delenv("FACEVEIL_TOKEN", raising=False)
    command = [
        sys.executable,
        "-m",
        "faceveil",
        "serve",
        "--port",
        "0",
        "--gallery",
        tmp_path / "g",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url, token = (server.stderr.readline().split()[-1] for _ in range(2))
            with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
                answers = [
                    client.get("/v1/gallery", headers={"Authorization": f"Bearer {given}"})
                    for given in ("guess", token)
                ]
        finally:
            server.terminate()
    assert url.startswith("http://127.0.0.1:")
    assert ([answer.status_code for answer in answers], server.returncode) == ([401, 200], 0)
