"""A standalone Spark cluster on loopback, for the tests and the benchmark."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pyspark
from pyspark.sql import SparkSession

LOOPBACK = "127.0.0.1"
# Near the least that Spark accepts, so that large values in the JVM fail here first.
HEAP = "512m"
SPARK_CLASS = Path(pyspark.__file__).parent / "bin/spark-class"


def free_port():
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        return probe.getsockname()[1]


class Cluster:
    def __init__(self, folder, python_path):
        self.folder = folder
        self.port = free_port()
        self.url = f"spark://{LOOPBACK}:{self.port}"
        self.settings = {"SPARK_LOCAL_IP": LOOPBACK, "PYSPARK_PYTHON": sys.executable}
        self.python_path = python_path
        self.processes = []

    def start(self, role, *arguments):
        name = f"{role}-{len(self.processes)}"
        command = [SPARK_CLASS, f"org.apache.spark.deploy.{role.lower()}.{role}", "--host", LOOPBACK]
        environment = {
            **os.environ,
            **self.settings,
            "SPARK_HOME": str(SPARK_CLASS.parent.parent),
            "SPARK_WORKER_DIR": str(self.folder / name),
            "SPARK_LOCAL_DIRS": str(self.folder / f"{name}-local"),
            "SPARK_DAEMON_MEMORY": "256m",
        }
        with open(self.folder / f"{name}.log", "w") as log:
            command += ["--webui-port", str(free_port()), *arguments]
            process = subprocess.Popen(
                command, env=environment, stdout=log, stderr=log, start_new_session=True
            )
        self.processes.append(process)
        return process

    def start_worker(self):
        return self.start("Worker", "--cores", "1", "--memory", HEAP, self.url)

    def kill(self, process):
        """The daemon together with its executor."""
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def executor_count(self):
        return len(self.spark.sparkContext._jsc.sc().statusTracker().getExecutorInfos()) - 1

    def connect(self):
        os.environ.update(self.settings)
        self.spark = (
            SparkSession.builder.master(self.url)
            .config("spark.driver.host", LOOPBACK)
            .config("spark.ui.enabled", "false")
            .config("spark.ui.showConsoleProgress", "false")
            .config("spark.executor.memory", HEAP)
            .config("spark.executorEnv.PYTHONPATH", str(self.python_path))
            .getOrCreate()
        )
        self.spark.sparkContext.setLogLevel("OFF")


def wait_until(condition, seconds=180, pause=0.2):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the cluster did not come up"
        time.sleep(pause)


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


@contextlib.contextmanager
def running_cluster(folder, python_path):
    """A master and two workers of one core each."""
    cluster = Cluster(folder, python_path)
    try:
        cluster.start("Master", "--port", str(cluster.port))
        wait_until(lambda: is_listening(cluster.port))
        cluster.workers = [cluster.start_worker(), cluster.start_worker()]
        cluster.connect()
        try:
            wait_until(lambda: cluster.executor_count() == 2)
            yield cluster
        finally:
            cluster.spark.stop()
    finally:
        for process in cluster.processes:
            cluster.kill(process)
