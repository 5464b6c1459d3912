"""SeaweedFS and a two-node Ray cluster that speak to nothing but this machine's loopback."""

import json
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager


def environment(home):
    """Ray asks the clouds' metadata services unless its home holds this file."""
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    return {
        "HOME": str(home),
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "nowhere:",  # It would still report being switched off.
        "RAY_worker_niceness": "0",  # Or workers starve on a busy machine.
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test-secret",
    }


def until(condition, seconds=400):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "Waited in vain."
        time.sleep(0.1)
    return result


def _free_ports(count):
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [one.getsockname()[1] for one in held]


@contextmanager
def seaweed(folder, bucket):
    """Gives the endpoint, and an Arrow file system on it."""
    from pyarrow import fs

    keys = {"accessKey": "test", "secretKey": "test-secret"}
    user = {"name": "test", "credentials": [keys], "actions": ["Admin", "Read", "Write", "List"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [user]}))
    services = ("master", "volume", "filer", "s3")
    names = [f"{service}.port{kind}" for service in services for kind in ("", ".grpc")]
    ports = dict(zip(names, _free_ports(len(names)), strict=True))
    command = ["weed", "server", "-s3", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"]
    command += ["-master.telemetry=false", "-s3.port.iceberg=0", "-master.volumeSizeLimitMB=256"]
    command += [f"-dir={folder}", f"-s3.config={folder}/s3.json", "-volume.max=64"]
    command += [f"-{service}.localSocket={folder}/{service}.sock" for service in ("filer", "s3")]
    command += [f"-{name}={port}" for name, port in ports.items()]
    endpoint = f"http://127.0.0.1:{ports['s3.port']}"

    def is_listening():
        assert server.poll() is None, (folder / "log").read_text()
        with socket.socket() as line:
            return line.connect_ex(("127.0.0.1", ports["s3.port"])) == 0

    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as server,
    ):
        try:
            until(is_listening)
            store = fs.S3FileSystem(endpoint_override=endpoint, allow_bucket_creation=True)
            store.create_dir(bucket)
            yield endpoint, store
        finally:
            server.kill()


@contextmanager
def two_nodes():
    from ray.cluster_utils import Cluster

    node = {"num_cpus": 1, "node_ip_address": "127.0.0.1"}
    cluster = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
    try:
        cluster.add_worker = lambda: cluster.add_node(**node)
        cluster.add_worker()
        yield cluster
    finally:
        cluster.shutdown()
